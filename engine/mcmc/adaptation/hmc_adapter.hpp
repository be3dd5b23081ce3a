// The adapter of HMC: the step size, the trajectory length, and the response to divergences.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "mcmc/adaptation/local_kernel_adapter.hpp"

namespace lockstep::mcmc {

struct HmcAdaptationOptions {
  /// The initial step size is this times d^(−1/4), the scaling that keeps the acceptance rate of a normal constant.
  double initial_step_size_factor = 1.1;
  /// The energy error is quadratic in the step size, so the acceptance rate responds faster than a random walk's.
  double logit_slope = 2.6;
  /// Divergences raise the target from each value to the next. The first is Stan's default.
  std::array<double, 5> target_acceptances = {0.8, 0.9, 0.95, 0.98, 0.993};
  /// Up to this index in `target_acceptances`, divergences may be caused by curvature alone. If they occur at this
  /// index, a funnel is considered.
  std::size_t max_regular_target_index = 2;

  /// In standard deviations of the longest axis. A quarter period, π / 2, gives an independent draw of a normal.
  /// Longer trajectories are antithetic, which improves the means and harms the tails.
  double trajectory_length = 1.5;
  /// The limit on the leapfrog count doubles with each metric, so that steps under a poor metric stay cheap.
  std::size_t initial_max_leapfrog_count = 16;
  /// The length of Stan's longest trajectory.
  std::size_t max_leapfrog_count = 1024;
  /// The draws of a run that is already invalid only illustrate the problem.
  std::size_t invalid_run_max_leapfrog_count = 32;
  /// Beside independence proposals, HMC serves the tails, which may be stiff, or long and flat.
  HmcJitter tail_jitter{.min_step_size_factor = 0.3, .max_step_size_factor = 0.9, .long_trajectory_quantile = 0.8};

  /// If more trajectories than this leave the support, their length is multiplied by `trajectory_shrink_factor`.
  double max_out_of_support_rate = 0.4;
  double trajectory_shrink_factor = 0.6;
  /// A boundary shapes the posterior but not the gradients, so above this rate the metric is fitted to draws alone.
  double max_out_of_support_rate_for_gradients = 0.03;

  /// A metric that fits needs about 2 leapfrog steps. Above this count, more draws may give a better one, so at least
  /// `min_window_count_with_long_trajectories` windows are run.
  double long_trajectory_leapfrog_count = 12;
  std::size_t min_window_count_with_long_trajectories = 6;
  /// Divergences in this many first windows are ignored, since the chains may not be in the typical set yet.
  std::size_t transient_window_count = 3;
  /// Above this rate the target is raised during metric adaptation already.
  double max_divergence_rate = 0.01;

  /// After large energy errors, this many trajectories over all chains must pass without a divergence.
  double verification_trajectory_count = 4096;
  /// Slow chains take longer to reach the regions where they would diverge, so that count is multiplied by the
  /// autocorrelation time over one of these: the first if the target has not been raised, and otherwise the second.
  double verification_time_scale = 6;
  double raised_target_verification_time_scale = 3;
  double max_verification_factor = 8;

  /// An autocorrelation time of HMC is a few steps, so its windows are short.
  double first_metric_window_length = 7;
  std::size_t max_metric_window_growth_count = 9;
  double min_step_size_window_length = 16;
  /// For one chain. Stan's default warm-up may take ten times as many.
  std::uint64_t max_metric_gradient_count = 100'000;
  /// The gradients of a step under a metric that fits.
  double expected_gradients_per_step = 3;
};

class HmcAdapter final : public LocalKernelAdapter {
 public:
  static constexpr std::string_view kName = "hmc";

  HmcAdapter() = default;
  HmcAdapter(std::size_t dimension, const SamplerOptions& options);

  Kernel make_kernel(bool has_independence_kernel) const override;
  LocalKernelTraits get_traits(const target::Target& target) const override;
  std::string_view explain_selection(const target::Traits& target_traits) const override;
  void inherit_parameters(const Kernel& earlier) override;
  void adapt_step_size(double acceptance) override;

  bool can_fit_metric_to_gradients(const Window& window) const override;
  void adapt_to_metric(const optimise::Metric& metric, const SampleMatrix& draws, const simd::LaneVector& weights,
                       const TransitionRates& rates) override;
  bool expects_better_metric(std::size_t metric_window_count) const override;
  void observe_metric_window(const TransitionRates& rates, std::size_t metric_window_count) override;

  void start_final_adaptation(const SamplerOptions& options, bool is_run_invalid) override;
  double get_verification_length(const Performance& performance, std::size_t chain_count) const override;
  DivergenceAssessment assess_divergences(const Window& window, const WindowStatistics& statistics,
                                          const Performance& performance) override;
  bool misses_target_acceptance(double acceptance, double tolerance) const override;

  bool admits_independence_kernel(const Performance& performance, const target::Traits& target_traits) const override;
  bool suspects_funnel(bool is_slow) const override { return has_large_energy_errors_ || is_slow; }

  void visit_fields(serialisation::Archive& archive) override;

 private:
  static constexpr HmcAdaptationOptions kOptions{};

  bool can_raise_target_acceptance() const;
  void raise_target_acceptance();
  bool has_irregular_target() const { return target_acceptance_index_ > kOptions.max_regular_target_index; }

  bool has_user_step_size_ = false;
  bool has_user_target_acceptance_ = false;
  /// In units of the metric.
  double trajectory_length_ = kOptions.trajectory_length;
  /// Below 1 once trajectories have been shortened to stay inside the support.
  double trajectory_length_factor_ = 1;
  std::size_t max_leapfrog_count_ = kOptions.initial_max_leapfrog_count;
  std::size_t target_acceptance_index_ = 0;
  /// Whether divergences or large energy errors have occurred, so that only a long window can exclude divergences.
  bool has_large_energy_errors_ = false;
  /// The coordinate that was most extreme at the latest divergences.
  std::optional<std::size_t> divergent_coordinate_;
};

}  // namespace lockstep::mcmc
