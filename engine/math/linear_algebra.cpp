// Chooses between unrolling an operation and making it a single node, and does the unrolling.
#include "math/linear_algebra.hpp"

#include <algorithm>

#include "graph/graph.hpp"
#include "math/matrix_routines.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// From this dimension on, a single node is faster than unrolling, including its set-up.
constexpr std::size_t kMinRoutineDimension = 8;
/// The same limits for one right-hand vector, where gathering the inputs of a node costs as much as its arithmetic.
constexpr std::size_t kMinVectorSolveDimension = 17;
constexpr std::size_t kMinVectorProductDimension = 64;

using graph::all_known;

/// Unrolling skips literal zeros.
bool is_sparse(std::span<const Real> elements) {
  return 4 * std::ranges::count_if(elements, [](Real x) { return !graph::is_literal(x, 0); }) < std::ssize(elements);
}

std::vector<Real> copy_transposed(std::span<const Real> matrix, std::size_t row_count) {
  std::vector<Real> result(matrix.size());
  const std::size_t column_count = matrix.size() / row_count;
  for (std::size_t i = 0; i < row_count; ++i) {
    for (std::size_t j = 0; j < column_count; ++j) result[j * row_count + i] = matrix[i * column_count + j];
  }
  return result;
}

/// A dot product that skips structural zeros.
Real dot_sparse(std::span<const Real> a, std::span<const Real> b) {
  const auto is_structural_zero = [](Real x) { return graph::is_literal(x, 0); };
  if (std::ranges::none_of(a, is_structural_zero) && std::ranges::none_of(b, is_structural_zero)) return dot(a, b);
  Real total = 0;
  for (std::size_t k = 0; k < a.size(); ++k) total += graph::multiply_sparse(a[k], b[k]);
  return total;
}

/// The lower triangle, with structural zeros above it.
std::vector<Real> copy_lower_triangle(std::span<const Real> matrix, std::size_t n) {
  std::vector<Real> lower(n * n);
  for (std::size_t i = 0; i < n; ++i) std::copy_n(&matrix[i * n], i + 1, &lower[i * n]);
  return lower;
}

std::vector<Real> solve_triangular(std::span<const Real> lower, std::size_t n, std::span<const Real> b,
                                   bool is_transposed) {
  if (b.empty()) return {};
  const std::size_t column_count = b.size() / n;
  if (n >= kMinVectorSolveDimension && all_known(lower) && !all_known(b)) {
    std::vector<Real> identity(n * n);
    for (std::size_t i = 0; i < n; ++i) identity[i * n + i] = 1;
    return multiply_matrices(solve_triangular(lower, n, identity, is_transposed), n, b, column_count);
  }
  if (n >= (column_count >= kMinRoutineDimension ? kMinRoutineDimension : kMinVectorSolveDimension)) {
    std::vector<Real> inputs = copy_lower_triangle(lower, n);
    inputs.insert(inputs.end(), b.begin(), b.end());
    return graph::call_routine(make_solve_routine(n, column_count, is_transposed), inputs);
  }
  std::vector<Real> x(b.begin(), b.end());
  for (std::size_t column = 0; column < column_count; ++column) {
    for (std::size_t step = 0; step < n; ++step) {
      const std::size_t i = is_transposed ? n - 1 - step : step;
      Real& element = x[i * column_count + column];
      for (std::size_t previous_step = 0; previous_step < step; ++previous_step) {
        const std::size_t k = is_transposed ? n - 1 - previous_step : previous_step;
        element -= graph::multiply_sparse(lower[is_transposed ? k * n + i : i * n + k], x[k * column_count + column]);
      }
      element /= lower[i * n + i];
    }
  }
  return x;
}

}  // namespace

std::vector<Real> cholesky(std::span<const Real> matrix, std::size_t n) {
  std::vector<Real> lower = copy_lower_triangle(matrix, n);
  if (n >= kMinRoutineDimension) return copy_lower_triangle(graph::call_routine(make_cholesky_routine(n), lower), n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      Real residual = lower[i * n + j];
      for (std::size_t k = 0; k < j; ++k) residual -= graph::multiply_sparse(lower[i * n + k], lower[j * n + k]);
      lower[i * n + j] = j < i ? residual / lower[j * n + j] : sqrt(select(residual > 0, residual, kNaN));
    }
  }
  return lower;
}

std::vector<Real> solve_lower(std::span<const Real> lower, std::size_t n, std::span<const Real> b) {
  return solve_triangular(lower, n, b, false);
}

std::vector<Real> solve_lower_transposed(std::span<const Real> lower, std::size_t n, std::span<const Real> b) {
  return solve_triangular(lower, n, b, true);
}

Real has_positive_diagonal(std::span<const Real> lower, std::size_t n) {
  Real is_positive = 1;
  for (std::size_t i = 0; i < n; ++i) is_positive = is_positive && lower[i * n + i] > 0;
  return is_positive;
}

Real log_determinant_of_factor(std::span<const Real> lower, std::size_t n) {
  Real total = 0;
  for (std::size_t i = 0; i < n; ++i) total += log(lower[i * n + i]);
  return 2 * total;
}

std::vector<Real> multiply_matrices(std::span<const Real> a, std::size_t row_count, std::span<const Real> b,
                                    std::size_t column_count) {
  if (a.empty() || b.empty()) return std::vector<Real>(row_count * column_count);
  const std::size_t inner_count = a.size() / row_count;
  const bool is_a_known = all_known(a);
  const bool uses_routine =
      std::min({row_count, inner_count, column_count}) >= kMinRoutineDimension ||
      (!is_a_known && std::min(inner_count, std::max(row_count, column_count)) >= kMinVectorProductDimension);
  if (uses_routine && is_a_known == all_known(b) && !is_sparse(a) && !is_sparse(b)) {
    std::vector<Real> inputs(a.begin(), a.end());
    inputs.insert(inputs.end(), b.begin(), b.end());
    return graph::call_routine(make_product_routine(row_count, inner_count, column_count), inputs);
  }
  if (column_count == 1) return multiply(a, row_count, b);

  // A known factor must be the matrix in each product of a matrix with a vector.
  const std::vector<Real> b_columns = copy_transposed(b, inner_count);
  const std::span<const Real> vectors = is_a_known ? b_columns : a;
  std::vector<Real> products;
  products.reserve(row_count * column_count);
  for (std::size_t first = 0; first < vectors.size(); first += inner_count) {
    const std::vector<Real> partial_product = multiply(
        is_a_known ? a : b_columns, is_a_known ? row_count : column_count, vectors.subspan(first, inner_count));
    products.insert(products.end(), partial_product.begin(), partial_product.end());
  }
  return is_a_known ? copy_transposed(products, column_count) : products;
}

std::vector<Real> multiply_by_own_transpose(std::span<const Real> matrix, std::size_t row_count) {
  const std::size_t column_count = row_count == 0 ? 0 : matrix.size() / row_count;
  const bool uses_routine = std::min(row_count, column_count) >= kMinRoutineDimension;
  std::vector<Real> product = uses_routine
                                  ? multiply_matrices(matrix, row_count, copy_transposed(matrix, row_count), row_count)
                                  : std::vector<Real>(row_count * row_count);
  for (std::size_t i = 0; i < row_count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      Real& element = product[i * row_count + j];
      if (!uses_routine)
        element =
            dot_sparse(matrix.subspan(i * column_count, column_count), matrix.subspan(j * column_count, column_count));
      product[j * row_count + i] = element;
    }
  }
  return product;
}

}  // namespace lockstep::math
