// Arenas, loops, task groups, pipelines and per-thread objects.
#include "parallel/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>
#include <numeric>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/cancellation.hpp"
#include "parallel/per_thread.hpp"
#include "parallel/thread_probe.hpp"

namespace lockstep::parallel {
namespace {

constexpr std::size_t kThreadCount = 5;

/// Calls `task` once on each thread of an arena of kThreadCount: no call starts before all threads have arrived.
void run_on_every_thread(const std::function<void()>& task) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<std::size_t> arrived_count = 0;
  run_in_arena(kThreadCount, [&] {
    for_each_index(kThreadCount, [&](std::size_t) {
      ++arrived_count;
      while (arrived_count < kThreadCount && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
      task();
    });
  });
}

TEST(Arena, HasTheRequestedThreadsEvenBeyondTheCores) {
  std::mutex mutex;
  std::set<std::thread::id> thread_ids;
  run_on_every_thread([&] {
    const std::lock_guard lock(mutex);
    thread_ids.insert(std::this_thread::get_id());
    EXPECT_EQ(get_thread_count(), kThreadCount);
  });
  EXPECT_EQ(thread_ids.size(), kThreadCount);
  run_in_arena(1, [] { EXPECT_EQ(get_default_thread_count(), 1); });
}

TEST(ForEachIndex, CallsEachIndexOnceAndPropagatesAnException) {
  for (const std::size_t thread_count : {1, 3}) {
    std::vector<int> call_counts(1000);
    run_in_arena(thread_count, [&] {
      for_each_index(call_counts.size(), [&](std::size_t index) { ++call_counts[index]; });
      const auto fail_at_seven = [](std::size_t index) {
        if (index == 7) throw std::domain_error("seven");
      };
      EXPECT_THROW(for_each_index(10, fail_at_seven), std::domain_error);
    });
    EXPECT_EQ(std::ranges::count(call_counts, 1), 1000);
  }
}

TEST(TaskGroup, WaitsForTasksThatTasksSpawnAndPropagatesAnException) {
  std::atomic<int> leaf_count = 0;
  run_in_arena(3, [&] {
    TaskGroup tasks;
    const std::function<void(int)> spawn_tree = [&](int depth) {
      if (depth == 0) ++leaf_count;
      for (int child = 0; child < 2 && depth > 0; ++child) tasks.spawn([&, depth] { spawn_tree(depth - 1); });
    };
    spawn_tree(8);
    tasks.wait();
    tasks.spawn([] { throw std::domain_error("failed"); });
    EXPECT_THROW(tasks.wait(), std::domain_error);
  });
  EXPECT_EQ(leaf_count, 256);
}

TEST(Pipeline, KeepsTheOrderAndGivesEachItemItsOwnBuffer) {
  std::array<std::size_t, 3> buffers{};
  std::vector<std::size_t> actual;
  run_in_arena(4, [&] {
    run_pipeline(200, buffers.size(),
                 {.produce = [&](std::size_t index) { buffers[index % buffers.size()] = index; },
                  .transform = [&](std::size_t index) { ++buffers[index % buffers.size()]; },
                  .consume = [&](std::size_t index) { actual.push_back(buffers[index % buffers.size()]); }});
  });
  std::vector<std::size_t> expected(200);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(actual, expected);
}

TEST(Cancellation, EveryTaskInheritsTheCallersPoller) {
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  std::atomic<std::size_t> inherited_count = 0;
  const auto count_inherited = [&] { inherited_count += core::get_active_poller() == &poller ? 1 : 0; };
  run_on_every_thread(count_inherited);
  run_in_arena(kThreadCount, [&] {
    TaskGroup tasks;
    for (int task = 0; task < 100; ++task) tasks.spawn(count_inherited);
    tasks.wait();
    run_pipeline(100, 4, {.transform = [&](std::size_t) { count_inherited(); }});
  });
  EXPECT_EQ(inherited_count, kThreadCount + 200);
  EXPECT_THROW(run_on_every_thread(core::check_cancellation), core::Cancelled);
}

TEST(PerThread, ConstructsOneObjectForEachThread) {
  std::atomic<int> next_value = 0;
  PerThread<int> values([&] { return next_value++; });
  run_on_every_thread([&] {
    const int first_value = values.get_local();
    EXPECT_EQ(values.get_local(), first_value);
  });
  EXPECT_EQ(next_value, kThreadCount);
}

TEST(ThreadProbe, ThrowsOnlyIfTheStacksDoNotFit) {
  EXPECT_NO_THROW(probe_thread_creation(1, 8, std::size_t{4} << 20));
  EXPECT_THROW(probe_thread_creation(1, 2, std::size_t{1} << 60), ThreadCreationError);
}

}  // namespace
}  // namespace lockstep::parallel
