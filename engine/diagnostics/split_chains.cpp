// R-hat and the effective sample size of a series whose chains are split in halves.
#include "diagnostics/split_chains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/large_vector.hpp"

namespace lockstep::diagnostics {

double HalfChainMoments::compute_within_variance() const {
  return std::accumulate(sums_of_squares.begin(), sums_of_squares.end(), 0.0) /
         static_cast<double>(means.size() * (length - 1));
}

double HalfChainMoments::compute_between_variance() const {
  const auto half_count = static_cast<double>(means.size());
  const double overall_mean = std::accumulate(means.begin(), means.end(), 0.0) / half_count;
  double sum_of_squares = 0;
  for (const double mean : means) sum_of_squares += (mean - overall_mean) * (mean - overall_mean);
  return sum_of_squares / (half_count - 1);
}

double HalfChainMoments::compute_pooled_variance() const {
  return compute_within_variance() * (1 - 1 / static_cast<double>(length)) + compute_between_variance();
}

double HalfChainMoments::compute_r_hat() const {
  return std::sqrt(compute_pooled_variance() / compute_within_variance());
}

SplitChains::SplitChains(std::size_t chain_count, std::size_t half_length)
    : series_{2 * chain_count, half_length, half_length + PaddedSeries::kPadding},
      moments_{half_length, std::vector<double>(2 * chain_count), std::vector<double>(2 * chain_count)} {
  resize_large(series_.values, series_.count * series_.stride);
}

double SplitChains::compute_ess() const {
  const auto draw_count = static_cast<double>(series_.count * series_.length);
  const double within_variance = moments_.compute_within_variance();
  const double pooled_variance = moments_.compute_pooled_variance();
  if (pooled_variance == 0) return draw_count;

  // The sequence usually ends after a few lags, so they are summed on demand. This many direct lags cost half a Fourier
  // transform, which then gives the rest unless the series is too short to repay it.
  constexpr std::size_t kMaxDirectLagCount = 192;
  constexpr std::size_t kMinFourierLength = 4 * kMaxDirectLagCount;
  std::vector<double> lag_sums;
  const auto get_autocorrelation = [&](std::size_t lag) {
    if (lag >= lag_sums.size() && lag >= kMaxDirectLagCount && series_.length > kMinFourierLength) {
      lag_sums = sum_all_lags(series_);
    }
    if (lag >= lag_sums.size()) {
      const std::size_t first_lag = lag / kLagsPerPass * kLagsPerPass;
      lag_sums.resize(first_lag + kLagsPerPass);
      sum_lags(series_, first_lag, &lag_sums[first_lag]);
    }
    return 1 - (within_variance - lag_sums[lag] / draw_count) / pooled_variance;
  };

  // For a reversible chain, the sums of adjacent autocorrelations are positive and decreasing. They are added while
  // they are positive, each capped by the previous one. Of the last pair, the even lag counts half (Vehtari et
  // al., 3.2).
  double even_autocorrelation = 1;
  double pair_sum = 1 + get_autocorrelation(1);
  double monotone_pair_sum = pair_sum;
  double autocorrelation_time = -1;
  for (std::size_t lag = 2; lag + 2 < series_.length && pair_sum > 0; lag += 2) {
    monotone_pair_sum = std::min(monotone_pair_sum, pair_sum);
    autocorrelation_time += 2 * monotone_pair_sum;
    even_autocorrelation = get_autocorrelation(lag);
    pair_sum = even_autocorrelation + get_autocorrelation(lag + 1);
  }
  if (even_autocorrelation > 0 || pair_sum >= 0) autocorrelation_time += even_autocorrelation;
  return draw_count / std::max(autocorrelation_time, 1 / std::log10(draw_count));
}

}  // namespace lockstep::diagnostics
