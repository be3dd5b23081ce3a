// Normal approximations to a density around a point.
#pragma once

#include <cstddef>
#include <vector>

#include "optimise/lbfgs.hpp"
#include "optimise/metric.hpp"
#include "target/target.hpp"

namespace lockstep::optimise {

struct NormalApproximation {
  std::vector<double> centre;
  double log_density = 0;
  Metric metric;
  /// Whether the centre is a local maximum, on the scale of the metric.
  bool is_local_maximum = false;

  /// Subtracted from the log mass where the density falls faster than the normal, or its scale cannot be resolved.
  double log_mass_penalty = 0;

  /// Up to a constant that depends on the dimension alone.
  double get_log_mass() const { return log_density + metric.log_det_factor - log_mass_penalty; }
};

/// A robust Laplace approximation. The Hessian gives the principal axes, but their lengths are measured on the density,
/// so that kinks, boundaries and saddles get usable scales. It costs O(d) gradients, or O(d²) densities without them.
NormalApproximation fit_dense_laplace(target::Evaluator& evaluator, const Iterate& point, bool has_gradient);

/// A diagonal approximation. It costs 64 evaluations if there is a gradient, and otherwise O(d) densities.
NormalApproximation fit_diagonal_laplace(target::Evaluator& evaluator, const Iterate& point, bool has_gradient);

}  // namespace lockstep::optimise
