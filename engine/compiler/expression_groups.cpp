// Extracts the shape and the row of each expression, and finds the group of that shape by its hash.
#include "compiler/expression_groups.hpp"

#include <cmath>
#include <unordered_map>
#include <utility>

namespace lockstep::compiler {
namespace {

template <class T>
void append_row(Columns<T>& columns, const std::vector<T>& row) {
  columns.column_count = row.size();
  columns.cells.insert(columns.cells.end(), row.begin(), row.end());
}

/// Returns the index of the new last element.
template <class T>
std::uint16_t append_element(std::vector<T>& elements, const T& element) {
  elements.push_back(element);
  return static_cast<std::uint16_t>(elements.size() - 1);
}

bool has_overflowing_reciprocal(const Node& node) {
  return node.op == Op::kConstant && node.get_constant() != 0 && std::isinf(1 / node.get_constant());
}

class ExpressionGrouper {
  using Kind = ExpressionGroup::Kind;

 public:
  ExpressionGrouper(const Graph& graph, const FlatArray<NodeFlags>& flags)
      : graph_(graph), flags_(flags), shape_positions_(graph.size()) {}

  std::vector<ExpressionGroup> make_groups() && {
    for (NodeId id = 1; id < graph_.size(); ++id) {
      poll_cancellation(id);
      if (!flags_[id].is_stored && !flags_[id].is_term) continue;
      const Op op = graph_[id].op;
      if (op == Op::kCall) {
        add_call(id);
      } else if (op == Op::kDot) {
        add_product_row(id);
      } else if (op != Op::kOutput) {
        add_expression(id);
      }
    }
    return std::move(groups_);
  }

 private:
  void add_call(NodeId id) {
    groups_.push_back({.kind = Kind::kCall, .array_node = graph_[id]});
    for (NodeId i = 1; i <= graph_.get_routine(graph_[id])->get_output_count(); ++i)
      groups_.back().roots.push_back(id + i);
  }

  void add_product_row(NodeId id) {
    const auto [entry, is_new] = group_index_by_list_.try_emplace(graph_[id].get_list_index(), groups_.size());
    if (is_new) groups_.push_back({.kind = Kind::kProduct, .array_node = graph_[id]});
    groups_[entry->second].roots.push_back(id);
  }

  void add_expression(NodeId root) {
    shape_.clear();
    operands_.clear();
    constants_.clear();
    products_.clear();
    is_exact_ = false;
    has_tiny_divisor_ = false;
    extract_operation(root);
    for (const NodeId id : extracted_nodes_) shape_positions_[id] = 0;
    extracted_nodes_.clear();

    ExpressionGroup& group = find_or_add_group(flags_[root].is_term ? Kind::kTerms : Kind::kStored);
    group.is_guarded = group.is_guarded || !flags_[root].is_always_used;
    group.is_exact = group.is_exact || is_exact_;
    group.keeps_divisions = group.keeps_divisions || has_tiny_divisor_;
    group.roots.push_back(root);
    append_row(group.operands, operands_);
    append_row(group.constants, constants_);
    append_row(group.products, products_);
  }

  std::uint16_t extract_operation(NodeId id) {
    const Node& node = graph_[id];
    ShapeNode operation{.kind = ShapeNode::Kind::kOperation, .op = node.op, .function_index = node.function_index};
    is_exact_ = is_exact_ || flags_[id].is_exact;
    if (node.op == Op::kDiv && has_overflowing_reciprocal(graph_[node.operands[1]])) has_tiny_divisor_ = true;
    for (int i = 0; i < get_arity(node.op); ++i) operation.operands[i] = extract_node(node.operands[i]);
    return append_element(shape_, operation);
  }

  std::uint16_t add_column(ShapeNode::Kind kind, std::uint16_t column, std::uint32_t list_index = 0) {
    return append_element(shape_, {.kind = kind, .column = column, .list_index = list_index});
  }

  /// Returns the index of node `id` in the shape. The node budget of an expression bounds the depth of the recursion.
  std::uint16_t extract_node(NodeId id) {
    if (shape_positions_[id] != 0) return shape_positions_[id] - 1;
    const Node& node = graph_[id];
    std::uint16_t index = 0;
    if (node.op == Op::kConstant) {
      index = add_column(ShapeNode::Kind::kConstantColumn, append_element(constants_, node.get_constant()));
      // Each use of a literal has its own column, because two literals, such as loop indices, may be equal by chance.
      if (node.get_origin() == 0) return index;
    } else if (node.op == Op::kInput || flags_[id].is_stored) {
      index = add_column(ShapeNode::Kind::kOperandColumn, append_element(operands_, id));
    } else if (node.op == Op::kDot) {
      index = add_column(ShapeNode::Kind::kProductColumn, append_element(products_, id), node.get_list_index());
    } else {
      index = extract_operation(id);
    }
    shape_positions_[id] = index + 1;
    extracted_nodes_.push_back(id);
    return index;
  }

  ExpressionGroup& find_or_add_group(Kind kind) {
    const auto is_match = [&](std::size_t index) {
      return groups_[index].kind == kind && groups_[index].shape == shape_;
    };
    if (!groups_.empty() && is_match(latest_group_index_)) return groups_[latest_group_index_];
    auto hash = static_cast<std::uint64_t>(kind);
    for (const ShapeNode& node : shape_) hash = graph::combine_hash(hash, node.get_words()[0]) + node.get_words()[1];
    for (;; ++hash) {
      const auto [entry, is_new] = group_index_by_hash_.try_emplace(hash, groups_.size());
      if (is_new) groups_.push_back({.kind = kind, .shape = shape_});
      latest_group_index_ = entry->second;
      if (is_match(latest_group_index_)) return groups_[latest_group_index_];
    }
  }

  const Graph& graph_;
  const FlatArray<NodeFlags>& flags_;
  std::vector<ExpressionGroup> groups_;
  std::unordered_map<std::uint64_t, std::size_t> group_index_by_hash_;
  std::unordered_map<std::uint32_t, std::size_t> group_index_by_list_;
  std::size_t latest_group_index_ = 0;

  // The expression being extracted.
  Shape shape_;
  /// For each of `extracted_nodes_`, its index in `shape_` plus 1. For other nodes, 0.
  FlatArray<std::uint16_t> shape_positions_;
  std::vector<NodeId> extracted_nodes_;
  std::vector<NodeId> operands_;
  std::vector<double> constants_;
  std::vector<NodeId> products_;
  bool is_exact_ = false;
  bool has_tiny_divisor_ = false;
};

}  // namespace

std::vector<ExpressionGroup> group_expressions(const Graph& graph, const FlatArray<NodeFlags>& flags) {
  return ExpressionGrouper(graph, flags).make_groups();
}

}  // namespace lockstep::compiler
