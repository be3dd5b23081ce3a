// Sums of lagged products over many series: the inner loops of an effective sample size.
#pragma once

#include <cstddef>
#include <vector>

namespace lockstep::diagnostics {

/// The number of lags that `sum_lags` computes, each in a vector register of its own.
inline constexpr std::size_t kLagsPerPass = 8;

/// `count` series of `length` values, each followed by at least kPadding zeros.
struct PaddedSeries {
  /// The lags of one pass, and the lanes of the widest vector.
  static constexpr std::size_t kPadding = kLagsPerPass + 8;
  std::size_t count = 0;
  std::size_t length = 0;
  std::size_t stride = 0;
  std::vector<double> values;

  double* operator[](std::size_t series) { return values.data() + series * stride; }
  const double* operator[](std::size_t series) const { return values.data() + series * stride; }
};

/// Subtracts its mean from each series, and stores one mean and one sum of squared deviations for each series.
void centre_series(PaddedSeries& series, double* means, double* sums_of_squares);

/// `sums[k]` = Σ x[t] x[t + first_lag + k] over all series, for k < kLagsPerPass.
void sum_lags(const PaddedSeries& series, std::size_t first_lag, double* sums);

/// The sums of `sum_lags` for every lag below `series.length`, by Fourier transform.
std::vector<double> sum_all_lags(const PaddedSeries& series);

}  // namespace lockstep::diagnostics
