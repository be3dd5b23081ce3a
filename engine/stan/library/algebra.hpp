// Matrix algebra on traced numbers. Small problems are unrolled and run in lanes; the rest are single nodes on Eigen.
#pragma once

#include <vector>

#include "stan/run/value.hpp"

namespace lockstep::stan {

/// Throws Error unless the sizes conform.
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix operator*(Real scale, const Matrix& a);
/// (A + A') / 2
Matrix symmetrise(const Matrix& a);
/// A A'
Matrix multiply_by_own_transpose(const Matrix& a);

/// X with A X = B, by elimination with partial pivoting.
Matrix solve(const Matrix& a, const Matrix& b);

struct Determinant {
  Real sign;
  Real log_abs;
};
Determinant determinant(const Matrix& a);

/// Its diagonal is positive only if `a` is positive definite.
Matrix compute_cholesky_factor(const Matrix& a);
/// X with L X = B, and with L L' X = B.
Matrix solve_lower(const Matrix& lower, const Matrix& b);
Matrix solve_by_factor(const Matrix& lower, const Matrix& b);

/// The operations that are one node of the graph.
namespace dense {

Matrix solve(const Matrix& a, const Matrix& b);
Determinant determinant(const Matrix& a);
Matrix exponential(const Matrix& a);
/// The eigenvectors, and a column of the eigenvalues in ascending order.
std::vector<Matrix> compute_symmetric_eigensystem(const Matrix& a);
/// U, a column of the singular values in descending order, and V.
std::vector<Matrix> compute_thin_svd(const Matrix& a);

}  // namespace dense
}  // namespace lockstep::stan
