// The phase that adapts the metric in growing windows, until two successive windows agree.
#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/warmup/context.hpp"
#include "mcmc/warmup/phase.hpp"

namespace lockstep::mcmc {

struct MetricAdaptationOptions {
  /// Slower growth than Stan's doubling gives more fits, and each fit speeds up the next window.
  double window_growth_factor = 1.5;
  /// It bounds the work on a posterior that never settles.
  std::size_t max_window_count = 16;
  /// A window is long enough if it spans more than this many autocorrelation times.
  double min_autocorrelation_times_per_window = 2.5;
  /// A warm-up of fixed length leaves this percentage of its steps to the later phases.
  std::size_t reserved_step_percentage = 40;

  /// If more trajectories than this leave the support after the first window, a random walk replaces HMC.
  double max_out_of_support_rate = 0.2;
  /// The walk inherits a metric, so it continues as if it had run this many windows.
  std::size_t fallback_window_count = 2;
  /// If the chains do not mix between the modes after this many windows, tempering is selected.
  std::size_t max_window_count_without_tempering = 7;

  /// A coordinate drifts if its standard deviation has grown by this factor since the first window, or by the second
  /// factor when adaptation ends without converging.
  double drift_growth_factor = 1e25;
  double unconverged_drift_growth_factor = 1e3;
  /// It also drifts above this standard deviation, or above the second one if it is a log or a logit, whose parameter
  /// then spans more than 40 orders of magnitude.
  double max_standard_deviation = 1e30;
  double max_constrained_standard_deviation = 50;
};

class MetricAdaptationPhase final : public Phase {
 public:
  /// The windows since the latest mode search.
  std::size_t get_window_count() const { return window_count_; }
  /// Whether the limits on its work allow another window.
  bool can_continue(const WarmupContext& context) const;

  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;
  PhaseOutcome assess_window(WarmupContext& context) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  static constexpr MetricAdaptationOptions kOptions{};

  PhaseOutcome open_window(WarmupContext& context) const;
  /// Adds an issue, and returns true, if a coordinate drifts by `growth_factor` or beyond the absolute limits.
  bool detect_drift(WarmupContext& context, double growth_factor) const;

  std::size_t window_count_ = 0;
  /// Whether two windows have agreed. A warm-up of fixed length continues after that.
  bool has_converged_ = false;
  /// The moments of the first window after the mode search.
  std::vector<RobustMoments> first_moments_;
};

}  // namespace lockstep::mcmc
