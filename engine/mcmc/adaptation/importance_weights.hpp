// The quality of an independence proposal q, measured by the weights π / q at draws of the target π.
#pragma once

#include "simd/lanes.hpp"

namespace lockstep::mcmc {

/// Returns the Rényi divergence of order 1.7 of π from q, plus the log of π's normalising constant. A chain stays at a
/// point for a time proportional to its weight, so this penalises light tails, which a likelihood would not.
double compute_renyi_divergence(simd::LaneVector log_weights);

/// The increase in the log autocorrelation time per unit of that divergence.
inline constexpr double kLogTimePerDivergence = 4;

struct ImportanceDiagnostics {
  /// Near 0 every proposal is accepted, and above 4 few are.
  double log_weight_variance = 0;
  /// The tail index of the weights of proposals. From 0.5 their variance is infinite, and chains stick in a tail.
  double pareto_k = 0;
  /// The autocorrelation time that the weights predict for the tails, which a short run tends to underestimate.
  double autocorrelation_time = 1;
};

ImportanceDiagnostics compute_importance_diagnostics(const simd::LaneVector& log_weights);

/// A robust estimate of the variance of `log_weights`.
double estimate_log_weight_variance(const simd::LaneVector& log_weights);

}  // namespace lockstep::mcmc
