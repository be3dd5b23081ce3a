// The phase that adapts the step size of the final local kernel under a fixed metric, and checks for divergences.
#pragma once

#include <cstddef>
#include <optional>

#include "mcmc/warmup/metric_phase.hpp"

namespace lockstep::mcmc {

struct StepSizeAdaptationOptions {
  /// A window spans this many autocorrelation times, up to `max_window_length` steps. The acceptance rate converges
  /// much faster than the chains mix.
  double autocorrelation_times_per_window = 4;
  double max_window_length = 128;
  /// A further window needs one step for each of its updates.
  std::size_t min_remaining_step_count = 16;
  /// Efficiency is flat within this distance of the target acceptance rate.
  double acceptance_tolerance = 0.05;
  /// A missed target causes no more than this many windows. Divergences may cause more.
  std::size_t max_window_count = 4;
  /// The last metric may have revealed a direction along which the chains had not spread. It is outdated if the
  /// autocorrelation time then exceeds `outdated_time_factor` times the previous one plus `outdated_time_margin`.
  double outdated_time_factor = 2;
  double outdated_time_margin = 4;

  /// While a fixed step size has accepted nothing, each window is this many times longer than the last.
  std::size_t no_acceptance_growth_factor = 4;
  /// A window without acceptance invalidates the run if it has this many proposals, or this much work, about 0.3 s.
  /// Each effective draw would cost more than that.
  double no_acceptance_proposal_count = 1e6;
  double no_acceptance_work = 1e10;
};

class StepSizeAdaptationPhase final : public Phase {
 public:
  explicit StepSizeAdaptationPhase(const MetricAdaptationPhase& metric_phase) : metric_phase_(metric_phase) {}

  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;
  PhaseOutcome assess_window(WarmupContext& context) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  static constexpr StepSizeAdaptationOptions kOptions{};

  static PhaseOutcome open_window(WarmupContext& context);
  static PhaseOutcome respond_to_no_acceptance(WarmupContext& context);
  bool is_metric_outdated(const WarmupContext& context, double previous_autocorrelation_time) const;
  /// Returns nothing unless the divergences of the window decide the outcome.
  std::optional<PhaseOutcome> respond_to_divergences(WarmupContext& context) const;

  const MetricAdaptationPhase& metric_phase_;
  std::size_t window_count_ = 0;
};

}  // namespace lockstep::mcmc
