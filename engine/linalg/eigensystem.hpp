// The eigendecomposition of a dense symmetric matrix of doubles.
#pragma once

#include <Eigen/Core>

namespace lockstep::linalg {

struct Eigensystem {
  /// In increasing order.
  Eigen::VectorXd values;
  /// Orthonormal columns, in the order of `values`.
  Eigen::MatrixXd vectors;
};

/// Reads only the lower triangle of `matrix`.
Eigensystem decompose_symmetric(const Eigen::MatrixXd& matrix);

}  // namespace lockstep::linalg
