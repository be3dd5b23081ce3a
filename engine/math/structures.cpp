// Each structure's transform, inverse and condition.
#include "math/structures.hpp"

#include <algorithm>
#include <cmath>

#include "math/context.hpp"
#include "math/linear_algebra.hpp"

namespace lockstep::math {
namespace {

using InputSpan = std::span<const Real>;
using OutputSpan = std::span<Real>;

Real is_near(Real x, Real value) { return abs(x - value) <= kConstraintTolerance; }

template <bool kPositive>
Real constrain_ordered(Extent /*extent*/, InputSpan free, OutputSpan values) {
  Real log_jacobian = 0;
  for (std::size_t i = 0; i < free.size(); ++i) {
    const bool is_increment = kPositive || i > 0;
    values[i] = is_increment ? (i > 0 ? values[i - 1] : 0) + exp(free[i]) : free[i];
    if (is_increment) log_jacobian += free[i];
  }
  return log_jacobian;
}

template <bool kPositive>
void unconstrain_ordered(Extent /*extent*/, InputSpan values, OutputSpan free) {
  for (std::size_t i = 0; i < free.size(); ++i)
    free[i] = kPositive || i > 0 ? log(values[i] - (i > 0 ? values[i - 1] : 0)) : values[i];
}

/// Helmert's orthonormal basis of the vectors that sum to zero, applied in linear time.
Real constrain_zero_sum(Extent /*extent*/, InputSpan free, OutputSpan values) {
  Real suffix_sum = 0;
  for (std::size_t i = free.size(); i > 0; --i) {
    const auto n = static_cast<double>(i);
    const Real weight = free[i - 1] * (1 / std::sqrt(n * (n + 1)));
    values[i] = suffix_sum - n * weight;
    suffix_sum += weight;
  }
  values[0] = suffix_sum;
  return 0;
}

void unconstrain_zero_sum(Extent /*extent*/, InputSpan values, OutputSpan free) {
  Real prefix_sum = 0;
  for (std::size_t i = 1; i <= free.size(); ++i) {
    const auto n = static_cast<double>(i);
    prefix_sum += values[i - 1];
    free[i - 1] = (prefix_sum - n * values[i]) / std::sqrt(n * (n + 1));
  }
}

/// The inverse isometric log-ratio transform.
Real constrain_simplex(Extent extent, InputSpan free, OutputSpan values) {
  std::vector<Real> centred(values.size());
  constrain_zero_sum(extent, free, centred);
  const Real log_total = log_sum_exp(centred);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = exp(centred[i] - log_total);
  const auto n = static_cast<double>(values.size());
  return 0.5 * std::log(n) - n * log_total;
}

void unconstrain_simplex(Extent extent, InputSpan values, OutputSpan free) {
  std::vector<Real> logarithms;
  for (const Real x : values) logarithms.push_back(log(x));
  unconstrain_zero_sum(extent, logarithms, free);
}

/// The value does not depend on the radius. A standard normal on the coordinates makes the radius proper.
Real constrain_unit_vector(Extent /*extent*/, InputSpan free, OutputSpan values) {
  const Real squared_norm = sum_of_squares(free);
  for (std::size_t i = 0; i < free.size(); ++i) values[i] = free[i] / sqrt(squared_norm);
  return -0.5 * squared_norm;
}

/// Applies a function on vectors to each of the `rows` rows of a matrix, and sums what it returns.
template <auto kFunction>
Real apply_to_rows(std::size_t rows, InputSpan in, OutputSpan out) {
  Real total = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    const InputSpan source = in.subspan(i * in.size() / rows, in.size() / rows);
    const OutputSpan destination = out.subspan(i * out.size() / rows, out.size() / rows);
    if constexpr (std::is_void_v<decltype(kFunction({}, source, destination))>) {
      kFunction({}, source, destination);
    } else {
      total += kFunction({}, source, destination);
    }
  }
  return total;
}

std::vector<Real> transpose_elements(InputSpan matrix, std::size_t columns) {
  std::vector<Real> result;
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = j; i < matrix.size(); i += columns) result.push_back(matrix[i]);
  }
  return result;
}

template <auto kFunction>
Real apply_to_columns(std::size_t columns, InputSpan in, OutputSpan out) {
  std::vector<Real> result(out.size());
  const Real total = apply_to_rows<kFunction>(columns, transpose_elements(in, columns), result);
  if (!out.empty()) std::ranges::copy(transpose_elements(result, out.size() / columns), out.begin());
  return total;
}

template <class Condition>
Real test_all_rows(InputSpan matrix, std::size_t columns, Condition condition) {
  Real is_valid = 1;
  for (std::size_t i = 0; i < matrix.size(); i += columns) is_valid = is_valid && condition(matrix.subspan(i, columns));
  return is_valid;
}

Real is_zero_sum(InputSpan x) { return is_near(sum(x), 0); }
Real is_unit_vector(InputSpan x) { return is_near(sum_of_squares(x), 1); }

/// For a matrix, Stan puts the first element of each of Helmert's vectors last.
Real constrain_rotated_zero_sum(Extent extent, InputSpan free, OutputSpan values) {
  constrain_zero_sum(extent, free, values);
  std::rotate(values.begin(), values.begin() + 1, values.end());
  return 0;
}

void unconstrain_rotated_zero_sum(Extent extent, InputSpan values, OutputSpan free) {
  std::vector<Real> rotated(values.size());
  std::rotate_copy(values.begin(), values.end() - 1, values.end(), rotated.begin());
  unconstrain_zero_sum(extent, rotated, free);
}

Real constrain_zero_sum_matrix(Extent extent, InputSpan free, OutputSpan values) {
  std::vector<Real> intermediate((extent.rows - 1) * extent.columns);
  apply_to_rows<constrain_rotated_zero_sum>(extent.rows - 1, free, intermediate);
  return apply_to_columns<constrain_rotated_zero_sum>(extent.columns, intermediate, values);
}

void unconstrain_zero_sum_matrix(Extent extent, InputSpan values, OutputSpan free) {
  std::vector<Real> intermediate((extent.rows - 1) * extent.columns);
  apply_to_columns<unconstrain_rotated_zero_sum>(extent.columns, values, intermediate);
  apply_to_rows<unconstrain_rotated_zero_sum>(extent.rows - 1, intermediate, free);
}

/// Stan orders the partial correlations of a factor by rows, and those of a full matrix by columns.
std::size_t get_partial_correlation_index(std::size_t i, std::size_t j, std::size_t n, bool by_columns) {
  return by_columns ? j * (2 * n - j - 3) / 2 + i - 1 : i * (i - 1) / 2 + j;
}

/// Each partial correlation tanh(u) scales the norm that remains of the unit row. That norm is stored as a
/// sum of log sech(u), which does not cancel as correlations approach 1.
template <bool kByColumns>
Real constrain_correlation_factor(Extent extent, InputSpan free, OutputSpan lower) {
  const std::size_t n = extent.rows;
  Real log_jacobian = 0;
  for (std::size_t i = 0; i < n; ++i) {
    Real log_remaining_norm = 0;
    for (std::size_t j = 0; j < i; ++j) {
      const Real u = free[get_partial_correlation_index(i, j, n, kByColumns)];
      const Real log_sech = kLog2 + u - log1p_exp(2 * u);
      lower[i * n + j] = tanh(u) * exp(log_remaining_norm);
      log_jacobian += 2 * log_sech + log_remaining_norm;
      log_remaining_norm += log_sech;
    }
    lower[i * n + i] = exp(log_remaining_norm);
  }
  return log_jacobian;
}

template <bool kByColumns>
void unconstrain_correlation_factor(Extent extent, InputSpan lower, OutputSpan free) {
  const std::size_t n = extent.rows;
  for (std::size_t i = 1; i < n; ++i) {
    Real remaining_squared_norm = square(lower[i * n + i]);
    for (std::size_t j = i; j-- > 0;) {
      free[get_partial_correlation_index(i, j, n, kByColumns)] = asinh(lower[i * n + j] / sqrt(remaining_squared_norm));
      remaining_squared_norm += square(lower[i * n + j]);
    }
  }
}

Real constrain_correlation(Extent extent, InputSpan free, OutputSpan values) {
  const std::size_t n = extent.rows;
  Real log_jacobian = constrain_correlation_factor<true>(extent, free, values);
  for (std::size_t i = 1; i < n; ++i) log_jacobian += static_cast<double>(n - 1 - i) * log(values[i * n + i]);
  std::ranges::copy(multiply_by_own_transpose(values, n), values.begin());
  for (std::size_t i = 0; i < n; ++i) values[i * n + i] = 1;
  return log_jacobian;
}

Real constrain_factor(Extent extent, InputSpan free, OutputSpan lower) {
  Real log_jacobian = 0;
  auto next = free.begin();
  for (std::size_t i = 0; i < extent.rows; ++i) {
    for (std::size_t j = 0; j <= i && j < extent.columns; ++j, ++next) {
      lower[i * extent.columns + j] = i == j ? exp(*next) : *next;
      if (i == j) log_jacobian += *next;
    }
  }
  return log_jacobian;
}

void unconstrain_factor(Extent extent, InputSpan lower, OutputSpan free) {
  auto next = free.begin();
  for (std::size_t i = 0; i < extent.rows; ++i) {
    for (std::size_t j = 0; j <= i && j < extent.columns; ++j) {
      *next++ = i == j ? log(lower[i * extent.columns + j]) : lower[i * extent.columns + j];
    }
  }
}

Real constrain_covariance(Extent extent, InputSpan free, OutputSpan values) {
  const std::size_t n = extent.rows;
  Real log_jacobian = constrain_factor(extent, free, values);
  for (std::size_t i = 0; i < n; ++i) log_jacobian += kLog2 + static_cast<double>(n - i) * log(values[i * n + i]);
  std::ranges::copy(multiply_by_own_transpose(values, n), values.begin());
  return log_jacobian;
}

Real is_factor(Extent extent, InputSpan matrix) {
  Real is_valid = 1;
  for (std::size_t i = 0; i < extent.columns; ++i) {
    is_valid = is_valid && matrix[i * extent.columns + i] > 0;
    for (std::size_t j = i + 1; j < extent.columns; ++j) is_valid = is_valid && matrix[i * extent.columns + j] == 0;
  }
  return is_valid;
}

Real is_covariance(Extent extent, InputSpan matrix) {
  if (matrix.empty()) return 1;
  const Real symmetric = is_symmetric(matrix, extent.rows);
  return symmetric && has_positive_diagonal(cholesky(matrix, extent.rows), extent.rows);
}

Real is_correlation(Extent extent, InputSpan matrix) {
  Real is_valid = is_covariance(extent, matrix);
  for (std::size_t i = 0; i < extent.rows; ++i) is_valid = is_valid && is_near(matrix[i * extent.rows + i], 1);
  return is_valid;
}

double count_all_elements(double /*rows*/, double columns) { return columns; }
double count_all_but_one(double /*rows*/, double columns) { return columns - 1; }
double count_below_diagonal(double rows, double columns) { return rows == columns ? rows * (rows - 1) / 2 : -1; }

// In the order of Constraint::Kind.
constexpr Structure kStructures[] = {
    {"increasing", 1, count_all_elements, constrain_ordered<false>, unconstrain_ordered<false>,
     [](Extent, InputSpan x) { return is_ordered(x); }},
    {"positive and increasing", 1, count_all_elements, constrain_ordered<true>, unconstrain_ordered<true>,
     [](Extent, InputSpan x) { return x.empty() ? 1 : is_ordered(x) && x[0] >= 0; }},
    {"a simplex: non-negative, with a sum of 1", 1, count_all_but_one, constrain_simplex, unconstrain_simplex,
     [](Extent, InputSpan x) { return is_simplex(x); }},
    {"a vector of length 1", 1, [](double, double n) { return n > 0 ? n : -1; }, constrain_unit_vector,
     [](Extent, InputSpan x, OutputSpan free) { std::ranges::copy(x, free.begin()); },
     [](Extent, InputSpan x) { return is_unit_vector(x); }},
    {"a vector with a sum of 0", 1, count_all_but_one, constrain_zero_sum, unconstrain_zero_sum,
     [](Extent, InputSpan x) { return is_zero_sum(x); }},
    {"a matrix whose rows and columns sum to 0", 2,
     [](double m, double n) { return m * n > 0 ? (m - 1) * (n - 1) : -1; }, constrain_zero_sum_matrix,
     unconstrain_zero_sum_matrix,
     [](Extent e, InputSpan x) {
       return test_all_rows(x, e.columns, is_zero_sum) &&
              test_all_rows(transpose_elements(x, e.columns), e.rows, is_zero_sum);
     }},
    {"a matrix whose rows are simplexes", 2, [](double m, double n) { return m * (n - 1); },
     [](Extent e, InputSpan free, OutputSpan x) { return apply_to_rows<constrain_simplex>(e.rows, free, x); },
     [](Extent e, InputSpan x, OutputSpan free) { apply_to_rows<unconstrain_simplex>(e.rows, x, free); },
     [](Extent e, InputSpan x) { return test_all_rows(x, e.columns, is_simplex); }},
    {"a matrix whose columns are simplexes", 2, [](double m, double n) { return (m - 1) * n; },
     [](Extent e, InputSpan free, OutputSpan x) { return apply_to_columns<constrain_simplex>(e.columns, free, x); },
     [](Extent e, InputSpan x, OutputSpan free) { apply_to_columns<unconstrain_simplex>(e.columns, x, free); },
     [](Extent e, InputSpan x) { return test_all_rows(transpose_elements(x, e.columns), e.rows, is_simplex); }},
    {"a correlation matrix: symmetric and positive definite, with a diagonal of 1", 2, count_below_diagonal,
     constrain_correlation,
     [](Extent e, InputSpan x, OutputSpan free) { unconstrain_correlation_factor<true>(e, cholesky(x, e.rows), free); },
     is_correlation},
    {"a covariance matrix: symmetric and positive definite", 2,
     [](double m, double n) { return m == n ? m * (m + 1) / 2 : -1; }, constrain_covariance,
     [](Extent e, InputSpan x, OutputSpan free) { unconstrain_factor(e, cholesky(x, e.rows), free); }, is_covariance},
    {"the Cholesky factor of a correlation matrix: lower triangular, with a positive diagonal and rows of length 1", 2,
     count_below_diagonal, constrain_correlation_factor<false>, unconstrain_correlation_factor<false>,
     [](Extent e, InputSpan x) { return is_factor(e, x) && test_all_rows(x, e.columns, is_unit_vector); }},
    {"a Cholesky factor: lower triangular, with a positive diagonal", 2,
     [](double m, double n) { return m >= n ? n * (n + 1) / 2 + (m - n) * n : -1; }, constrain_factor,
     unconstrain_factor, is_factor},
};

}  // namespace

const Structure& get_structure(Constraint::Kind kind) { return kStructures[static_cast<std::size_t>(kind) - 1]; }

}  // namespace lockstep::math
