// A covariance Σ = A Aᵀ, diagonal, dense or low-rank, in the forms in which it is applied to lanes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simd/lanes.hpp"

namespace lockstep::optimise {

/// Either `dense`, or diag(`diagonal`) + `left` `right`. Matrices are row-major.
struct LinearMap {
  /// The largest inner dimension of `left` `right`.
  static constexpr std::size_t kMaxRank = 128;

  std::size_t dimension = 0;
  std::vector<double> dense;
  bool is_lower_triangular = false;
  std::vector<double> diagonal;
  std::vector<double> left;
  std::vector<double> right;

  std::size_t get_rank() const { return left.empty() ? 0 : left.size() / dimension; }
  /// `in` and `out` do not overlap.
  void apply(const simd::Lanes* in, simd::Lanes* out) const;
  /// The counted work of `apply` for one chain.
  double estimate_work() const;
};

struct Metric {
  /// A, which maps standard normals to normals of covariance Σ; its inverse; and Σ.
  LinearMap covariance_factor;
  LinearMap inverse_factor;
  LinearMap covariance;
  /// The square roots of Σ's diagonal.
  std::vector<double> standard_deviations;
  /// log det A
  double log_det_factor = 0;

  static Metric make_diagonal(std::vector<double> widths);
  /// A matrix that is not positive definite gets the smallest ridge, within a factor of 10, that makes it so.
  static Metric make_dense(std::size_t dimension, std::span<const double> covariance);
  /// Σ = S (I + Uᵀ diag(`variances` − 1) U) S, with S = diag(`scales`) and orthonormal `directions` as the rows of U.
  static Metric make_low_rank(std::span<const double> scales, std::span<const double> directions,
                              std::span<const double> variances);

  std::size_t get_dimension() const { return standard_deviations.size(); }
  /// Returns the metric with every standard deviation multiplied by `factor`.
  Metric make_scaled(double factor) const;
  /// Σ as a dense matrix.
  std::vector<double> compute_covariance_matrix() const;
};

}  // namespace lockstep::optimise
