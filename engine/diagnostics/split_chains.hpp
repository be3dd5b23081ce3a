// R-hat and the effective sample size of a series whose chains are split in halves.
#pragma once

#include <cstddef>
#include <vector>

#include "diagnostics/lags.hpp"

namespace lockstep::diagnostics {

/// Halves 2c and 2c + 1 are those of chain c.
struct HalfChainMoments {
  /// The number of draws in each half.
  std::size_t length = 0;
  std::vector<double> means;
  /// The squared deviations of each half from its own mean, summed.
  std::vector<double> sums_of_squares;

  /// The mean of the halves' variances.
  double compute_within_variance() const;
  /// The variance of the halves' means.
  double compute_between_variance() const;
  /// The estimate of the marginal variance that combines both.
  double compute_pooled_variance() const;
  double compute_r_hat() const;
};

class SplitChains {
 public:
  SplitChains(std::size_t chain_count, std::size_t half_length);

  /// Sets draw t of each half to `get_value(half, t)`.
  template <class GetValue>
  const HalfChainMoments& assign(GetValue get_value) {
    for (std::size_t half = 0; half < series_.count; ++half) {
      double* values = series_[half];
      const std::size_t length = series_.length;
#pragma omp simd
      for (std::size_t t = 0; t < length; ++t) values[t] = get_value(half, t);
    }
    centre_series(series_, moments_.means.data(), moments_.sums_of_squares.data());
    return moments_;
  }

  /// By Geyer's initial monotone sequence. The ESS of a constant series is its number of draws.
  double compute_ess() const;

 private:
  PaddedSeries series_;
  HalfChainMoments moments_;
};

}  // namespace lockstep::diagnostics
