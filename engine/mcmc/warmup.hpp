// Warm-up: from a target to a frozen sampler whose chains are in the typical set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "lockstep/sampler.hpp"
#include "mcmc/communicator.hpp"
#include "mcmc/sampler.hpp"
#include "target/target.hpp"

namespace lockstep::mcmc {

/// All points are unconstrained, in the coordinates of the model.
struct WarmupRequest {
  SamplerOptions options;
  std::size_t chain_count = 32;
  std::uint64_t seed = 0;
  /// The effective sample size that the run aims at. It bounds the work that is spent on refining proposals.
  double target_ess = 10000;
  /// The number of values that are stored with each draw besides the parameters. They favour thinning.
  std::size_t derived_value_count = 0;
  /// Initial points of the mode search. Warm-up chooses each coordinate that is NaN.
  std::vector<std::vector<double>> initial_points;
  /// The result of `Sampler::save` for a target with the same parameters, or empty. Warm-up starts from its chains
  /// and its tuning if the chains are in the typical set of the new target.
  Bytes earlier_checkpoint;
  /// The last draw of each chain of an earlier run, used in the same way if there is no such checkpoint.
  std::vector<std::vector<double>> previous_draws;
};

/// Every rank makes the same calls. The target and the communicator must outlive it.
class Warmup {
 public:
  /// Does not evaluate `target`. Throws UsageError for options that are invalid or do not apply to it.
  Warmup(const target::Target& target, const WarmupRequest& request, Communicator& communicator);
  /// Continues from the result of `save`, with any number of ranks. `request` must be the same, except that the
  /// earlier checkpoint and the previous draws may be omitted. Throws Error if `checkpoint` is damaged.
  static Warmup restore(const target::Target& target, const WarmupRequest& request, Communicator& communicator,
                        std::span<const std::byte> checkpoint);

  Warmup(Warmup&&) noexcept;
  Warmup& operator=(Warmup&&) noexcept;
  ~Warmup();

  bool is_done() const;
  /// Runs one round of steps, or the mode search. Throws core::Cancelled, or Error if no initial point has a finite
  /// density. A posterior that cannot be tuned is not an error: warm-up ends after bounded work and reports issues.
  void advance();

  /// The name of the current phase, for a progress display.
  std::string_view get_phase_name() const;
  const std::vector<WarmupRound>& get_history() const;

  /// False once `advance` has thrown inside a search or a fit, after which only the history is valid. An exception
  /// inside a round of steps leaves the state as it was before the call.
  bool can_save() const;
  /// Returns the same bytes on every rank, without communication.
  Bytes save() const;

  /// Requires that warm-up is done.
  Sampler finish() &&;

 private:
  class StateMachine;

  explicit Warmup(std::unique_ptr<StateMachine> machine);

  std::unique_ptr<StateMachine> machine_;
};

}  // namespace lockstep::mcmc
