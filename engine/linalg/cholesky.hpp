// The Cholesky factorisation of a dense matrix of doubles, and the solves that use it.
#pragma once

#include <Eigen/Core>

namespace lockstep::linalg {

/// A = L Lᵀ for a symmetric A, of which only the lower triangle is read.
class Cholesky {
 public:
  explicit Cholesky(Eigen::MatrixXd matrix);

  /// False if a pivot was zero or negative. The other members then return unspecified numbers.
  bool is_positive_definite() const { return is_positive_definite_; }
  /// L, with zeros above the diagonal.
  const Eigen::MatrixXd& get_factor() const { return factor_; }
  /// log det L, which is half of log det A.
  double compute_log_det_factor() const;

  /// L⁻¹ `right_side`
  Eigen::MatrixXd solve_lower(Eigen::MatrixXd right_side) const;
  /// L⁻ᵀ `right_side`
  Eigen::MatrixXd solve_lower_transposed(Eigen::MatrixXd right_side) const;
  /// A⁻¹ `right_side`
  Eigen::VectorXd solve(Eigen::VectorXd right_side) const;

 private:
  Eigen::MatrixXd factor_;
  bool is_positive_definite_;
};

}  // namespace lockstep::linalg
