// Decomposes a traced sum.
#pragma once

#include <functional>
#include <lockstep/real.hpp>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::model {

struct Summand {
  Real value;
  double weight;
};

/// The distinct summands of `sum` in node order, through addition, subtraction and negation. A node for which
/// `is_atomic` holds is not decomposed.
std::vector<Summand> find_summands(const graph::Graph& graph, Real sum,
                                   const std::function<bool(Real)>& is_atomic = {});

}  // namespace lockstep::model
