// Gamma and Dirichlet kernels in Loader's (2000) saddle-point form.
//
// The textbook forms subtract terms of order shape * log(shape), and so have no correct digit at a shape of 1e16. Here
// those terms are one deviance, which is non-negative and is computed from the difference between mean and shape.
#pragma once

#include <lockstep/real.hpp>
#include <span>
#include <vector>

namespace lockstep::math {

/// Up to this shape or count the textbook forms are used, which are cheaper. Their error is at most about
/// 1e3 * log(1e300) * 2^-53 = 1e-10.
inline constexpr double kMaxModerateShape = 1e3;

inline bool is_large_count(Real n) { return n.is_known() && n.value() > kMaxModerateShape; }
/// log(n), and 0 for a count of 0, which the kernels below omit.
inline Real log_nonzero_count(Real n) { return log(max(n, 1)); }

/// n log(n / mean) + mean - n, where `excess` is mean - n. The caller computes `excess` without cancellation, and
/// `log_mean` without underflow. The derivative by the mean goes to `log_mean`.
Real deviance(Real n, Real excess, Real log_mean);
/// log(mean / n) for the same operands, to a small relative error.
Real log_mean_ratio(Real n, Real excess, Real log_mean);

/// log(mean^shape exp(-mean) / Gamma(shape))
Real log_gamma_kernel(Real shape, Real mean, Real log_mean);

struct DirichletComponent {
  Real shape;
  Real probability;
  Real log_probability;
};

/// For each component, the total shape times its probability, less its shape.
std::vector<Real> compute_dirichlet_excesses(std::span<const DirichletComponent> components);

/// log(prod(probability^shape) / B(shapes)), for probabilities that sum to 1. B omits a shape that is a known 0.
Real log_dirichlet_kernel(std::span<const DirichletComponent> components);

/// For the table of the two rows: log(prod Gamma(row sums) prod Gamma(column sums) / (prod Gamma(cells) Gamma(total))).
/// The products omit what is a known 0. The beta-binomial, hypergeometric and related masses are of this form.
Real log_table_kernel(std::span<const Real> first_row, std::span<const Real> second_row);

}  // namespace lockstep::math
