// Construction of the frozen sampler and of its report.
#include "mcmc/warmup/freeze.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "mcmc/frozen_sampler.hpp"

namespace lockstep::mcmc {
namespace {

SamplerKind get_selected_sampler(const WarmupContext& context) {
  if (context.tuning.tempering) return SamplerKind::tempering;
  return context.tuning.independence ? SamplerKind::independence : context.get_local_traits().sampler_kind;
}

std::string_view explain_selection(const WarmupContext& context) {
  if (context.get_requested_sampler() != SamplerKind::automatic) return "as the options request";
  if (context.tuning.tempering) return "because jumps alone seldom crossed between the modes";
  if (context.tuning.independence) return "because that took the least work per effective draw";
  return context.tuning.get_local_adapter().explain_selection(context.get_target().get_traits());
}

FrozenSampler freeze_tuned_kernels(WarmupContext& context) {
  Tuning& tuning = context.tuning;
  Schedule schedule = tuning.make_schedule();
  SamplerReport& report = context.report;
  report.kind = get_selected_sampler(context);
  report.reason = fmt::format("Sampling by {}, {}.", schedule.describe(tuning.metric), explain_selection(context));
  if (context.get_parameterisation().is_non_centred())
    report.reason += " The chains move in non-centred coordinates, because the hierarchy has a funnel.";
  report.beta = tuning.get_local_adapter().get_step_size();
  report.mode_count = std::max<std::size_t>(1, tuning.mode_jump.get_modes().size());
  report.thin = context.get_options().thin.value_or(
      context.is_run_invalid() ? 1 : context.choose_thinning(context.performance).step_count);
  for (Block& block : context.ensemble.blocks) {
    block.latest_statistics = {};
    block.nan_example = {.position = std::vector<double>(context.get_dimension())};
  }
  return {.dimension = context.get_dimension(),
          .sites = context.get_parameterisation().get_sites(),
          .metric = std::move(tuning.metric),
          .schedule = std::move(schedule),
          .chain_count = context.get_request().chain_count,
          .blocks = std::move(context.ensemble.blocks),
          .work_per_step = context.performance.work_per_step,
          .report = std::move(report)};
}

FrozenSampler freeze_without_parameters(WarmupContext& context) {
  FrozenSampler frozen{.chain_count = context.get_request().chain_count};
  frozen.schedule.append_step({frozen.schedule.add_kernel(IdentityKernel{})});
  frozen.report.reason = "The model has no parameters, so each draw is independent.";
  simd::Lanes log_density{};
  context.get_workspaces().acquire()->evaluator->evaluate(nullptr, &log_density, nullptr, simd::kAllLanes);
  for (std::size_t b = 0; b < get_block_count(frozen.chain_count); ++b) {
    Block& block = frozen.blocks.emplace_back(context.make_block(b));
    block.log_density = log_density;
    block.active_lanes = simd::get_first_lanes_mask(frozen.chain_count - b * simd::kLanes);
  }
  return frozen;
}

}  // namespace

Sampler freeze_sampler(WarmupContext context) {
  Communicator& communicator = context.get_communicator();
  FrozenSampler frozen =
      context.get_dimension() == 0 ? freeze_without_parameters(context) : freeze_tuned_kernels(context);
  return {std::move(frozen), std::move(context).release_workspaces(), communicator};
}

}  // namespace lockstep::mcmc
