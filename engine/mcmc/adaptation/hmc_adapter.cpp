// Tuning of HMC's trajectories, and the diagnosis of divergences.
#include "mcmc/adaptation/hmc_adapter.hpp"

#include <algorithm>
#include <cmath>

#include "mcmc/adaptation/metric_fit.hpp"

namespace lockstep::mcmc {
namespace {

/// Returns the coordinate in which the diverging chains were furthest from the mean, in standard deviations.
std::size_t find_divergent_coordinate(const Window& window, const WindowStatistics& statistics) {
  const CentredSample at_divergences(window.positions, window.divergence_counts);
  return find_max_index(window.positions.dimension, [&](std::size_t i) {
    const RobustMoments& moments = statistics.coordinate_moments[i];
    return std::abs(at_divergences.mean[i] - moments.mean) / moments.standard_deviation;
  });
}

/// The neck of a funnel has a high density, unlike the end of a curved ridge, where trajectories also diverge.
bool diverges_at_high_density(const Window& window, const WindowStatistics& statistics) {
  const CentredSample at_divergences({1, window.log_densities}, window.divergence_counts);
  return at_divergences.mean[0] > statistics.log_density_moments.mean;
}

}  // namespace

HmcAdapter::HmcAdapter(std::size_t dimension, const SamplerOptions& options)
    : has_user_step_size_(options.beta.has_value()),
      has_user_target_acceptance_(options.target_acceptance.has_value()) {
  step_size_ = kOptions.initial_step_size_factor * std::pow(static_cast<double>(dimension), -0.25);
  step_size_adapter_ = {kOptions.target_acceptances[0], kOptions.logit_slope};
}

Kernel HmcAdapter::make_kernel(bool has_independence_kernel) const {
  return HmcKernel{step_size_, trajectory_length_, max_leapfrog_count_,
                   has_independence_kernel ? kOptions.tail_jitter : HmcJitter{}};
}

LocalKernelTraits HmcAdapter::get_traits(const target::Target& target) const {
  return {.sampler_kind = SamplerKind::hmc,
          .work_per_step = kOptions.expected_gradients_per_step * target.get_traits().gradient_cost,
          .first_metric_window_length = kOptions.first_metric_window_length,
          .max_metric_window_growth_count = kOptions.max_metric_window_growth_count,
          .max_metric_evaluation_count = kOptions.max_metric_gradient_count,
          .min_step_size_window_length = kOptions.min_step_size_window_length,
          .can_detect_outdated_metric = true};
}

std::string_view HmcAdapter::explain_selection(const target::Traits& /*target_traits*/) const {
  return target_acceptance_index_ > 0 ? "with a step size reduced to avoid divergences"
                                      : "because no independence proposal was more efficient";
}

void HmcAdapter::inherit_parameters(const Kernel& earlier) {
  const auto* kernel = std::get_if<HmcKernel>(&earlier);
  if (kernel == nullptr) return;
  step_size_ = kernel->step_size;
  trajectory_length_ = kernel->trajectory_length;
}

void HmcAdapter::adapt_step_size(double acceptance) {
  LocalKernelAdapter::adapt_step_size(acceptance);
  if (!has_user_target_acceptance_) step_size_ = std::min(step_size_, trajectory_length_);
}

bool HmcAdapter::can_fit_metric_to_gradients(const Window& window) const {
  return window.get_rates().out_of_support <= kOptions.max_out_of_support_rate_for_gradients &&
         trajectory_length_factor_ == 1;
}

void HmcAdapter::adapt_to_metric(const optimise::Metric& metric, const SampleMatrix& draws,
                                 const simd::LaneVector& weights, const TransitionRates& rates) {
  LocalKernelAdapter::adapt_to_metric(metric, draws, weights, rates);
  if (rates.out_of_support > kOptions.max_out_of_support_rate)
    trajectory_length_factor_ *= kOptions.trajectory_shrink_factor;
  const double longest_axis = std::max(1.0, estimate_longest_axis(CentredSample(draws, weights), metric));
  trajectory_length_ = kOptions.trajectory_length * trajectory_length_factor_ * longest_axis;
  max_leapfrog_count_ = std::min(2 * max_leapfrog_count_, kOptions.max_leapfrog_count);
}

bool HmcAdapter::expects_better_metric(std::size_t metric_window_count) const {
  const HmcKernel kernel{step_size_, trajectory_length_, max_leapfrog_count_};
  return kernel.get_nominal_leapfrog_count() > kOptions.long_trajectory_leapfrog_count &&
         metric_window_count < kOptions.min_window_count_with_long_trajectories;
}

void HmcAdapter::observe_metric_window(const TransitionRates& rates, std::size_t metric_window_count) {
  if (metric_window_count > kOptions.transient_window_count && rates.divergence > kOptions.max_divergence_rate &&
      can_raise_target_acceptance()) {
    raise_target_acceptance();
  }
}

void HmcAdapter::start_final_adaptation(const SamplerOptions& options, bool is_run_invalid) {
  LocalKernelAdapter::start_final_adaptation(options, is_run_invalid);
  max_leapfrog_count_ = is_run_invalid ? kOptions.invalid_run_max_leapfrog_count : kOptions.max_leapfrog_count;
}

double HmcAdapter::get_verification_length(const Performance& performance, std::size_t chain_count) const {
  if (!has_large_energy_errors_) return 0;
  const double time_scale =
      target_acceptance_index_ > 0 ? kOptions.raised_target_verification_time_scale : kOptions.verification_time_scale;
  const double factor =
      std::clamp(performance.autocorrelation_time / time_scale, 1.0, kOptions.max_verification_factor);
  return factor * kOptions.verification_trajectory_count / static_cast<double>(chain_count);
}

DivergenceAssessment HmcAdapter::assess_divergences(const Window& window, const WindowStatistics& statistics,
                                                    const Performance& performance) {
  using Result = DivergenceAssessment::Result;
  const double divergence_count = simd::sum(window.statistics.divergence_count);
  if (divergence_count > 0) divergent_coordinate_ = find_divergent_coordinate(window, statistics);
  const std::size_t coordinate = divergent_coordinate_.value_or(0);

  // A single divergence without any earlier sign of trouble only leads to a longer window.
  const double tolerated_count = has_large_energy_errors_ ? 0 : 1;
  if (divergence_count > tolerated_count) {
    // In a funnel a smaller step size only makes the neck rarer, and the draws would be biased without divergences to
    // show it. A funnel is recognised by the divergent coordinate also being the slowest.
    const bool is_funnel = target_acceptance_index_ >= kOptions.max_regular_target_index &&
                           coordinate == statistics.slowest_coordinate && performance.is_slow_for_hmc() &&
                           diverges_at_high_density(window, statistics);
    if (is_funnel) return {Result::kPersistent, coordinate};
    if (can_raise_target_acceptance()) {
      raise_target_acceptance();
      return {Result::kStepSizeReduced};
    }
  }
  if (window.large_energy_error_count > 0 && !has_large_energy_errors_ && can_raise_target_acceptance()) {
    has_large_energy_errors_ = true;
    return {Result::kInconclusive};
  }
  if (!has_irregular_target() || !divergent_coordinate_) return {};
  return {divergence_count == 0 ? Result::kResolved : Result::kPersistent, coordinate};
}

bool HmcAdapter::misses_target_acceptance(double acceptance, double tolerance) const {
  // The rate may exceed the target because the step size is limited to the trajectory length.
  return step_size_adapter_.get_target_acceptance() - acceptance > tolerance && !has_irregular_target();
}

// The estimated efficiency of an independence proposal is highest when it misses a tail. So one is admitted only if
// HMC found no region that it could not enter.
bool HmcAdapter::admits_independence_kernel(const Performance& performance,
                                            const target::Traits& /*target_traits*/) const {
  return target_acceptance_index_ == 0 || (!has_irregular_target() && !performance.is_slow_for_hmc());
}

bool HmcAdapter::can_raise_target_acceptance() const {
  return target_acceptance_index_ + 1 < kOptions.target_acceptances.size() && !has_user_step_size_ &&
         !has_user_target_acceptance_;
}

void HmcAdapter::raise_target_acceptance() {
  const double target = kOptions.target_acceptances[++target_acceptance_index_];
  // The rejection rate is proportional to the square of the step size.
  step_size_ *= std::sqrt((1 - target) / (1 - step_size_adapter_.get_target_acceptance()));
  step_size_adapter_.set_target_acceptance(target);
  has_large_energy_errors_ = true;
}

void HmcAdapter::visit_fields(serialisation::Archive& archive) {
  LocalKernelAdapter::visit_fields(archive);
  archive.field("has_user_step_size", has_user_step_size_);
  archive.field("has_user_target_acceptance", has_user_target_acceptance_);
  archive.field("trajectory_length", trajectory_length_);
  archive.field("trajectory_length_factor", trajectory_length_factor_);
  archive.field("max_leapfrog_count", max_leapfrog_count_);
  archive.field("target_acceptance_index", target_acceptance_index_);
  archive.field("has_large_energy_errors", has_large_energy_errors_);
  archive.field("divergent_coordinate", divergent_coordinate_);
}

}  // namespace lockstep::mcmc
