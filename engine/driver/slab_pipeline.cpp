// Each task spawns the tasks that were waiting for it, so that no thread ever blocks.
#include "driver/slab_pipeline.hpp"

#include <mutex>
#include <vector>

#include "parallel/parallel.hpp"

namespace lockstep::driver {
namespace {

class SlabScheduler {
 public:
  SlabScheduler(const SlabPipeline& pipeline, storage::Range draws)
      : pipeline_(pipeline),
        draws_(draws),
        next_slab_to_write_(draws.first / pipeline.draws_per_slab),
        filled_block_counts_(pipeline.buffer_count) {
    waiting_blocks_.reserve(pipeline.block_count);
  }

  void run() {
    {
      const std::lock_guard lock(mutex_);
      for (std::size_t block = 0; block < pipeline_.block_count; ++block) schedule_fill(block, next_slab_to_write_);
      schedule_write();  // a rank without blocks also takes part in each write
    }
    tasks_.wait();
  }

 private:
  // These three require that the caller holds the mutex.
  bool can_write() const {
    return !is_writing_ &&
           filled_block_counts_[next_slab_to_write_ % pipeline_.buffer_count] == pipeline_.block_count &&
           (next_slab_to_write_ + 1) * pipeline_.draws_per_slab <= draws_.end();
  }

  void schedule_write() {
    if (can_write()) tasks_.spawn([this] { write_if_ready(); });
  }

  void schedule_fill(std::size_t block, std::size_t slab) {
    const storage::Range draws = draws_.intersect({slab * pipeline_.draws_per_slab, pipeline_.draws_per_slab});
    if (draws.count == 0) return;
    if (slab == next_slab_to_write_ + pipeline_.buffer_count) return waiting_blocks_.push_back(block);
    tasks_.spawn([this, block, slab, draws] { fill(block, slab, draws); });
  }

  // The block that completes a slab is the slowest, so its thread continues with it, and leaves the write to an idle
  // thread or to the next that finishes. But if a block is waiting for a buffer, its thread is the faster one: then
  // this thread writes, and that one steals this block.
  void fill(std::size_t block, std::size_t slab, storage::Range draws) {
    pipeline_.fill(block, draws);
    std::unique_lock lock(mutex_);
    const bool writes_on_this_thread = can_write() || !waiting_blocks_.empty();
    ++filled_block_counts_[slab % pipeline_.buffer_count];
    // The order matters: a thread runs its most recently spawned task first.
    if (!writes_on_this_thread) schedule_write();
    schedule_fill(block, slab + 1);
    lock.unlock();
    if (writes_on_this_thread) write_if_ready();
  }

  void write_if_ready() {
    std::unique_lock lock(mutex_);
    if (!can_write()) return;
    const std::size_t slab = next_slab_to_write_;
    is_writing_ = true;
    lock.unlock();
    pipeline_.write(slab);
    lock.lock();
    filled_block_counts_[slab % pipeline_.buffer_count] = 0;
    ++next_slab_to_write_;
    is_writing_ = false;
    schedule_write();
    for (const std::size_t block : waiting_blocks_) schedule_fill(block, slab + pipeline_.buffer_count);
    waiting_blocks_.clear();
  }

  const SlabPipeline& pipeline_;
  const storage::Range draws_;
  std::mutex mutex_;
  /// The oldest slab that occupies a buffer.
  std::size_t next_slab_to_write_;
  bool is_writing_ = false;
  /// For each buffer, the number of blocks that have filled their part of it.
  std::vector<std::size_t> filled_block_counts_;
  /// The blocks whose next slab needs the buffer of `next_slab_to_write_`.
  std::vector<std::size_t> waiting_blocks_;
  parallel::TaskGroup tasks_;
};

}  // namespace

void SlabPipeline::run(storage::Range draws) const { SlabScheduler(*this, draws).run(); }

}  // namespace lockstep::driver
