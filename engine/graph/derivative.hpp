// Reverse differentiation. The rules are written on the traced number, so they apply to both numbers and graphs.
#pragma once

#include <array>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::graph {

/// Returns the contribution of the scalar operation `node`, whose adjoint is `adjoint`, to the adjoint of the operand
/// with `operand_index`. If `is_guarded`, an adjoint of 0 contributes 0 even where the derivative is not finite.
Real pull_back(const Graph& graph, const Node& node, int operand_index, Real adjoint,
               const std::array<Real, 3>& operands, Real result, bool is_guarded);

/// Records in `graph`, which has scalar operations only, `seed` times the derivative of `output` with respect to
/// each of the first `input_count` inputs. `is_guarded` means that a select may discard `output` itself.
std::vector<Real> differentiate(Graph& graph, Real output, Real seed, std::size_t input_count, bool is_guarded);

}  // namespace lockstep::graph
