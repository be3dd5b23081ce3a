// Each rewrite copies the live nodes of a loop into a new graph, where equal nodes merge again.
#include "compiler/lower.hpp"

#include <algorithm>
#include <vector>

namespace lockstep::compiler {
namespace {

void analyse_liveness_and_invariance(Loop& loop) {
  const Graph& graph = loop.graph;
  loop.required_for.assign(graph.size(), 0);
  for (const Sink& sink : loop.sinks) loop.required_for[sink.node] |= sink.required_for;
  for (auto id = static_cast<NodeId>(graph.size() - 1); id > 0; --id) {
    for (const NodeId operand : graph.get_operands(graph[id])) loop.required_for[operand] |= loop.required_for[id];
  }
  loop.is_invariant.assign(graph.size(), true);
  const auto is_invariant = [&](NodeId id) -> bool { return loop.is_invariant[id]; };
  for (NodeId id = 1; id < graph.size(); ++id) {
    const Node& node = graph[id];
    loop.is_invariant[id] = node.op == Op::kInput ? loop.sources[node.get_input_index()].is_fixed
                                                  : std::ranges::all_of(graph.get_operands(node), is_invariant);
  }
}

/// The counterpart of `input` in the graph that `rewrite_loop` records, which starts with its inputs.
Real get_rewritten_input(const Node& input) {
  return graph::Recording::get_graph().get_real(input.get_input_index() + 1);
}

/// Returns a copy of `source` in which each operation `id` is `rewrite(id, a, b, c)` of its rewritten operands.
template <class Rewrite>
Loop rewrite_loop(const Loop& source, Rewrite rewrite) {
  Loop loop{.sources = source.sources,
            .sinks = source.sinks,
            .is_reverse = source.is_reverse,
            .is_exact = source.is_exact,
            .keeps_divisions = source.keeps_divisions,
            .carried_value = source.carried_value,
            .log_weights = source.log_weights};
  const graph::Recording recording(loop.graph);
  for (std::size_t i = 0; i < source.sources.size(); ++i) loop.graph.add_input();
  std::vector<Real> values(source.graph.size());
  for (NodeId id = 1; id < source.graph.size(); ++id) {
    const Node& node = source.graph[id];
    if (node.op == Op::kInput) {
      values[id] = get_rewritten_input(node);
    } else if (node.op == Op::kConstant) {
      values[id] = source.graph.get_real(id);
    } else if (source.required_for.empty() || source.required_for[id] != 0) {
      values[id] = rewrite(id, values[node.operands[0]], values[node.operands[1]], values[node.operands[2]]);
    }
  }
  for (Sink& sink : loop.sinks) sink.node = loop.graph.intern_real(values[sink.node]);
  analyse_liveness_and_invariance(loop);
  return loop;
}

bool is_expandable(const Loop& loop, NodeId id) {
  const Node& node = loop.graph[id];
  return node.op == Op::kApply && loop.required_for[id] != 0 && loop.graph.get_function(node).expand != nullptr;
}

bool has_expandable_function(const Loop& loop) {
  for (NodeId id = 1; id < loop.graph.size(); ++id) {
    if (is_expandable(loop, id)) return true;
  }
  return false;
}

Loop expand_functions(const Loop& loop) {
  return rewrite_loop(loop, [&](NodeId id, Real a, Real b, Real c) {
    const Node& node = loop.graph[id];
    return is_expandable(loop, id) ? loop.graph.get_function(node).expand(a, b, c)
                                   : apply_op_of_node(loop.graph, node, a, b, c);
  });
}

/// The reciprocal of a divisor below 2^-1024 overflows. So does the derivative of the quotient, so that no sampler with
/// gradients can enter such a region.
Loop share_reciprocals(const Loop& loop) {
  const Graph& graph = loop.graph;
  std::vector<int> division_counts(graph.size());
  for (NodeId id = 1; id < graph.size(); ++id) {
    if (graph[id].op == Op::kDiv && loop.required_for[id] != 0) ++division_counts[graph[id].operands[1]];
  }
  return rewrite_loop(loop, [&](NodeId id, Real a, Real b, Real c) {
    const Node& node = graph[id];
    const bool is_shared =
        node.op == Op::kDiv && (division_counts[node.operands[1]] > 1 || loop.is_invariant[node.operands[1]]);
    return is_shared ? a * (1 / b) : apply_op_of_node(graph, node, a, b, c);
  });
}

}  // namespace

Loop lower_loop(const Loop& source, Substitution substitution) {
  Loop loop = rewrite_loop(source, [&](NodeId id, Real a, Real b, Real c) {
    if (id == substitution.node) return get_rewritten_input(source.graph[substitution.input]);
    return apply_op_of_node(source.graph, source.graph[id], a, b, c);
  });
  if (loop.is_exact) return loop;
  while (has_expandable_function(loop)) loop = expand_functions(loop);
  if (loop.keeps_divisions) return loop;
  return share_reciprocals(loop);
}

}  // namespace lockstep::compiler
