// Sums of squares of affine functions, reduced to as many rows as they have unknowns.
#pragma once

#include <vector>

#include "compiler/terms.hpp"

namespace lockstep::compiler {

/// If n terms are w_i (a_i · u + b_i)² times one scale, in the same k < n values u, their sum is |R (u, 1)|² times that
/// scale, where R is the triangular factor of the matrix with rows √w_i (a_i, b_i). This replaces them by the k + 1
/// rows of R. Unlike the normal equations, the QR factorisation is backward stable.
void compress_squares(Graph& graph, const UseCounts& use_counts, std::vector<Term>& terms);

}  // namespace lockstep::compiler
