// Finds the nodes whose NaN certainly reaches a root, so that they need no separate check.
#pragma once

#include <lockstep/real.hpp>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::model {

/// For each node of `graph`, whether `root` is NaN wherever that node is NaN. The analysis is conservative, and runs on
/// the graph after folding.
std::vector<bool> find_nan_propagating_nodes(const graph::Graph& graph, Real root);

}  // namespace lockstep::model
