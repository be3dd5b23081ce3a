// The windows of step-size adaptation.
#include "mcmc/warmup/step_size_phase.hpp"

#include <algorithm>

#include "mcmc/warmup/local_kernel_selection.hpp"
#include "mcmc/warmup/window_fits.hpp"

namespace lockstep::mcmc {

PhaseOutcome StepSizeAdaptationPhase::start(WarmupContext& context, PhaseOutcome /*cause*/) {
  window_count_ = 0;
  select_final_local_kernel(context);
  context.tuning.get_local_adapter().start_final_adaptation(context.get_options(), context.is_run_invalid());
  return open_window(context);
}

PhaseOutcome StepSizeAdaptationPhase::assess_window(WarmupContext& context) {
  ++window_count_;
  const double previous_time = context.performance.autocorrelation_time;
  context.measure_window();
  if (context.is_run_invalid() || context.get_remaining_step_count() < kOptions.min_remaining_step_count)
    return PhaseOutcome::kCompleted;
  if (context.get_options().beta && simd::sum(context.ensemble.window.statistics.acceptance_sum) < 1)
    return respond_to_no_acceptance(context);
  if (is_metric_outdated(context, previous_time)) return PhaseOutcome::kMetricOutdated;
  if (const std::optional<PhaseOutcome> outcome = respond_to_divergences(context)) return *outcome;

  const double acceptance = context.ensemble.window.get_rates().acceptance_inside_support;
  const bool misses_target = !context.get_options().beta && context.tuning.get_local_adapter().misses_target_acceptance(
                                                                acceptance, kOptions.acceptance_tolerance);
  return misses_target && window_count_ < kOptions.max_window_count ? open_window(context) : PhaseOutcome::kCompleted;
}

PhaseOutcome StepSizeAdaptationPhase::open_window(WarmupContext& context) {
  double length = std::clamp(kOptions.autocorrelation_times_per_window * context.performance.autocorrelation_time,
                             context.get_local_traits().min_step_size_window_length, kOptions.max_window_length);
  if (!context.is_run_invalid()) {
    length = std::max(length, context.tuning.get_local_adapter().get_verification_length(
                                  context.performance, context.ensemble.get_lane_count()));
  }
  const WindowPlan plan{.step_count = static_cast<std::size_t>(length), .is_adaptive = !context.get_options().beta};
  return context.open_window(plan) ? PhaseOutcome::kRunning : PhaseOutcome::kOutOfSteps;
}

PhaseOutcome StepSizeAdaptationPhase::respond_to_no_acceptance(WarmupContext& context) {
  const TransitionStatistics& statistics = context.ensemble.window.statistics;
  const auto proposal_count = static_cast<double>(statistics.step_count * simd::kLanes);
  if (proposal_count >= kOptions.no_acceptance_proposal_count ||
      statistics.work * simd::kLanes >= kOptions.no_acceptance_work) {
    context.report.issues.push_back({.kind = WarmupIssueKind::kNoAcceptance, .measured_value = proposal_count});
    return PhaseOutcome::kCompleted;
  }
  const WindowPlan plan{.step_count = kOptions.no_acceptance_growth_factor * context.ensemble.get_window_length()};
  return context.open_window(plan) ? PhaseOutcome::kRunning : PhaseOutcome::kOutOfSteps;
}

bool StepSizeAdaptationPhase::is_metric_outdated(const WarmupContext& context,
                                                 double previous_autocorrelation_time) const {
  const double max_time = kOptions.outdated_time_factor * previous_autocorrelation_time + kOptions.outdated_time_margin;
  return window_count_ == 1 && context.performance.autocorrelation_time > max_time &&
         context.get_local_traits().can_detect_outdated_metric && !context.get_options().warmup &&
         !context.tuning.requires_tempering && metric_phase_.can_continue(context);
}

std::optional<PhaseOutcome> StepSizeAdaptationPhase::respond_to_divergences(WarmupContext& context) const {
  const Window& window = context.ensemble.window;
  const double divergence_count = simd::sum(window.statistics.divergence_count);
  if (divergence_count > 0 && simd::sum(window.statistics.out_of_support_count) > divergence_count &&
      can_fall_back_to_random_walk(context)) {
    return PhaseOutcome::kSupportBoundaryFound;
  }

  using Result = DivergenceAssessment::Result;
  LocalKernelAdapter& adapter = context.tuning.get_local_adapter();
  const DivergenceAssessment assessment = adapter.assess_divergences(window, context.statistics, context.performance);
  switch (assessment.result) {
    case Result::kNone: break;
    case Result::kStepSizeReduced:
      // A smaller step size has let the chains reach regions that the metric has not been fitted to.
      if (window_count_ > 1) refit_metric(context);
      return open_window(context);
    case Result::kInconclusive: return open_window(context);
    case Result::kResolved:
      context.add_issue(WarmupIssueKind::kResolvedDivergences, assessment.coordinate, adapter.get_step_size());
      return PhaseOutcome::kCompleted;
    case Result::kPersistent:
      context.add_issue(WarmupIssueKind::kPersistentDivergences, assessment.coordinate, adapter.get_step_size());
      return PhaseOutcome::kCompleted;
  }
  return std::nullopt;
}

void StepSizeAdaptationPhase::visit_fields(serialisation::Archive& archive) {
  archive.field("window_count", window_count_);
}

}  // namespace lockstep::mcmc
