// Runs a sampler and computes the z-scores of its estimates.
#include "harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {
namespace {

constexpr double kFalseAlarmProbability = 1e-6;

/// Returns the two-sided critical value of a Student-t with 255 degrees of freedom at `probability`.
double get_critical_value(double probability) {
  double z = 0;
  while (std::erfc(z / std::numbers::sqrt2) > probability) z += 0.01;
  return z + (z * z * z + z) / (4 * 255);
}

struct MeanAndError {
  double mean;
  double error;
};

MeanAndError estimate_mean_over_chains(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1) / count)};
}

}  // namespace

Statistic make_mean_statistic(std::size_t coordinate, double expectation) {
  return {fmt::format("x[{}]", coordinate), [=](const simd::LaneVector& x) { return x[coordinate]; }, expectation};
}

Statistic make_square_statistic(std::size_t coordinate, double expectation) {
  return {fmt::format("x[{}]^2", coordinate), [=](const simd::LaneVector& x) { return x[coordinate] * x[coordinate]; },
          expectation};
}

Statistic make_cdf_statistic(std::size_t coordinate, double threshold, double expectation) {
  const auto is_below = [=](double value) { return value < threshold ? 1.0 : 0.0; };
  return {fmt::format("x[{}] < {}", coordinate, threshold),
          [=](const simd::LaneVector& x) { return simd::map(is_below, x[coordinate]); }, expectation};
}

Sampler run_warmup(const target::Target& target, const WarmupRequest& request) {
  static Communicator single_process;
  Warmup warmup(target, request, single_process);
  while (!warmup.is_done()) warmup.advance();
  return std::move(warmup).finish();
}

Measurement measure_statistics(const target::Target& target, const WarmupRequest& request,
                               const std::vector<Statistic>& statistics) {
  Sampler sampler = run_warmup(target, request);
  const std::size_t block_count = get_block_count(request.chain_count);
  // The sums of the deviations from the expectations, and of their squares, as [block][statistic].
  std::vector<simd::LaneVector> sums(block_count, simd::LaneVector(statistics.size()));
  std::vector<simd::LaneVector> squares = sums;
  Measurement result{.report = sampler.get_report()};
  for (std::size_t draw_count = 0; result.effective_draw_count < request.target_ess;) {
    const auto added_draw_count = static_cast<std::size_t>(100 + (request.target_ess - result.effective_draw_count) /
                                                                     static_cast<double>(request.chain_count));
    for (std::size_t b = 0; b < block_count; ++b) {
      sampler.advance(b, added_draw_count, [&](const Block& block) {
        for (std::size_t s = 0; s < statistics.size(); ++s) {
          const simd::Lanes deviation = statistics[s].evaluate(block.position) - statistics[s].expectation;
          simd::add_scaled(&sums[b][s], simd::broadcast(1), &deviation, &sums[b][s], 1);
          simd::add_scaled(&squares[b][s], deviation, &deviation, &squares[b][s], 1);
        }
      });
    }
    draw_count += added_draw_count;

    result.z_scores.clear();
    result.effective_draw_count = INFINITY;
    std::vector<double> pooled(request.chain_count);
    for (std::size_t s = 0; s < statistics.size(); ++s) {
      std::vector<double> means(request.chain_count);
      double variance = 0;
      for (std::size_t c = 0; c < request.chain_count; ++c) {
        means[c] = sums[c / simd::kLanes][s][c % simd::kLanes] / static_cast<double>(draw_count);
        variance +=
            squares[c / simd::kLanes][s][c % simd::kLanes] / static_cast<double>(draw_count * request.chain_count);
      }
      const MeanAndError estimate = estimate_mean_over_chains(means);
      result.z_scores.push_back(estimate.mean / estimate.error);
      result.effective_draw_count = std::min(result.effective_draw_count, variance / (estimate.error * estimate.error));
      for (std::size_t c = 0; c < request.chain_count; ++c) pooled[c] += means[c] / estimate.error;
    }
    result.pooled_z_score = estimate_mean_over_chains(pooled).mean / estimate_mean_over_chains(pooled).error;
  }
  for (std::size_t b = 0; b < block_count; ++b) result.transitions += sampler.get_block(b).total_statistics;
  return result;
}

testing::AssertionResult is_unbiased(const Measurement& measurement, const std::vector<Statistic>& statistics) {
  const double threshold = get_critical_value(kFalseAlarmProbability / static_cast<double>(statistics.size() + 1));
  std::string failures;
  for (std::size_t s = 0; s <= statistics.size(); ++s) {
    const bool is_pooled = s == statistics.size();
    const double error = is_pooled ? measurement.pooled_z_score : measurement.z_scores[s];
    if (std::abs(error) < threshold) continue;
    failures +=
        fmt::format("{} is off by {:.1f} standard errors. ", is_pooled ? "The sum of all" : statistics[s].name, error);
  }
  if (failures.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << failures << measurement.report.reason;
}

}  // namespace lockstep::mcmc
