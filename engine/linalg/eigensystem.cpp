// The one instantiation of Eigen's symmetric eigensolver.
#include "linalg/eigensystem.hpp"

#include <Eigen/Eigenvalues>

namespace lockstep::linalg {

Eigensystem decompose_symmetric(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace lockstep::linalg
