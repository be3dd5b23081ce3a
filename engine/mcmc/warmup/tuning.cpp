// The order of the kernels in a cycle.
#include "mcmc/warmup/tuning.hpp"

namespace lockstep::mcmc {
namespace {

void append_independence_steps(const IndependenceSteps& steps, Schedule& schedule) {
  const std::size_t fitted = schedule.add_kernel(steps.kernel);
  const std::size_t defensive = steps.defensive_kernel ? schedule.add_kernel(*steps.defensive_kernel) : fitted;
  for (std::size_t index = 0; index < steps.step_count; ++index) {
    // The last step is defensive, because the local kernel invalidates the fitted proposal's cached density anyway.
    const bool is_defensive = index > 0 && (steps.step_count - index) % IndependenceSteps::kDefensivePeriod == 1;
    schedule.append_step({is_defensive ? defensive : fitted});
  }
}

}  // namespace

Schedule Tuning::make_schedule() const {
  Schedule schedule;
  if (independence) append_independence_steps(*independence, schedule);
  Schedule::Step local_step;
  if (mode_jump.is_multimodal()) local_step.push_back(schedule.add_kernel(mode_jump.make_kernel()));
  if (tempering) local_step.push_back(schedule.add_kernel(tempering->get_kernel()));
  local_step.push_back(schedule.add_kernel(get_local_adapter().make_kernel(independence.has_value())));
  schedule.append_step(std::move(local_step));
  return schedule;
}

LocalKernelAdapter& Tuning::get_local_adapter() {
  return std::visit([](LocalKernelAdapter& adapter) -> LocalKernelAdapter& { return adapter; }, local_adapter_);
}

const LocalKernelAdapter& Tuning::get_local_adapter() const {
  return std::visit([](const LocalKernelAdapter& adapter) -> const LocalKernelAdapter& { return adapter; },
                    local_adapter_);
}

void Tuning::set_local_adapter(AnyLocalAdapter adapter, std::span<ScheduledBlock> blocks) {
  local_adapter_ = std::move(adapter);
  const Kernel kernel = get_local_adapter().make_kernel(independence.has_value());
  for (ScheduledBlock& block : blocks) std::visit([&](const auto& typed) { block.reset_state(typed); }, kernel);
}

void IndependenceSteps::visit_fields(serialisation::Archive& archive) {
  archive.field("kernel", kernel);
  archive.field("defensive_kernel", defensive_kernel);
  archive.field("step_count", step_count);
}

void Tuning::visit_fields(serialisation::Archive& archive) {
  archive.field("metric", metric);
  archive.field("local_adapter", local_adapter_);
  archive.field("mode_jump", mode_jump);
  archive.field("requires_tempering", requires_tempering);
  archive.field("tempering", tempering);
  archive.field("independence", independence);
}

}  // namespace lockstep::mcmc
