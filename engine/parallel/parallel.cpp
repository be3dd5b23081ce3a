// Loops, task groups and pipelines on oneTBB.
#include "parallel/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <utility>

#include "core/cancellation.hpp"

namespace lockstep::parallel {
namespace {

/// `function`, wrapped to run under the calling thread's cancellation poller on any thread.
template <class Function>
auto bind_active_poller(const Function& function) {
  return [&function, poller = core::get_active_poller()](auto... arguments) {
    const core::CancellationScope scope(poller);
    function(arguments...);
  };
}

auto make_stage(tbb::filter_mode mode, const std::function<void(std::size_t)>& stage) {
  return tbb::make_filter<std::size_t, std::size_t>(mode, [&stage, run = bind_active_poller(stage)](std::size_t index) {
    if (stage) run(index);
    return index;
  });
}

}  // namespace

void for_each_index(std::size_t task_count, const std::function<void(std::size_t)>& task) {
  if (task_count > 1 && get_thread_count() > 1) {
    return tbb::parallel_for(std::size_t{0}, task_count, bind_active_poller(task), tbb::simple_partitioner());
  }
  for (std::size_t index = 0; index < task_count; ++index) task(index);
}

void run_isolated(const std::function<void()>& job) { tbb::this_task_arena::isolate(job); }

struct TaskGroup::Tasks {
  tbb::task_group group;
};

TaskGroup::TaskGroup() : tasks_(std::make_unique<Tasks>()) {}

TaskGroup::~TaskGroup() = default;

void TaskGroup::spawn(std::function<void()> task) {
  tasks_->group.run([task = std::move(task), poller = core::get_active_poller()] {
    const core::CancellationScope scope(poller);
    task();
  });
}

void TaskGroup::wait() { tasks_->group.wait(); }

void run_pipeline(std::size_t item_count, std::size_t buffer_count, const PipelineStages& stages) {
  using Mode = tbb::filter_mode;
  std::size_t next_index = 0;
  const auto generate_index = [&](tbb::flow_control& control) {
    if (next_index == item_count) control.stop();
    return next_index++;
  };
  tbb::parallel_pipeline(buffer_count, tbb::make_filter<void, std::size_t>(Mode::serial_in_order, generate_index) &
                                           make_stage(Mode::serial_in_order, stages.produce) &
                                           make_stage(Mode::parallel, stages.transform) &
                                           make_stage(Mode::serial_in_order, stages.consume) &
                                           tbb::make_filter<std::size_t, void>(Mode::parallel, [](std::size_t) {}));
}

}  // namespace lockstep::parallel
