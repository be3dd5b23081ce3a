// The reference evaluator: one point, one node at a time. Compiled kernels are tested against it.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::graph {

std::vector<double> evaluate_outputs(const Graph& graph, std::span<const double> inputs, std::span<const Real> outputs);

/// The derivatives of `output` with respect to every input.
std::vector<double> compute_gradient(const Graph& graph, std::span<const double> inputs, Real output);

/// The indices of the inputs that any of `outputs` depends on, in increasing order.
std::vector<std::size_t> find_required_inputs(const Graph& graph, std::span<const Real> outputs);

}  // namespace lockstep::graph
