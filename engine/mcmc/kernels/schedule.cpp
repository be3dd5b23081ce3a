// The loop over steps, which dispatches to the kernels.
#include "mcmc/kernels/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "simd/arithmetic.hpp"

namespace lockstep::mcmc {
namespace {

simd::Lanes run_kernel(const Kernel& kernel, const optimise::Metric& metric, ScheduledBlock& block,
                       Workspace& workspace) {
  const bool is_cache_valid = std::exchange(block.previous_kernel_type, kernel.index()) == kernel.index();
  const TransitionContext context{block, metric, workspace, is_cache_valid};
  return std::visit(
      [&]<class K>(const K& typed) { return typed.run_transition(context, block.kernel_states.get<K>()); }, kernel);
}

}  // namespace

void ScheduledBlock::visit_fields(serialisation::Archive& archive) {
  Block::visit_fields(archive);
  archive.field("kernel_states", kernel_states);
  archive.field("previous_kernel_type", previous_kernel_type);
}

std::size_t Schedule::add_kernel(Kernel kernel) {
  kernels_.push_back(std::move(kernel));
  return kernels_.size() - 1;
}

void Schedule::append_step(Step step) { cycle_.push_back(std::move(step)); }

void Schedule::run_steps(std::size_t step_count, const optimise::Metric& metric, ScheduledBlock& block,
                         Workspace& workspace) const {
  std::size_t cycle_index = cycle_.size() == 1 ? 0 : block.iteration_index % cycle_.size();
  for (std::size_t i = 0; i < step_count; ++i) {
    const Step& step = cycle_[cycle_index];
    for (std::size_t k = 0; k < step.size(); ++k) {
      const simd::Lanes probabilities = run_kernel(kernels_[step[k]], metric, block, workspace);
      if (k + 1 == step.size()) block.latest_statistics.acceptance_sum += probabilities;
    }
    ++block.iteration_index;
    if (++cycle_index == cycle_.size()) cycle_index = 0;
  }
  block.latest_statistics.step_count += step_count;
}

const simd::LaneVector* Schedule::find_gradient(const ScheduledBlock& block) const {
  if (cycle_.size() > 1) return nullptr;
  const auto get_gradient = [&]<class K>(const K& /*kernel*/) -> const simd::LaneVector* {
    if constexpr (requires(typename K::State state) { state.gradient; }) {
      return &block.kernel_states.get<K>().gradient;
    } else {
      return nullptr;
    }
  };
  return std::visit(get_gradient, get_local_kernel());
}

std::string Schedule::describe(const optimise::Metric& metric) const {
  std::vector<std::string> phrases;
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    const auto runs_kernel = [index](const Step& step) { return std::ranges::count(step, index) > 0; };
    const auto step_count = static_cast<std::size_t>(std::ranges::count_if(cycle_, runs_kernel));
    if (step_count == 0) continue;
    phrases.push_back(std::visit([&](const auto& kernel) { return kernel.describe(metric); }, kernels_[index]));
    if (step_count < cycle_.size()) phrases.back() += fmt::format(" ({} of {} steps)", step_count, cycle_.size());
  }
  std::string text = phrases.front();
  for (std::size_t i = 1; i < phrases.size(); ++i) text += (i + 1 < phrases.size() ? ", " : ", and ") + phrases[i];
  return text;
}

void Schedule::visit_fields(serialisation::Archive& archive) {
  archive.field("kernels", kernels_);
  archive.field("cycle", cycle_);
  archive.require(!cycle_.empty());
  for (const Step& step : cycle_) archive.require(!step.empty() && std::ranges::max(step) < kernels_.size());
}

}  // namespace lockstep::mcmc
