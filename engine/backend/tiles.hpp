// Operations on many rows at once. They are the same for every model, and so are compiled ahead of time.
#pragma once

#include <cstddef>

#include "compiler/loop_program.hpp"
#include "simd/lanes.hpp"

namespace lockstep::backend {

/// results[i] = Σ_k coefficients[first_row + i][k] values[operand_slots[k]], for i < row_count.
void multiply_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                   const simd::Lanes* values, simd::Lanes* results);

/// adjoints[operand_slots[k]] += Σ_i coefficients[first_row + i][k] result_adjoints[i], for i < row_count.
void pull_back_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                    const simd::Lanes* result_adjoints, simd::Lanes* adjoints);

/// sum += weight Σ_i log factors[i], for at most kTileRowCount factors. In the lanes where products of the factors
/// cannot overflow or underflow, it takes one log of the product.
void add_logs(const simd::Lanes* factors, std::size_t factor_count, double weight, simd::Lanes& sum);

/// destination[i] += source[i], then source[i] = 0, for i < count.
void add_and_clear(simd::Lanes* source, std::size_t count, simd::Lanes* destination);

}  // namespace lockstep::backend
