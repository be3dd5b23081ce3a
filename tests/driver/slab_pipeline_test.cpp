// The order of the pipeline's calls, on any number of threads.
#include "driver/slab_pipeline.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "parallel/parallel.hpp"

namespace lockstep::driver {
namespace {

// The buffers are plain memory, so ThreadSanitizer checks here that fills and writes are ordered.
TEST(SlabPipeline, WritesEachSlabOnceInOrderAndOnlyWhenFull) {
  std::mt19937 random(3);
  for (std::size_t trial = 0; trial < 60; ++trial) {
    SlabPipeline pipeline{random() % 6, 1 + random() % 5, 1 + random() % 4};
    const std::size_t slab_size = pipeline.block_count * pipeline.draws_per_slab;
    std::vector<std::size_t> buffers(pipeline.buffer_count * slab_size);
    std::vector<std::size_t> next_draws(pipeline.block_count);
    std::size_t written_count = 0;
    pipeline.fill = [&](std::size_t block, storage::Range draws) {
      EXPECT_EQ(draws.first, std::exchange(next_draws[block], draws.end()));
      for (std::size_t draw = draws.first; draw < draws.end(); ++draw) {
        buffers[draw % (pipeline.buffer_count * pipeline.draws_per_slab) * pipeline.block_count + block] = draw;
      }
      if (block == 0) std::this_thread::yield();
    };
    pipeline.write = [&](std::size_t slab) {
      EXPECT_EQ(slab, written_count++);
      for (std::size_t index = 0; index < slab_size; ++index) {
        EXPECT_EQ(buffers[slab % pipeline.buffer_count * slab_size + index],
                  slab * pipeline.draws_per_slab + index / pipeline.block_count);
      }
    };
    parallel::run_in_arena(1 + trial % 5, [&] {
      for (storage::Range batch; batch.end() < 100;) {
        batch = {batch.end(), 1 + random() % 30};
        pipeline.run(batch);
        EXPECT_EQ(written_count, batch.end() / pipeline.draws_per_slab);
        EXPECT_EQ(next_draws, std::vector<std::size_t>(pipeline.block_count, batch.end()));
      }
    });
  }
}

TEST(SlabPipeline, FillsTheNextSlabWhileOneIsWritten) {
  std::atomic<std::size_t> filled_draw_count = 0;
  std::vector<std::size_t> filled_counts_at_writes;
  SlabPipeline pipeline{1, 10, 2};
  pipeline.fill = [&](std::size_t, storage::Range draws) { filled_draw_count = draws.end(); };
  pipeline.write = [&](std::size_t slab) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (slab == 0 && filled_draw_count < 20 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
    filled_counts_at_writes.push_back(filled_draw_count);
  };
  parallel::run_in_arena(2, [&] { pipeline.run({0, 50}); });
  ASSERT_EQ(filled_counts_at_writes.size(), 5);
  EXPECT_EQ(filled_counts_at_writes[0], 20) << "as far as the buffers allow, and no further";
}

TEST(SlabPipeline, PropagatesAnExceptionAndWritesOnlyCompleteSlabs) {
  std::size_t written_count = 0;
  SlabPipeline pipeline{4, 10, 3};
  pipeline.fill = [](std::size_t block, storage::Range draws) {
    if (block == 2 && draws.first == 50) throw std::domain_error("the simulator failed");
  };
  pipeline.write = [&](std::size_t slab) { EXPECT_EQ(slab, written_count++); };
  parallel::run_in_arena(3, [&] { EXPECT_THROW(pipeline.run({0, 1000}), std::domain_error); });
  EXPECT_GE(written_count, 3) << "slab 5 can be filled only once slab 2 has left its buffer";
  EXPECT_LE(written_count, 5);
}

}  // namespace
}  // namespace lockstep::driver
