// What every pass over a graph needs: use counts, linear nodes, and cancellation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "core/cancellation.hpp"
#include "graph/graph.hpp"

namespace lockstep::compiler {

using graph::FlatArray;
using graph::Graph;
using graph::Node;
using graph::NodeId;
using graph::Op;

/// Checks for cancellation at every 65,536th `index`, which is every few milliseconds in a pass over nodes or rows.
inline void poll_cancellation(std::size_t index) {
  if (index % 65'536 == 0) core::check_cancellation();
}

/// For each node, the number of its uses by the roots and by the nodes that they depend on. A count saturates at
/// kMaxUseCount, which is also the count of every member of a list.
using UseCounts = FlatArray<std::uint8_t>;
inline constexpr std::uint8_t kMaxUseCount = 255;

UseCounts count_uses(const Graph& graph, std::span<const NodeId> roots);

/// The largest weight that is distributed over a sum or applied to merged logs. Both rewrites add an absolute error of
/// the weight times the rounding error of the operands, which this keeps below 1e-11 for operands of order 1.
inline constexpr double kMaxReassociatedWeight = 65'536;

/// Whether `weight * factor` is finite, and does not underflow from normal operands.
inline bool can_multiply_weights(double weight, double factor) {
  const double product = weight * factor;
  return std::isnormal(product) || (std::isfinite(product) && !(std::isnormal(weight) && std::isnormal(factor)));
}

/// If `weight` times `node` is a linear combination of the node's operands with representable known weights, calls
/// `visit(operand, operand_weight)` for each operand and returns true.
template <class Visit>
bool visit_linear_operands(const Graph& graph, const Node& node, double weight, Visit visit) {
  const auto get_constant = [&](int i) {
    return graph[node.operands[i]].op == Op::kConstant ? graph[node.operands[i]].get_constant() : graph::kNaN;
  };
  const auto is_representable = [=](double factor) { return can_multiply_weights(weight, factor); };
  const auto visit_scaled = [&](int i, double factor) {
    if (!is_representable(factor)) return false;
    visit(node.operands[i], weight * factor);
    return true;
  };
  if (node.op == Op::kAdd) return visit_scaled(0, 1) && visit_scaled(1, 1);
  if (node.op == Op::kSub) return visit_scaled(0, 1) && visit_scaled(1, -1);
  if (node.op == Op::kMul) return visit_scaled(0, get_constant(1)) || visit_scaled(1, get_constant(0));
  if (node.op == Op::kDiv) return visit_scaled(0, 1 / get_constant(1));
  if (node.op == Op::kTerm) return visit_scaled(0, 1);
  if (node.op == Op::kNeg) return visit_scaled(0, -1);
  if (node.op != Op::kDot || !std::ranges::all_of(graph.get_coefficients(node), is_representable)) return false;
  const auto operands = graph.get_operands(node);
  for (std::size_t k = 0; k < operands.size(); ++k) visit(operands[k], weight * graph.get_coefficients(node)[k]);
  return true;
}

}  // namespace lockstep::compiler
