// The windows of tempering adaptation.
#include "mcmc/warmup/tempering_phase.hpp"

#include "mcmc/warmup/window_fits.hpp"

namespace lockstep::mcmc {

PhaseOutcome TemperingAdaptationPhase::start(WarmupContext& context, PhaseOutcome /*cause*/) {
  window_count_ = 0;
  context.tuning.tempering.emplace(approximate_posterior(context), context.ensemble.blocks);
  return open_window(context);
}

void TemperingAdaptationPhase::adapt_after_round(WarmupContext& context, const TransitionStatistics& round) {
  context.tuning.tempering.value().adapt_proposal_scales(context.ensemble.blocks, round.step_count);
}

PhaseOutcome TemperingAdaptationPhase::assess_window(WarmupContext& context) {
  context.measure_window();
  if (++window_count_ == kOptions.window_count) return PhaseOutcome::kCompleted;
  context.tuning.tempering.value().respace_levels(context.ensemble.blocks,
                                                  context.ensemble.window.statistics.step_count);
  return open_window(context);
}

PhaseOutcome TemperingAdaptationPhase::open_window(WarmupContext& context) const {
  const WindowPlan plan{.step_count = kOptions.first_window_length << window_count_, .is_adaptive = true};
  return context.open_window(plan) ? PhaseOutcome::kRunning : PhaseOutcome::kOutOfSteps;
}

void TemperingAdaptationPhase::visit_fields(serialisation::Archive& archive) {
  archive.field("window_count", window_count_);
}

}  // namespace lockstep::mcmc
