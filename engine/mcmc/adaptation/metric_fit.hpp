// Estimation of the metric from weighted draws and gradients.
#pragma once

#include "mcmc/adaptation/sample_matrix.hpp"
#include "optimise/metric.hpp"

namespace lockstep::mcmc {

/// Returns the covariance of `draws`, shrunk towards `previous` according to `effective_draw_count`. It returns
/// `previous` if the estimate is not finite and positive.
optimise::Metric fit_metric_to_draws(const CentredSample& draws, double effective_draw_count,
                                     const optimise::Metric& previous);

struct FisherFitInputs {
  /// The number of draws that are different points.
  double distinct_draw_count = 0;
  /// The counted work of one gradient, with which the work of applying the metric is compared.
  double gradient_work = 0;
  /// The counted work that the fit itself may take.
  double work_budget = 0;
};

/// Returns the metric that minimises the Fisher divergence to a normal, as in nutpie: the geometric mean of the draws'
/// covariance and the inverse of the gradients' covariance. For a normal target it is exact for any points that span
/// the space, so also before the chains are stationary. It is dense, low-rank or diagonal, whichever makes a
/// trajectory cheapest. It returns `previous` if there are too few draws, or the estimate is not finite and positive.
optimise::Metric fit_metric_to_gradients(CentredSample draws, CentredSample gradients, const FisherFitInputs& inputs,
                                         const optimise::Metric& previous);

/// Estimates the largest standard deviation of `draws` in any direction, in units of `metric`.
double estimate_longest_axis(const CentredSample& draws, const optimise::Metric& metric);

}  // namespace lockstep::mcmc
