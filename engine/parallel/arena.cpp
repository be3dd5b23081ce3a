// The number of threads, and arenas on oneTBB.
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <mutex>
#include <optional>
#include <thread>

#include "core/cancellation.hpp"
#include "parallel/cpu_quota.hpp"
#include "parallel/parallel.hpp"
#include "parallel/thread_probe.hpp"

namespace lockstep::parallel {
namespace {

/// oneTBB has no recovery from a failure to start a worker: it throws on whichever thread tried, which ends the
/// process. So the failure is provoked beforehand. Returns whether `thread_count` is the largest so far.
bool probe_new_workers(std::size_t thread_count) {
  static std::mutex mutex;
  static std::size_t probed_count = 1;
  const std::lock_guard lock(mutex);
  if (thread_count <= probed_count) return false;
  probe_thread_creation(probed_count, thread_count,
                        tbb::global_control::active_value(tbb::global_control::thread_stack_size));
  probed_count = thread_count;
  return true;
}

bool has_memory_limit() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

/// oneTBB starts a worker only when there is a task for it. This gives each thread one, until all have arrived.
void start_workers(std::size_t thread_count) {
  // Workers that are busy in another arena never arrive.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  std::atomic<std::size_t> arrived_count = 0;
  for_each_index(thread_count, [&](std::size_t /*index*/) {
    ++arrived_count;
    while (arrived_count < thread_count && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
}

}  // namespace

std::size_t get_thread_count() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

std::size_t get_default_thread_count() {
  static const std::optional<double> cpu_quota = read_cpu_quota();
  const std::size_t thread_count = get_thread_count();
  return cpu_quota ? std::min(thread_count, static_cast<std::size_t>(std::ceil(*cpu_quota))) : thread_count;
}

void run_in_arena(std::size_t thread_count, const std::function<void()>& job) {
  // Under a memory limit, the workers must take their stacks before `job` uses the space that the probe found.
  const bool starts_workers_first = probe_new_workers(thread_count) && has_memory_limit();
  std::optional<tbb::global_control> oversubscription;
  if (thread_count > tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)) {
    oversubscription.emplace(tbb::global_control::max_allowed_parallelism, thread_count);
  }
  tbb::task_arena(static_cast<int>(thread_count)).execute([&, poller = core::get_active_poller()] {
    const core::CancellationScope scope(poller);
    if (starts_workers_first) start_workers(thread_count);
    job();
  });
}

}  // namespace lockstep::parallel
