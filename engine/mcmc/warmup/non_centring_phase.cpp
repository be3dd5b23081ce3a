// When to non-centre, and what the new coordinates inherit.
#include "mcmc/warmup/non_centring_phase.hpp"

#include <utility>

#include "mcmc/adaptation/gaussian_sites.hpp"

namespace lockstep::mcmc {

bool NonCentringPhase::is_warranted(const WarmupContext& context, PhaseKind next_phase) {
  const target::Hierarchy* hierarchy = context.get_target().get_hierarchy();
  if (hierarchy == nullptr || context.get_parameterisation().is_non_centred() ||
      context.get_requested_sampler() != SamplerKind::automatic || context.get_options().warmup) {
    return false;
  }
  const bool is_slow = next_phase == PhaseKind::kMetricAdaptation
                           ? metric_phase_.get_window_count() >= kOptions.slow_metric_window_count
                           : context.performance.is_slow_for_hmc();
  if (!context.tuning.get_local_adapter().suspects_funnel(is_slow)) return false;
  if (!group_level_) group_level_ = hierarchy->find_group_level_coordinates();
  return !group_level_->coordinates.empty();
}

PhaseOutcome NonCentringPhase::start(WarmupContext& context, PhaseOutcome /*cause*/) {
  const simd::Random random(context.get_request().seed, 0, simd::StreamPurpose::kSearch, context.get_step_count());
  Parameterisation non_centred(
      context.get_target(),
      estimate_gaussian_sites(group_level_.value(), context.ensemble.blocks, context.tuning.metric, random));
  group_level_.reset();

  Points known_points;
  for (const MixtureComponent& mode : context.tuning.mode_jump.get_modes().components)
    known_points.push_back(mode.mean);
  for (const Block& block : context.ensemble.blocks) known_points.push_back(simd::get_lane(block.position, 0));
  search_phase_.set_extra_initial_points(non_centred.map_from_model(std::move(known_points)));

  WarmupContext next(std::move(non_centred), context.get_request(), context.get_communicator());
  next.report.history = std::move(context.report.history);
  next.report.warmup_evaluation_count = context.report.warmup_evaluation_count;
  context = std::move(next);
  return PhaseOutcome::kCompleted;
}

}  // namespace lockstep::mcmc
