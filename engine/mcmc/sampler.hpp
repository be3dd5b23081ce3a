// Sampling after warm-up. This type has no adapters, so it cannot change its kernels.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/sampler.hpp"
#include "mcmc/block.hpp"
#include "mcmc/communicator.hpp"
#include "target/target.hpp"

namespace lockstep::mcmc {

struct FrozenSampler;
class WorkspacePool;

/// Whether `checkpoint` was saved by a Warmup or a Sampler in the format of this release.
bool can_restore(std::span<const std::byte> checkpoint);

/// The target and the communicator must outlive it.
class Sampler {
 public:
  /// Receives a block's active lanes, position, log density and latest statistics, in the coordinates of the model.
  using BlockVisitor = std::function<void(const Block&)>;

  Sampler(FrozenSampler frozen, std::unique_ptr<WorkspacePool> workspaces, Communicator& communicator);
  /// Continues from the result of `save`, with any number of ranks. Of `options` it reads only `custom_proposal`, which
  /// cannot be saved. Throws Error if `checkpoint` is damaged or belongs to another target.
  static Sampler restore(const target::Target& target, const SamplerOptions& options, Communicator& communicator,
                         std::span<const std::byte> checkpoint);

  Sampler(Sampler&&) noexcept;
  Sampler& operator=(Sampler&&) noexcept;
  ~Sampler();

  const SamplerReport& get_report() const;
  std::size_t get_chain_count() const;
  /// The mean counted work of one stored draw of one chain.
  double get_work_per_draw() const;

  /// Returns a block in the sampler's own coordinates. Blocks of other ranks are as of the latest `save`.
  const Block& get_block(std::size_t block_index) const;
  void visit_block(std::size_t block_index, const BlockVisitor& visit);

  /// Makes `draw_count` draws of one block, each of `thin` steps, and calls `on_draw` after each. The draws do not
  /// depend on how they are divided among calls. Different blocks may advance concurrently. Only a call that finds
  /// every workspace in use allocates memory.
  /// Throws core::Cancelled, or Error for a fatal error of the model. The block is then in the middle of a draw, so the
  /// sampler must not be advanced or saved again.
  void advance(std::size_t block_index, std::size_t draw_count, const BlockVisitor& on_draw);

  /// Returns a finite proposal whose density was NaN, in the unconstrained coordinates of the model: the first one
  /// since warm-up, in the first block that has one.
  std::optional<std::vector<double>> find_nan_position();

  /// A collective call, made while no block advances. Every rank gets the same bytes, whose size never changes.
  Bytes save();

 private:
  std::unique_ptr<FrozenSampler> frozen_;
  std::unique_ptr<WorkspacePool> workspaces_;
  Communicator* communicator_;
};

}  // namespace lockstep::mcmc
