// Large matrix operations as single nodes, all row-major. Each runs on Eigen for one point, and in lanes for a block.
#pragma once

#include <cstddef>
#include <memory>

#include "graph/function.hpp"

namespace lockstep::math {

/// From the lower triangle of an n x n matrix to its factor.
std::shared_ptr<const graph::Routine> make_cholesky_routine(std::size_t n);
/// From L and B to the X with L X = B, or with L' X = B.
std::shared_ptr<const graph::Routine> make_solve_routine(std::size_t n, std::size_t column_count, bool is_transposed);
/// From A and B to A B.
std::shared_ptr<const graph::Routine> make_product_routine(std::size_t row_count, std::size_t inner_count,
                                                           std::size_t column_count);

}  // namespace lockstep::math
