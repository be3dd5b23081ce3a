// Dense linear algebra on traced numbers, all row-major. Small problems are unrolled, and a large one is a single node.
// A failure gives NaN.
#pragma once

#include <cstddef>
#include <lockstep/real.hpp>
#include <span>
#include <vector>

namespace lockstep::math {

/// The lower factor L of a symmetric positive definite n x n matrix, from its lower triangle.
std::vector<Real> cholesky(std::span<const Real> matrix, std::size_t n);

/// X with L X = B, or with L' X = B. Only the lower triangle of L is read. B has n rows.
std::vector<Real> solve_lower(std::span<const Real> lower, std::size_t n, std::span<const Real> b);
std::vector<Real> solve_lower_transposed(std::span<const Real> lower, std::size_t n, std::span<const Real> b);

/// Whether a factorisation has succeeded.
Real has_positive_diagonal(std::span<const Real> lower, std::size_t n);

/// log det(L L')
Real log_determinant_of_factor(std::span<const Real> lower, std::size_t n);

/// A B, for A of `row_count` rows and B of `column_count` columns.
std::vector<Real> multiply_matrices(std::span<const Real> a, std::size_t row_count, std::span<const Real> b,
                                    std::size_t column_count);

/// A A', for A of `row_count` rows.
std::vector<Real> multiply_by_own_transpose(std::span<const Real> matrix, std::size_t row_count);

}  // namespace lockstep::math
