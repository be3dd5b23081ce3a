// A log density as a weighted sum of terms.
#pragma once

#include <vector>

#include "compiler/traversal.hpp"

namespace lockstep::compiler {

struct Term {
  NodeId node;
  /// The kTerm node of the only observation that the term belongs to, or 0.
  NodeId observation;
  double weight;
};

struct WeightedSum {
  std::vector<Term> terms;
  double constant = 0;
};

/// Expands the linear operations at the top of `root`. A node with several paths to the root, such as the log(sigma)
/// of each observation, becomes one term. A term whose weights cancel is kept, because its value may be NaN.
WeightedSum flatten_sum(const Graph& graph, const UseCounts& use_counts, NodeId root);

/// Appends to `graph` one root for the terms of each observation, and one for each term that belongs to none.
std::vector<NodeId> join_by_observation(Graph& graph, std::vector<Term> terms);

}  // namespace lockstep::compiler
