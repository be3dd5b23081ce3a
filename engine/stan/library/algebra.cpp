// Chooses between unrolling and a single node, and does the unrolling.
#include "stan/library/algebra.hpp"

#include <fmt/core.h>

#include <lockstep/error.hpp>

#include "graph/graph.hpp"
#include "math/linear_algebra.hpp"

namespace lockstep::stan {
namespace {

/// Pivoting by selects takes a number of operations cubic in the dimension, so larger systems are one node.
constexpr std::size_t kMaxUnrolledDimension = 4;

void check_conformable(bool is_conformable, const Matrix& a, const Matrix& b, std::string_view operation) {
  if (is_conformable) return;
  throw Error(fmt::format("the sizes {} by {} and {} by {} do not conform in {}", a.rows(), a.cols(), b.rows(),
                          b.cols(), operation));
}

/// Makes `a` upper triangular, and does the same to the rows of `b`. Returns the sign of the permutation.
Real eliminate(Matrix& a, Matrix& b) {
  Real sign = 1;
  for (std::size_t k = 0; k < a.rows(); ++k) {
    for (std::size_t i = k + 1; i < a.rows(); ++i) {
      const Real is_larger_pivot = abs(a(i, k)) > abs(a(k, k));
      const auto swap_rows = [&](Matrix& m, std::size_t first) {
        for (std::size_t j = first; j < m.cols(); ++j) {
          const Real upper = m(k, j);
          m.at(k, j) = select(is_larger_pivot, m(i, j), upper);
          m.at(i, j) = select(is_larger_pivot, upper, m(i, j));
        }
      };
      swap_rows(a, k);
      swap_rows(b, 0);
      sign = select(is_larger_pivot, -sign, sign);
    }
    for (std::size_t i = k + 1; i < a.rows(); ++i) {
      const Real factor = select(abs(a(k, k)) <= 0, 0, a(i, k) / a(k, k));
      for (std::size_t j = k + 1; j < a.cols(); ++j) a.at(i, j) -= graph::multiply_sparse(factor, a(k, j));
      for (std::size_t j = 0; j < b.cols(); ++j) b.at(i, j) -= graph::multiply_sparse(factor, b(k, j));
    }
  }
  return sign;
}

}  // namespace

Matrix operator*(const Matrix& a, const Matrix& b) {
  check_conformable(a.cols() == b.rows(), a, b, "a product");
  Dims{a.rows(), b.cols()}.element_count();  // Refuses a size past the limit.
  return {a.rows(), b.cols(), math::multiply_matrices(a.elements(), a.rows(), b.elements(), b.cols())};
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  check_conformable(a.rows() == b.rows() && a.cols() == b.cols(), a, b, "a sum");
  return Matrix::generate(a.rows(), a.cols(), [&](std::size_t i, std::size_t j) { return a(i, j) + b(i, j); });
}

Matrix operator-(const Matrix& a, const Matrix& b) { return a + Real(-1) * b; }

Matrix operator*(Real scale, const Matrix& a) {
  return Matrix::generate(a.rows(), a.cols(),
                          [&](std::size_t i, std::size_t j) { return graph::multiply_sparse(scale, a(i, j)); });
}

Matrix symmetrise(const Matrix& a) {
  return Matrix::generate(a.rows(), a.cols(), [&](std::size_t i, std::size_t j) {
    return i == j ? a(i, i) : 0.5 * (a(std::max(i, j), std::min(i, j)) + a(std::min(i, j), std::max(i, j)));
  });
}

Matrix multiply_by_own_transpose(const Matrix& a) {
  if (Dims{a.rows(), a.rows()}.element_count() == 0 || a.cols() == 0) return {a.rows(), a.rows()};
  return {a.rows(), a.rows(), math::multiply_by_own_transpose(a.elements(), a.rows())};
}

Matrix solve(const Matrix& a, const Matrix& b) {
  check_conformable(a.cols() == b.rows(), a, b, "a division");
  const std::size_t n = a.rows();
  if (n > kMaxUnrolledDimension) {
    const bool inverts_once = graph::all_known(a.elements()) && !graph::all_known(b.elements());
    return inverts_once ? dense::solve(a, Matrix::identity(n)) * b : dense::solve(a, b);
  }
  Matrix upper = a.copy();
  Matrix x = b.copy();
  eliminate(upper, x);
  for (std::size_t i = n; i-- > 0;) {
    for (std::size_t j = 0; j < x.cols(); ++j) {
      for (std::size_t k = i + 1; k < n; ++k) x.at(i, j) -= upper(i, k) * x(k, j);
      x.at(i, j) /= upper(i, i);
    }
  }
  return x;
}

Determinant determinant(const Matrix& a) {
  if (a.rows() > kMaxUnrolledDimension) return dense::determinant(a);
  Matrix upper = a.copy();
  Matrix empty_right_side(a.rows(), 0);
  Determinant result{eliminate(upper, empty_right_side), 0};
  for (std::size_t i = 0; i < a.rows(); ++i) {
    result.sign = select(upper(i, i) < 0, -result.sign, result.sign);
    result.log_abs += log(abs(upper(i, i)));
  }
  return result;
}

Matrix compute_cholesky_factor(const Matrix& a) {
  if (a.rows() == 0) return a;
  return {a.rows(), a.rows(), math::cholesky(a.elements(), a.rows())};
}

Matrix solve_lower(const Matrix& lower, const Matrix& b) {
  check_conformable(lower.cols() == b.rows(), lower, b, "a division");
  if (b.elements().empty()) return b;
  return {b.rows(), b.cols(), math::solve_lower(lower.elements(), lower.rows(), b.elements())};
}

Matrix solve_by_factor(const Matrix& lower, const Matrix& b) {
  Matrix intermediate = solve_lower(lower, b);
  if (b.elements().empty()) return intermediate;
  return {b.rows(), b.cols(), math::solve_lower_transposed(lower.elements(), lower.rows(), intermediate.elements())};
}

}  // namespace lockstep::stan
