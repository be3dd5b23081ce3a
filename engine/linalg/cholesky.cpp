// The one instantiation of Eigen's Cholesky factorisation and triangular solvers.
#include "linalg/cholesky.hpp"

#include <Eigen/Cholesky>
#include <utility>

namespace lockstep::linalg {

Cholesky::Cholesky(Eigen::MatrixXd matrix)
    : factor_(std::move(matrix)),
      is_positive_definite_(Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(factor_).info() == Eigen::Success) {
  factor_.triangularView<Eigen::StrictlyUpper>().setZero();
}

double Cholesky::compute_log_det_factor() const { return factor_.diagonal().array().log().sum(); }

Eigen::MatrixXd Cholesky::solve_lower(Eigen::MatrixXd right_side) const {
  factor_.triangularView<Eigen::Lower>().solveInPlace(right_side);
  return right_side;
}

Eigen::MatrixXd Cholesky::solve_lower_transposed(Eigen::MatrixXd right_side) const {
  factor_.transpose().triangularView<Eigen::Upper>().solveInPlace(right_side);
  return right_side;
}

Eigen::VectorXd Cholesky::solve(Eigen::VectorXd right_side) const {
  factor_.triangularView<Eigen::Lower>().solveInPlace(right_side);
  factor_.transpose().triangularView<Eigen::Upper>().solveInPlace(right_side);
  return right_side;
}

}  // namespace lockstep::linalg
