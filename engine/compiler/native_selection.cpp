// Applies NativeCodePolicy to the groups in order of decreasing work.
#include "compiler/native_selection.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "compiler/cost.hpp"

namespace lockstep::compiler {
namespace {

/// The typical cost of a function after its expansion, which has not been made yet.
constexpr double kExpandedFunctionCost = 40;

double estimate_node_work(const Graph& graph, const ShapeNode& node) {
  switch (node.kind) {
    case ShapeNode::Kind::kOperandColumn: return get_op_cost(Op::kInput);
    case ShapeNode::Kind::kConstantColumn: return get_op_cost(Op::kConstant);
    case ShapeNode::Kind::kProductColumn: return static_cast<double>(graph.get_list(node.list_index).size());
    case ShapeNode::Kind::kOperation: break;
  }
  const bool is_expanded =
      node.op == Op::kApply && graph.get_function({node.op, node.function_index, {}}).expand != nullptr;
  return is_expanded ? kExpandedFunctionCost : get_op_cost(node.op);
}

double estimate_group_work(const Graph& graph, const ExpressionGroup& group) {
  if (group.kind == ExpressionGroup::Kind::kCall) return graph.get_routine(group.array_node)->estimate_cost();
  double row_work = group.has_shape() ? 0 : static_cast<double>(graph.get_operands(group.array_node).size());
  for (const ShapeNode& node : group.shape) row_work += estimate_node_work(graph, node);
  return row_work * static_cast<double>(group.get_row_count());
}

}  // namespace

std::vector<bool> select_native_groups(const Graph& graph, std::span<const ExpressionGroup> groups, bool has_outputs,
                                       const Options& options) {
  const NativeCodePolicy& policy = options.native_code_policy;
  std::vector<double> work;
  double total_work = 0;
  double eligible_work = 0;
  for (const ExpressionGroup& group : groups) {
    total_work += work.emplace_back(estimate_group_work(graph, group));
    if (group.has_shape() && group.get_row_count() >= policy.min_row_count) eligible_work += work.back();
  }
  const double min_work =
      std::max(has_outputs ? policy.min_output_loop_work : policy.min_loop_work, policy.min_work_fraction * total_work);

  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return work[i]; });
  std::vector<bool> is_native(groups.size());
  std::size_t spent_node_count = 0;
  for (const std::size_t i : order) {
    const ExpressionGroup& group = groups[i];
    if (!group.has_shape()) continue;
    const std::size_t row_count = group.get_row_count();
    const bool has_enough_work = eligible_work >= policy.min_total_work && work[i] >= min_work;
    const bool fits_budget =
        row_count >= policy.unbudgeted_row_count ||
        (row_count >= policy.min_row_count && spent_node_count + group.shape.size() <= policy.node_budget);
    const bool is_profitable = row_count >= policy.always_native_row_count || (has_enough_work && fits_budget);
    is_native[i] = group.products.column_count > 0 || options.mode == ExecutionMode::kNative ||
                   (options.mode == ExecutionMode::kAuto && is_profitable);
    if (is_native[i]) spent_node_count += policy.nodes_per_function + group.shape.size();
  }
  return is_native;
}

}  // namespace lockstep::compiler
