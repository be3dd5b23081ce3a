// Loops, task groups and pipelines on the threads of the caller's arena. A task's exception reaches the caller, and
// every task inherits the caller's cancellation poller.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace lockstep::parallel {

/// The number of threads of the caller's arena.
std::size_t get_thread_count();

/// `get_thread_count()`, reduced to the CPU quota of the process's cgroup if it has one.
std::size_t get_default_thread_count();

/// Calls `job` in an arena of `thread_count` threads, which may exceed the number of cores.
/// Throws ThreadCreationError if the system cannot start that many threads.
void run_in_arena(std::size_t thread_count, const std::function<void()>& job);

/// Calls `task` with each index below `task_count`, in any order. Each index is scheduled separately.
void for_each_index(std::size_t task_count, const std::function<void(std::size_t)>& task);

/// Calls `job`. While the calling thread waits inside it, it runs only tasks that `job` started, so that no outer task
/// can re-enter a lock or scratch memory that the thread holds.
void run_isolated(const std::function<void()>& job);

/// A set of tasks, to which the tasks themselves may add. `wait` must be called before destruction.
class TaskGroup {
 public:
  TaskGroup();
  ~TaskGroup();

  /// Schedules `task`. A thread runs the task that it scheduled last first; other threads steal its oldest.
  void spawn(std::function<void()> task);
  /// Runs tasks until all are complete. The first exception cancels the tasks that have not started, and is rethrown.
  void wait();

 private:
  struct Tasks;

  std::unique_ptr<Tasks> tasks_;
};

/// The stages that each item of `run_pipeline` passes through. Each takes the item's index, and may be empty.
struct PipelineStages {
  /// Runs on one item at a time, in order.
  std::function<void(std::size_t)> produce;
  /// Runs on several items at once.
  std::function<void(std::size_t)> transform;
  /// Runs on one item at a time, in order.
  std::function<void(std::size_t)> consume;
};

/// At most `buffer_count` items are in flight, so item i has exclusive use of buffer i % `buffer_count`.
void run_pipeline(std::size_t item_count, std::size_t buffer_count, const PipelineStages& stages);

}  // namespace lockstep::parallel
