// Records a computation on traced numbers into a graph.
#pragma once

#include <cstddef>
#include <functional>
#include <lockstep/real.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::model {

/// The source of a computation's inputs, which are symbolic, plain numbers, or symbolic with the values of one point.
struct Inputs {
  std::function<Real()> take_next;
  /// Called at most once, after the last call of `take_next`.
  std::function<Real()> take_seed;
  bool has_values = false;
};

/// Yields `values` and then the results of `take_more`, which also provides the seed.
Inputs make_inputs(std::vector<Real> values, std::function<Real()> take_more, bool has_values);

/// Yields the elements of `point` as plain numbers, and then NaN.
Inputs make_plain_inputs(std::span<const double> point, double seed = 0);

/// Yields the elements of `point` as new inputs of `graph`, which then carries values.
Inputs make_valued_inputs(graph::Graph& graph, std::span<const double> point);

struct Trace {
  std::shared_ptr<graph::Graph> graph;
  /// The number of inputs without the seed, which is the last input of the graph if it is used.
  std::size_t input_count = 0;
  /// Set if the computation is untraceable. The graph is then valid at one point only.
  std::optional<std::string> failure_reason;

  /// A copy that can be extended and compiled independently.
  Trace clone() const;
};

/// Runs `compute` on symbolic inputs. If that throws UntraceableError, runs it at a point where it succeeds.
/// The first `input_count` inputs are created beforehand, and any others on demand.
Trace record_trace(std::size_t input_count, const std::function<void(Inputs)>& compute);

/// The element `attempt` (from 1) of a fixed sequence of pseudo-random points, whose distance from the origin grows.
double get_probe_coordinate(int attempt, std::size_t coordinate);

}  // namespace lockstep::model
