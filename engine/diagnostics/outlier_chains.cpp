// Tests for one chain that differs from the others, which R-hat misses when there are many chains.
#include "diagnostics/outlier_chains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/median.hpp"
#include "diagnostics/normal_scores.hpp"

namespace lockstep::diagnostics {
namespace {

using Symptom = OutlierChain::Symptom;

/// The probability that a converged run fails a test, over all chains and elements together.
constexpr double kFalseAlarmProbability = 1e-4;
/// The statistical tests (variance, location, scale, rejection run, acceptance) share that probability equally.
constexpr double kTestKindCount = 5;

/// The chain whose mean is more than `z_threshold` standard errors from the overall mean. The standard error is the
/// larger of the scatter of the chains' means and the scatter that `ess` implies.
std::optional<std::size_t> find_outlying_mean(const HalfChainMoments& halves, double ess, double z_threshold) {
  const std::size_t chain_count = halves.means.size() / 2;
  const double overall_mean =
      std::accumulate(halves.means.begin(), halves.means.end(), 0.0) / static_cast<double>(2 * chain_count);
  std::size_t furthest_chain = 0;
  double max_square = 0;
  double observed_variance = 0;
  for (std::size_t chain = 0; chain < chain_count; ++chain) {
    const double square = std::pow((halves.means[2 * chain] + halves.means[2 * chain + 1]) / 2 - overall_mean, 2);
    observed_variance += square / static_cast<double>(chain_count - 1);
    if (square > max_square) max_square = square, furthest_chain = chain;
  }
  const double variance =
      std::max(observed_variance, halves.compute_pooled_variance() * static_cast<double>(chain_count) / ess);
  return max_square > z_threshold * z_threshold * variance ? std::optional(furthest_chain) : std::nullopt;
}

/// The chain with a half of very low variance. With k degrees of freedom, a sample variance is below r times the true
/// variance with probability at most (r e^(1 - r))^(k/2). Here k is half the ESS of a half chain.
std::optional<std::size_t> find_low_variance_chain(const HalfChainMoments& halves, double ess,
                                                   std::size_t element_count) {
  // A converged chain can reach a larger ratio by staying in one tail, which the bound does not model.
  constexpr double kMaxVarianceRatio = 0.1;
  const auto& squares = halves.sums_of_squares;
  const auto smallest = std::ranges::min_element(squares);
  const double ratio = *smallest / core::compute_median(squares);
  const auto half_count = static_cast<double>(squares.size());
  const double degrees_of_freedom = std::min(ess / half_count, static_cast<double>(halves.length - 1)) / 2;
  const double log_probability = degrees_of_freedom / 2 * (std::log(ratio) + 1 - ratio);
  const double log_threshold =
      std::log(kFalseAlarmProbability / kTestKindCount / half_count / static_cast<double>(element_count));
  if (ratio < kMaxVarianceRatio && log_probability < log_threshold) return (smallest - squares.begin()) / 2;
  return std::nullopt;
}

}  // namespace

double compute_z_threshold(std::size_t test_count) {
  // The means of chains have heavier tails than a normal distribution, and their standard error is an estimate.
  constexpr double kSafetyFactor = 1.25;
  return -kSafetyFactor *
         compute_normal_quantile(kFalseAlarmProbability / kTestKindCount / 2 / static_cast<double>(test_count));
}

std::optional<OutlierChain> find_outlier_chain(const HalfChainMoments& scores, const HalfChainMoments& folded_scores,
                                               double ess, bool is_discrete, std::size_t element_count) {
  const std::size_t chain_count = scores.means.size() / 2;
  if (chain_count < 2) return std::nullopt;
  if (const auto chain = find_low_variance_chain(scores, ess, element_count); chain && !is_discrete) {
    return OutlierChain{*chain, Symptom::kLowVariance};
  }
  const double z_threshold = compute_z_threshold(chain_count * element_count);
  if (const auto chain = find_outlying_mean(scores, ess, z_threshold)) return OutlierChain{*chain, Symptom::kLocation};
  if (const auto chain = find_outlying_mean(folded_scores, ess, z_threshold)) {
    return OutlierChain{*chain, Symptom::kScale};
  }
  return std::nullopt;
}

std::optional<OutlierChain> find_outlier_chain(std::span<const ChainStatistics> activity) {
  // Acceptance depends on a chain's position, so neither statistic follows its textbook distribution. A chain is an
  // outlier only if it is significant under that distribution, and also exceeds these effect sizes.
  constexpr double kMinRejectionRunRatio = 5;
  constexpr double kMinRejectionRunFraction = 0.25;
  constexpr double kMinAcceptanceRatio = 2;
  // The standard deviation of a normal distribution over its median absolute deviation.
  constexpr double kSdPerMad = 1.4826;

  if (activity.size() < 2) return std::nullopt;
  std::vector<double> rates;
  std::vector<double> run_lengths;
  for (const ChainStatistics& chain : activity) {
    rates.push_back(chain.acceptance_rate);
    run_lengths.push_back(static_cast<double>(chain.longest_rejection_run));
  }
  const double median_rate = core::compute_median(rates);
  const double median_run_length = core::compute_median(run_lengths);
  for (double& rate : rates) rate = std::abs(rate - median_rate);
  const double observed_sd = kSdPerMad * core::compute_median(rates);
  const double z_threshold = compute_z_threshold(activity.size());

  for (std::size_t chain = 0; chain < activity.size(); ++chain) {
    const auto step_count = static_cast<double>(activity[chain].step_count);
    const double significant_run_length =
        std::log(step_count * static_cast<double>(activity.size()) * kTestKindCount / kFalseAlarmProbability) /
        median_rate;
    if (run_lengths[chain] > std::max({significant_run_length, kMinRejectionRunRatio * median_run_length,
                                       kMinRejectionRunFraction * step_count})) {
      return OutlierChain{chain, Symptom::kRejectionRun, run_lengths[chain], step_count};
    }
    const double rate = activity[chain].acceptance_rate;
    const double sd = std::max(observed_sd, std::sqrt(median_rate * (1 - median_rate) / step_count));
    if (std::abs(rate - median_rate) > z_threshold * sd &&
        (rate < median_rate / kMinAcceptanceRatio || rate > kMinAcceptanceRatio * median_rate)) {
      return OutlierChain{chain, Symptom::kAcceptance, rate, median_rate};
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::diagnostics
