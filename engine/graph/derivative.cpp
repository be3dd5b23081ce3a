// The table of derivative rules, and the reverse sweep that applies it to a graph.
#include "graph/derivative.hpp"

namespace lockstep::graph {

Real pull_back(const Graph& graph, const Node& node, int operand_index, Real adjoint,
               const std::array<Real, 3>& operands, Real result, bool is_guarded) {
  const Real a = operands[0];
  const Real b = operands[1];
  const Real c = operands[2];
  const bool is_first = operand_index == 0;
  const auto guard = [&](Real product) { return is_guarded ? select(adjoint == 0, 0, product) : product; };
  const auto pass_if = [&](Real condition, bool is_taken_if_true) {
    return is_taken_if_true ? select(condition, adjoint, 0) : select(condition, 0, adjoint);
  };
  const auto apply_partial = [&](Real third_operand) -> Real {
    const auto partial = graph.get_function(node).partial;
    const Real derivative = partial == nullptr ? 0 : partial(operand_index, a, b, third_operand, result);
    return is_literal(derivative, 0) ? 0 : guard(adjoint * derivative);
  };
  switch (node.op) {
    case Op::kTerm:
    case Op::kAdd: return adjoint;
    case Op::kNeg: return -adjoint;
    case Op::kSub: return is_first ? adjoint : -adjoint;
    case Op::kAbs: return select(a < 0, -adjoint, select(a > 0, adjoint, 0));
    // The derivative at 0 is 0, as in Stan, because the operand has usually underflowed.
    case Op::kSqrt: return guard(select(result == 0, 0, 0.5 * adjoint / result));
    case Op::kSquare: return guard(2 * adjoint * a);
    case Op::kExp: return guard(adjoint * result);
    case Op::kLog: return guard(adjoint / a);
    case Op::kMul: return guard(adjoint * operands[1 - operand_index]);
    case Op::kDiv: return guard(is_first ? adjoint / b : -(adjoint / b) * result);
    case Op::kMin: return pass_if(a < b, is_first);
    case Op::kMax: return pass_if(a > b, is_first);
    case Op::kSelect: return is_first ? 0 : pass_if(a, operand_index == 1);
    case Op::kApply: return apply_partial(c);
    case Op::kApplyWhere: return operand_index == 2 ? 0 : select(c, apply_partial(0), 0);
    // These are piecewise constant.
    case Op::kFloor:
    case Op::kNot:
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kAnd:
    case Op::kOr: return 0;
    // These have no scalar operands.
    case Op::kInput:
    case Op::kConstant:
    case Op::kDot:
    case Op::kCall:
    case Op::kOutput: break;
  }
  throw_unexpected_op(node.op);
}

std::vector<Real> differentiate(Graph& graph, Real output, Real seed, std::size_t input_count, bool is_guarded) {
  std::vector<Real> input_adjoints(input_count);
  const NodeId root = get_node_id(output);
  const Recording recording(graph);

  std::vector<bool> is_active(root + 1);
  for (NodeId id = 1; id <= root; ++id) {
    is_active[id] = graph[id].op == Op::kInput && graph[id].get_input_index() < input_count;
    for (const NodeId operand : graph.get_operands(graph[id])) is_active[id] = is_active[id] || is_active[operand];
  }

  std::vector<Real> adjoints(root + 1);
  std::vector<bool> is_always_used(root + 1);
  adjoints[root] = seed;
  is_always_used[root] = !is_guarded;
  for (NodeId id = root; id > 0; --id) {
    if (!is_active[id] || is_literal(adjoints[id], 0)) continue;
    const Node node = graph[id];  // a copy, because recording moves the nodes
    if (node.op == Op::kInput) input_adjoints[node.get_input_index()] = adjoints[id];
    for (int i = 0; i < get_arity(node.op); ++i) {
      const NodeId operand = node.operands[i];
      if (!is_active[operand]) continue;
      const std::array operands{graph.get_real(node.operands[0]), graph.get_real(node.operands[1]),
                                graph.get_real(node.operands[2])};
      adjoints[operand] += pull_back(graph, node, i, adjoints[id], operands, graph.get_real(id), !is_always_used[id]);
      if (is_always_used[id] && !may_discard_operand(node.op)) is_always_used[operand] = true;
    }
  }
  return input_adjoints;
}

}  // namespace lockstep::graph
