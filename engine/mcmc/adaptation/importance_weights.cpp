// Divergence, tail index and holding times from importance weights.
#include "mcmc/adaptation/importance_weights.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "mcmc/adaptation/sample_matrix.hpp"
#include "simd/arithmetic.hpp"
#include "simd/math.hpp"

namespace lockstep::mcmc {
namespace {

/// Hill's estimator on the largest √n of the decreasing `log_weights`. Under π their index is k / (1 − k).
double estimate_pareto_k(const std::vector<double>& log_weights) {
  const auto tail_count = static_cast<std::size_t>(std::sqrt(static_cast<double>(log_weights.size())));
  double index = 0;
  for (std::size_t i = 0; i < tail_count; ++i)
    index += (log_weights[i] - log_weights[tail_count]) / static_cast<double>(tail_count);
  return index / (1 + index);
}

/// A point of weight w accepts with probability E min(1/w, 1/w') / E 1/w', where w' is the weight of a draw of π. Its
/// holding time h is the inverse of that, and gives the autocorrelation time 2 h − 1. The result is the root mean
/// square of these, which emphasises the tails. `log_weights` must be decreasing.
double predict_autocorrelation_time(std::vector<double> log_weights) {
  // These bounds keep a single extreme draw from deciding the result.
  constexpr double kMinLogInverseWeight = -30;
  constexpr double kMaxLogInverseWeight = 5;
  constexpr double kMaxHoldingTime = 30;
  const std::size_t count = log_weights.size();
  const double median = log_weights[count / 2];
  std::vector<double>& inverse_weights = log_weights;
  double total = 0;
  for (double& value : inverse_weights) {
    value = std::exp(std::clamp(median - value, kMinLogInverseWeight, kMaxLogInverseWeight));
    total += value;
  }
  double partial_sum = 0;
  double sum_of_squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double holding_time = total / (partial_sum + static_cast<double>(count - i) * inverse_weights[i]);
    sum_of_squares += std::pow(2 * std::min(holding_time, kMaxHoldingTime) - 1, 2);
    partial_sum += inverse_weights[i];
  }
  return std::sqrt(sum_of_squares / static_cast<double>(count));
}

}  // namespace

double compute_renyi_divergence(simd::LaneVector log_weights) {
  constexpr double kOrderMinusOne = 0.7;
  // Smaller terms do not change the sum.
  constexpr double kMinLogTerm = -100;
  simd::Lanes lane_maxima = log_weights.front();
  for (const simd::Lanes& w : log_weights) lane_maxima = simd::max(lane_maxima, w);
  const double maximum = *std::max_element(lane_maxima.begin(), lane_maxima.end());
  for (simd::Lanes& w : log_weights) w = simd::max(kOrderMinusOne * (w - maximum), kMinLogTerm);
  simd::exp(log_weights.data(), log_weights.data(), log_weights.size());
  simd::Lanes total{};
  for (const simd::Lanes& w : log_weights) total += w;
  return maximum + std::log(simd::sum(total) / static_cast<double>(log_weights.size() * simd::kLanes)) / kOrderMinusOne;
}

double estimate_log_weight_variance(const simd::LaneVector& log_weights) {
  return std::pow(compute_robust_moments(log_weights).standard_deviation, 2);
}

ImportanceDiagnostics compute_importance_diagnostics(const simd::LaneVector& log_weights) {
  std::vector<double> sorted = flatten_lanes(log_weights);
  std::sort(sorted.begin(), sorted.end(), std::greater<>());
  return {.log_weight_variance = estimate_log_weight_variance(log_weights),
          .pareto_k = estimate_pareto_k(sorted),
          .autocorrelation_time = predict_autocorrelation_time(sorted)};
}

}  // namespace lockstep::mcmc
