// Rates, autocorrelation times and the comparison of windows.
#include "mcmc/adaptation/window.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/cancellation.hpp"
#include "serialisation/lanes.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {
namespace {

double compute_rate(const simd::Lanes& counts, const TransitionStatistics& statistics) {
  return simd::sum(counts) / static_cast<double>(statistics.step_count * simd::kLanes);
}

/// Returns the integrated autocorrelation time of a standardised `series`, in records. Correlations come from the
/// variogram and the variance over all chains, so a time much longer than the window is still detected.
double estimate_autocorrelation_time(const simd::LaneVector& series, std::size_t block_count) {
  constexpr double kMinVariance = 1e-12;
  // These bounds keep the correlations positive and strictly decreasing.
  constexpr double kMinCorrelation = 1e-3;
  constexpr double kMinRelativeDecrease = 1e-7;
  // Below this correlation, or beyond a third of the window, further lags would add mostly noise.
  constexpr double kFinalCorrelation = 0.12;
  constexpr std::size_t kMinWindowLengthPerLag = 3;

  const std::size_t frame_count = series.size();
  const auto point_count = static_cast<double>(frame_count * simd::kLanes);
  simd::Lanes total{};
  for (const simd::Lanes& x : series) total += x;
  const double mean = simd::sum(total) / point_count;
  const double variance = simd::sum(simd::sum_of_squares(series.data(), frame_count)) / point_count - mean * mean;
  if (!(variance > kMinVariance)) return 1;

  simd::LaneVector differences(frame_count);
  const auto compute_correlation = [&](std::size_t lag) {
    const std::size_t pair_count = frame_count - lag * block_count;
    simd::add_scaled(&series[lag * block_count], simd::broadcast(-1), series.data(), differences.data(), pair_count);
    return 1 - simd::sum(simd::sum_of_squares(differences.data(), pair_count)) /
                   (2 * variance * static_cast<double>(pair_count * simd::kLanes));
  };
  // The lag doubles. Between lags, and beyond the last one, the correlation is taken to decay geometrically.
  double time = 1;
  double previous_rho = 1;
  std::size_t previous_lag = 0;
  for (std::size_t lag = 1;; lag *= 2) {
    const double rho = std::clamp(compute_correlation(lag), kMinCorrelation, previous_rho * (1 - kMinRelativeDecrease));
    const double decay = std::pow(rho / previous_rho, 1 / static_cast<double>(lag - previous_lag));
    time += 2 * (previous_rho - rho) * decay / (1 - decay);
    if (rho < kFinalCorrelation || kMinWindowLengthPerLag * lag * block_count > frame_count) {
      const double mean_decay = std::pow(rho, 1 / static_cast<double>(lag));
      return time + 2 * rho * mean_decay / (1 - mean_decay);
    }
    previous_rho = rho;
    previous_lag = lag;
  }
}

/// Returns the larger of the times of the clipped standard score and of its square. The square represents the tails,
/// and prevents antithetic chains from appearing efficient.
double estimate_bulk_and_tail_time(simd::LaneVector series, const RobustMoments& moments, std::size_t block_count) {
  constexpr double kMaxScore = 2.5;
  for (simd::Lanes& x : series)
    x = simd::min(simd::max(1 / moments.standard_deviation * (x - moments.mean), -kMaxScore), kMaxScore);
  const double bulk_time = estimate_autocorrelation_time(series, block_count);
  for (simd::Lanes& x : series) x = x * x;
  return std::max(bulk_time, estimate_autocorrelation_time(series, block_count));
}

/// The maximum of n = 2d estimates, each with a relative variance of about 3 `max_time` / `point_count`, is too large
/// by about √(2 log n) standard errors.
double correct_selection_bias(double max_time, std::size_t dimension, double point_count) {
  constexpr double kMaxRelativeBias = 0.5;
  const double bias = std::sqrt(2 * std::log(2.0 * static_cast<double>(dimension)) * 3 * max_time / point_count);
  return std::max(1.0, max_time / (1 + std::min(bias, kMaxRelativeBias)));
}

}  // namespace

TransitionRates::TransitionRates(const TransitionStatistics& statistics)
    : acceptance(compute_rate(statistics.acceptance_sum, statistics)),
      divergence(compute_rate(statistics.divergence_count, statistics)),
      out_of_support(compute_rate(statistics.out_of_support_count, statistics)),
      work_per_step(statistics.work / static_cast<double>(statistics.step_count)) {
  // When nearly all proposals leave the support, the step size should shrink after all.
  constexpr double kMinFractionInside = 0.25;
  acceptance_inside_support = acceptance / std::max(kMinFractionInside, 1 - out_of_support);
}

Window::Window(std::size_t dimension, std::size_t blocks, std::size_t steps_per_record)
    : DrawSet{.positions = {dimension}}, block_count(blocks), stride(steps_per_record), gradients{dimension} {}

void Window::append_frame(const Window& source, std::size_t frame) {
  positions.append_frame(source.positions[frame]);
  if (source.has_gradients()) gradients.append_frame(source.gradients[frame]);
  log_densities.push_back(source.log_densities[frame]);
  divergence_counts.push_back(source.divergence_counts[frame]);
}

WindowStatistics compute_window_statistics(const Window& window) {
  const std::size_t d = window.positions.dimension;
  WindowStatistics result{.log_density_moments = compute_robust_moments(window.log_densities)};
  double max_time = 1;
  for (std::size_t i = 0; i < d; ++i) {
    core::check_cancellation();
    simd::LaneVector series = window.positions.copy_column(i);
    const RobustMoments& moments = result.coordinate_moments.emplace_back(compute_robust_moments(series));
    const double time = estimate_bulk_and_tail_time(std::move(series), moments, window.block_count);
    if (time > max_time) {
      max_time = time;
      result.slowest_coordinate = i;
    }
  }
  const double point_count = window.positions.get_point_count();
  max_time = correct_selection_bias(max_time, d, point_count);
  result.autocorrelation_time = max_time * static_cast<double>(window.stride);
  // The chains are independent, so each gives at least one effective draw.
  result.effective_draw_count =
      std::max(point_count / max_time, static_cast<double>(window.block_count * simd::kLanes));
  return result;
}

bool do_windows_agree(const WindowStatistics& earlier, const WindowStatistics& later) {
  // A metric that is wrong by this many standard deviations, or by this relative amount, costs almost no efficiency.
  constexpr double kNegligibleDifference = 0.15;
  constexpr double kFlatLogDensityDeviation = 1e-3;
  if (earlier.is_empty()) return false;
  const std::size_t d = later.coordinate_moments.size();
  const double standard_error = std::sqrt(1 / earlier.effective_draw_count + 1 / later.effective_draw_count);
  // The largest of d + 1 normal errors seldom exceeds this many standard errors.
  const double max_score = std::sqrt(3 + 2 * std::log(static_cast<double>(d + 1)));
  const double tolerance = kNegligibleDifference + standard_error * max_score;
  const auto do_moments_agree = [tolerance](const RobustMoments& a, const RobustMoments& b) {
    return std::abs(a.mean - b.mean) < tolerance * b.standard_deviation &&
           std::abs(std::log(a.standard_deviation / b.standard_deviation)) < tolerance;
  };
  const RobustMoments& before = earlier.log_density_moments;
  const RobustMoments& after = later.log_density_moments;
  const bool is_flat = before.standard_deviation + after.standard_deviation < kFlatLogDensityDeviation;
  return std::ranges::equal(earlier.coordinate_moments, later.coordinate_moments, do_moments_agree) &&
         (is_flat || do_moments_agree(before, after));
}

void Window::visit_fields(serialisation::Archive& archive) {
  archive.field("positions", positions);
  archive.field("log_densities", log_densities);
  archive.field("block_count", block_count);
  archive.field("stride", stride);
  archive.field("gradients", gradients);
  archive.field("divergence_counts", divergence_counts);
  archive.field("statistics", statistics);
  archive.field("large_energy_error_count", large_energy_error_count);
  archive.require(block_count > 0 && stride > 0);
}

void WindowStatistics::visit_fields(serialisation::Archive& archive) {
  archive.field("coordinate_moments", coordinate_moments);
  archive.field("log_density_moments", log_density_moments);
  archive.field("autocorrelation_time", autocorrelation_time);
  archive.field("slowest_coordinate", slowest_coordinate);
  archive.field("effective_draw_count", effective_draw_count);
}

void Performance::visit_fields(serialisation::Archive& archive) {
  archive.field("autocorrelation_time", autocorrelation_time);
  archive.field("work_per_step", work_per_step);
}

}  // namespace lockstep::mcmc
