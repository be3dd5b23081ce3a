// Window lengths, convergence and drift in metric adaptation.
#include "mcmc/warmup/metric_phase.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "mcmc/adaptation/stuck_chains.hpp"
#include "mcmc/warmup/local_kernel_selection.hpp"
#include "mcmc/warmup/window_fits.hpp"

namespace lockstep::mcmc {
namespace {

void report_not_settled(WarmupContext& context) {
  if (context.statistics.is_empty()) {
    context.report.issues.push_back({.kind = WarmupIssueKind::kNotSettled});
  } else {
    context.add_issue(WarmupIssueKind::kNotSettled, context.statistics.slowest_coordinate,
                      context.statistics.autocorrelation_time);
  }
}

}  // namespace

PhaseOutcome MetricAdaptationPhase::start(WarmupContext& context, PhaseOutcome cause) {
  std::erase_if(context.report.issues,
                [](const WarmupIssue& issue) { return issue.kind == WarmupIssueKind::kNotSettled; });
  if (cause == PhaseOutcome::kSupportBoundaryFound) {
    fall_back_to_random_walk(context);
    window_count_ = kOptions.fallback_window_count;
  } else if (cause == PhaseOutcome::kMetricOutdated) {
    refit_metric(context);
  } else {
    *this = {};
  }
  return open_window(context);
}

PhaseOutcome MetricAdaptationPhase::assess_window(WarmupContext& context) {
  ++window_count_;
  Ensemble& ensemble = context.ensemble;
  LocalKernelAdapter& adapter = context.tuning.get_local_adapter();
  const bool is_multimodal = context.tuning.mode_jump.is_multimodal();
  const std::size_t restarted_count = context.get_local_traits().is_built_in
                                          ? restart_stuck_chains(ensemble.blocks, ensemble.window, !is_multimodal)
                                          : 0;
  const WindowStatistics previous_statistics = context.statistics;
  context.measure_window();
  if (first_moments_.empty()) first_moments_ = context.statistics.coordinate_moments;
  if (detect_drift(context, kOptions.drift_growth_factor)) return PhaseOutcome::kCompleted;

  const bool has_mixed = kOptions.min_autocorrelation_times_per_window * context.performance.autocorrelation_time <
                         static_cast<double>(ensemble.get_window_length());
  const bool has_converged = has_mixed && restarted_count == 0 && !adapter.expects_better_metric(window_count_) &&
                             do_windows_agree(previous_statistics, context.statistics);
  has_converged_ = has_converged_ || has_converged;
  refit_metric(context);
  const TransitionRates rates = ensemble.window.get_rates();
  adapter.observe_metric_window(rates, window_count_);
  if (window_count_ > 1 && rates.out_of_support > kOptions.max_out_of_support_rate &&
      can_fall_back_to_random_walk(context)) {
    return PhaseOutcome::kSupportBoundaryFound;
  }

  if (context.get_options().warmup) return open_window(context);
  if (has_converged) return PhaseOutcome::kCompleted;
  const bool may_temper =
      context.get_requested_sampler() == SamplerKind::automatic || context.tuning.requires_tempering;
  if (is_multimodal && !has_mixed && window_count_ >= kOptions.max_window_count_without_tempering && may_temper) {
    context.tuning.requires_tempering = true;
    return PhaseOutcome::kCompleted;
  }
  if (can_continue(context)) return open_window(context);
  if (!detect_drift(context, kOptions.unconverged_drift_growth_factor)) report_not_settled(context);
  return PhaseOutcome::kCompleted;
}

bool MetricAdaptationPhase::can_continue(const WarmupContext& context) const {
  return window_count_ < kOptions.max_window_count &&
         context.ensemble.get_evaluation_count() < context.get_local_traits().max_metric_evaluation_count;
}

PhaseOutcome MetricAdaptationPhase::open_window(WarmupContext& context) const {
  const std::size_t reserved_count = context.get_options().warmup.value_or(0) * kOptions.reserved_step_percentage / 100;
  const std::size_t remaining_count = context.get_remaining_step_count();
  const std::size_t available_count = remaining_count - std::min(reserved_count, remaining_count);

  const LocalKernelTraits traits = context.get_local_traits();
  const auto growth_count = static_cast<double>(std::min(window_count_, traits.max_metric_window_growth_count));
  const auto length = static_cast<std::size_t>(std::pow(kOptions.window_growth_factor, growth_count) *
                                               traits.first_metric_window_length);
  // The last window takes all the available steps, so that none are left for a shorter one.
  const WindowPlan plan{.step_count = available_count < 2 * length ? available_count : length,
                        .is_adaptive = traits.is_built_in || !context.get_options().beta};
  if (context.open_window(plan)) return PhaseOutcome::kRunning;
  if (!has_converged_) report_not_settled(context);
  return PhaseOutcome::kCompleted;
}

bool MetricAdaptationPhase::detect_drift(WarmupContext& context, double growth_factor) const {
  const std::vector<RobustMoments>& moments = context.statistics.coordinate_moments;
  const auto get_growth = [&](std::size_t i) {
    const double scale = moments[i].standard_deviation;
    const bool exceeds_limit =
        !(scale < kOptions.max_standard_deviation) ||
        (context.get_target().is_constrained(i) && scale > kOptions.max_constrained_standard_deviation);
    if (exceeds_limit) return std::numeric_limits<double>::infinity();
    const double first_scale = first_moments_[i].standard_deviation;
    return first_scale > 0 ? scale / first_scale : 1;
  };
  const std::size_t coordinate = find_max_index(moments.size(), get_growth);
  if (get_growth(coordinate) < growth_factor) return false;
  context.add_issue(WarmupIssueKind::kUnboundedDrift, coordinate, moments[coordinate].standard_deviation);
  return true;
}

void MetricAdaptationPhase::visit_fields(serialisation::Archive& archive) {
  archive.field("window_count", window_count_);
  archive.field("has_converged", has_converged_);
  archive.field("first_moments", first_moments_);
}

}  // namespace lockstep::mcmc
