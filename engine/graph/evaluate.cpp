// One forward sweep over the nodes, and one reverse sweep.
#include "graph/evaluate.hpp"

#include <algorithm>

#include "graph/derivative.hpp"

namespace lockstep::graph {
namespace {

std::vector<double> gather_values(std::span<const NodeId> ids, const std::vector<double>& values) {
  std::vector<double> gathered(ids.size());
  std::ranges::transform(ids, gathered.begin(), [&](NodeId id) { return values[id]; });
  return gathered;
}

std::vector<double> compute_node_values(const Graph& graph, std::span<const double> inputs) {
  std::vector<double> values(graph.size());
  for (NodeId id = 1; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto operands = graph.get_operands(node);
    const auto x = [&](int i) { return values[node.operands[i]]; };
    switch (node.op) {
      case Op::kInput: values[id] = inputs[node.get_input_index()]; break;
      case Op::kConstant: values[id] = node.get_constant(); break;
      case Op::kDot:
        for (std::size_t k = 0; k < operands.size(); ++k)
          values[id] += graph.get_coefficients(node)[k] * values[operands[k]];
        break;
      case Op::kCall: {
        const Routine& routine = *graph.get_routine(node);
        routine.evaluate(gather_values(operands, values),
                         std::span(values).subspan(id + 1, routine.get_output_count()));
        break;
      }
      case Op::kOutput: break;  // its call has written it
      case Op::kApply: values[id] = graph.get_function(node).value(x(0), x(1), x(2)); break;
      case Op::kApplyWhere: values[id] = graph.get_function(node).value(x(0), x(1), 0); break;
      case Op::kTerm:
      case Op::kNeg:
      case Op::kAbs:
      case Op::kSqrt:
      case Op::kSquare:
      case Op::kFloor:
      case Op::kExp:
      case Op::kLog:
      case Op::kNot:
      case Op::kAdd:
      case Op::kSub:
      case Op::kMul:
      case Op::kDiv:
      case Op::kMin:
      case Op::kMax:
      case Op::kLess:
      case Op::kLessEqual:
      case Op::kEqual:
      case Op::kAnd:
      case Op::kOr:
      case Op::kSelect: values[id] = evaluate_op(node.op, x(0), x(1), x(2)); break;
    }
  }
  return values;
}

void pull_back_call(const Graph& graph, NodeId id, const std::vector<double>& values, std::vector<double>& adjoints) {
  const Routine& routine = *graph.get_routine(graph[id]);
  const auto operands = graph.get_operands(graph[id]);
  const auto output_adjoints = std::span(adjoints).subspan(id + 1, routine.get_output_count());
  if (std::ranges::all_of(output_adjoints, [](double adjoint) { return adjoint == 0; })) return;
  std::vector<double> operand_adjoints(operands.size());
  routine.pull_back(gather_values(operands, values), std::span(values).subspan(id + 1, output_adjoints.size()),
                    output_adjoints, operand_adjoints);
  for (std::size_t k = 0; k < operands.size(); ++k) adjoints[operands[k]] += operand_adjoints[k];
}

}  // namespace

std::vector<double> evaluate_outputs(const Graph& graph, std::span<const double> inputs,
                                     std::span<const Real> outputs) {
  const std::vector<double> values = compute_node_values(graph, inputs);
  std::vector<double> results(outputs.size());
  std::ranges::transform(outputs, results.begin(),
                         [&](Real x) { return x.is_known() ? x.value() : values[get_node_id(x)]; });
  return results;
}

std::vector<double> compute_gradient(const Graph& graph, std::span<const double> inputs, Real output) {
  const std::vector<double> values = compute_node_values(graph, inputs);
  std::vector<double> adjoints(graph.size());
  std::vector<double> input_adjoints(graph.get_input_count());
  adjoints[get_node_id(output)] = 1;
  for (NodeId id = get_node_id(output); id > 0; --id) {
    const Node& node = graph[id];
    if (node.op == Op::kCall) pull_back_call(graph, id, values, adjoints);
    if (adjoints[id] == 0) continue;
    if (node.op == Op::kInput) input_adjoints[node.get_input_index()] = adjoints[id];
    if (node.op == Op::kDot) {
      const auto operands = graph.get_operands(node);
      for (std::size_t k = 0; k < operands.size(); ++k)
        adjoints[operands[k]] += adjoints[id] * graph.get_coefficients(node)[k];
    }
    for (int i = 0; i < get_arity(node.op); ++i) {
      if (graph[node.operands[i]].op == Op::kConstant) continue;
      const std::array<Real, 3> x{values[node.operands[0]], values[node.operands[1]], values[node.operands[2]]};
      adjoints[node.operands[i]] += pull_back(graph, node, i, adjoints[id], x, values[id], false).value();
    }
  }
  return input_adjoints;
}

std::vector<std::size_t> find_required_inputs(const Graph& graph, std::span<const Real> outputs) {
  std::vector<bool> is_needed(graph.size());
  for (const Real x : outputs) is_needed[get_node_id(x)] = true;
  std::vector<std::size_t> inputs;
  for (auto id = static_cast<NodeId>(graph.size() - 1); id > 0; --id) {
    if (!is_needed[id]) continue;
    if (graph[id].op == Op::kInput) inputs.push_back(graph[id].get_input_index());
    for (const NodeId operand : graph.get_operands(graph[id])) is_needed[operand] = true;
  }
  std::ranges::reverse(inputs);
  return inputs;
}

}  // namespace lockstep::graph
