// The mode, intervals and limits of a marginal distribution, with their Monte Carlo errors.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

/// The effective sample sizes of the 5%, 50% and 95% quantiles.
struct QuantileEss {
  double lower = 0;
  double median = 0;
  double upper = 0;

  /// The ESS of the quantile at `probability`, by linear interpolation.
  double interpolate(double probability) const;
};

/// The runs of equal values in `sorted`, unless there are more than kMaxDiscreteValueCount.
std::optional<std::vector<std::span<const double>>> group_discrete_values(std::span<const double> sorted);

/// Sets `summary.intervals` and `summary.mcse_median`. `sorted` holds the draws, or evenly spaced quantiles of them.
void add_intervals(std::span<const double> sorted, const QuantileEss& ess, double level, ElementSummary& summary);

}  // namespace lockstep::diagnostics
