// One backward sweep through the operations that return NaN for any NaN operand.
#include "model/nan_propagation.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace lockstep::model {
namespace {

using graph::Op;

bool propagates_nan(const graph::Graph& graph, const graph::Node& node) {
  constexpr std::array kOperations{Op::kDot, Op::kTerm, Op::kNeg, Op::kAbs, Op::kSqrt, Op::kSquare,
                                   Op::kExp, Op::kLog,  Op::kAdd, Op::kSub, Op::kMul,  Op::kDiv};
  constexpr std::string_view kFunctions[] = {"atan",           "cos",         "erf",       "erfc",
                                             "expm1",          "identity",    "inv_logit", "lgamma",
                                             "log1m_exp",      "log1p",       "log1p_exp", "log_Phi",
                                             "log_scaled_Phi", "log_sum_exp", "sin",       "student_t_kernel",
                                             "tanh",           "tanh_of_half"};
  if (node.op == Op::kApply) return std::ranges::count(kFunctions, graph.get_function(node).name) > 0;
  return std::ranges::find(kOperations, node.op) != kOperations.end();
}

}  // namespace

std::vector<bool> find_nan_propagating_nodes(const graph::Graph& graph, Real root) {
  std::vector<bool> reaches_root(graph.size());
  reaches_root[graph::get_node_id(root)] = true;
  for (graph::NodeId id = graph::get_node_id(root); id > 0; --id) {
    if (!reaches_root[id] || !propagates_nan(graph, graph[id])) continue;
    for (const graph::NodeId operand : graph.get_operands(graph[id])) reaches_root[operand] = true;
  }
  return reaches_root;
}

}  // namespace lockstep::model
