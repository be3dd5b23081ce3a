// Advances the chains and moves their draws to the store: from lanes, through the model's map, into slabs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "core/object_pool.hpp"
#include "driver/execution_context.hpp"
#include "driver/slab_pipeline.hpp"
#include "io/storage/store.hpp"
#include "mcmc/sampler.hpp"
#include "target/map.hpp"

namespace lockstep::driver {

/// For each chain of a block, the number of consecutive stored draws in which it did not move.
struct RejectionRunLengths {
  simd::Lanes current{};
  simd::Lanes longest{};
};

/// `advance_to`, `flush` and `gather_rejection_runs` are collective.
class Recorder {
 public:
  /// `store` is null except on the root rank. `sampler` has made `draw_count` draws of each chain. `rejection_runs`
  /// has an entry for each block, or is empty.
  Recorder(mcmc::Sampler& sampler, const target::Map& map, const storage::Header& header, ExecutionContext& context,
           storage::Store* store, std::size_t draw_count, std::vector<RejectionRunLengths> rejection_runs);

  std::size_t get_draw_count() const { return draw_count_; }
  /// If it throws, the sampler is unusable, and `get_draw_count()` keeps its value.
  void advance_to(std::size_t draw_count);
  /// Writes the draws that do not fill a slab yet.
  void flush();
  /// The lengths of all blocks of all ranks.
  std::vector<RejectionRunLengths> gather_rejection_runs();

 private:
  /// What one thread needs to record one block.
  struct StagingArea {
    std::unique_ptr<target::Mapper> mapper;
    /// Indexed by [draw][row].
    simd::LaneVector rows;
  };
  struct FreeDeleter {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  storage::Range get_rank_chains(std::size_t rank) const;
  std::byte* get_buffer(std::size_t slab) const;
  std::unique_ptr<StagingArea> make_staging_area() const;
  void fill_slab(std::size_t local_block, storage::Range draws);
  void write_until(std::size_t draw_count);

  mcmc::Sampler& sampler_;
  const target::Map& map_;
  std::uint64_t seed_;
  ExecutionContext& context_;
  storage::Store* store_;
  /// The blocks of this rank, and the layout of their chains.
  mcmc::BlockRange local_blocks_;
  storage::Layout layout_;
  SlabPipeline pipeline_;
  std::unique_ptr<std::byte, FreeDeleter> buffers_;
  /// On the root of several ranks: the slabs of all ranks as received, and merged into one.
  mcmc::Bytes received_slabs_;
  mcmc::Bytes merged_slab_;

  std::size_t draw_count_;
  std::size_t written_draw_count_;
  std::vector<RejectionRunLengths> rejection_runs_;
  core::ObjectPool<StagingArea> staging_areas_;
};

}  // namespace lockstep::driver
