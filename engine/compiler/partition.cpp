// One reverse sweep assigns each node to the expression that uses it, and stores the nodes that several expressions
// use.
#include "compiler/partition.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

namespace lockstep::compiler {
namespace {

// Code generation time grows with the size of an expression, so a longer chain of operations is split.
constexpr std::uint32_t kMaxTermNodeCount = 160;
constexpr std::uint32_t kMaxStoredNodeCount = 48;
/// A matrix product with this many rows is computed one tile at a time inside its terms, and is never stored.
constexpr std::size_t kMinFusedProductRowCount = 32;
/// A value with this many uses is widely used, and is never recomputed.
constexpr std::uint8_t kMinWideUseCount = 5;
/// A shared value is recomputed only if it is at most this many operations deep.
constexpr int kMaxRecomputedDepth = 2;
/// Nodes are in one structural class if their operations agree to this depth.
constexpr int kStructuralHashDepth = 3;
/// A whole structural class is stored if it has this many widely used members, and they are this fraction of it.
constexpr std::size_t kMinWidelyUsedMemberCount = 3;
constexpr double kMinWidelyUsedFraction = 0.125;

/// The owner of a node that several expressions use. 0 is no owner.
constexpr std::uint32_t kMultipleOwners = ~0U;

bool is_leaf(const Node& node) { return node.op == Op::kInput || node.op == Op::kConstant; }

class Partitioner {
 public:
  Partitioner(const Graph& graph, std::span<const NodeId> roots)
      : graph_(graph),
        use_counts_(count_uses(graph, roots)),
        flags_(graph.size()),
        list_row_counts_(graph.get_list_count()) {}

  FlatArray<NodeFlags> partition(std::span<const NodeId> terms, std::span<const NodeId> outputs) && {
    for (const NodeId id : terms) flags_[id] = {.is_term = true, .is_always_used = true};
    for (const NodeId id : outputs) flags_[id] = {.is_stored = true, .is_always_used = true};
    for_each_operation([&](NodeId id) {
      if (graph_[id].op == Op::kDot) ++list_row_counts_[graph_[id].get_list_index()];
    });
    assign_owners();
    if (store_whole_classes()) assign_owners();
    return std::move(flags_);
  }

 private:
  struct Expression {
    std::uint32_t remaining_node_budget;
    bool is_term;
  };
  struct ClassCounts {
    std::size_t member_count = 0;
    std::size_t widely_used_count = 0;
  };

  template <class Visit>
  void for_each_operation(Visit visit) const {
    for (NodeId id = 1; id < graph_.size(); ++id) {
      poll_cancellation(id);
      if (use_counts_[id] != 0 && !is_leaf(graph_[id])) visit(id);
    }
  }

  bool is_widely_used(NodeId id) const { return use_counts_[id] >= kMinWideUseCount; }

  void assign_owners() {
    owners_ = FlatArray<std::uint32_t>(graph_.size());
    expressions_.assign(1, {});
    is_list_visited_.assign(graph_.get_list_count(), false);
    for (auto id = static_cast<NodeId>(graph_.size() - 1); id > 0; --id) {
      poll_cancellation(id);
      if (use_counts_[id] == 0) continue;
      NodeFlags& flags = flags_[id];
      if (is_leaf(graph_[id])) {
        flags.is_stored = false;
        continue;
      }
      if (!flags.is_term && !try_fuse_into_owner(id)) flags.is_stored = true;
      if (flags.is_term || flags.is_stored) {
        owners_[id] = static_cast<std::uint32_t>(expressions_.size());
        expressions_.push_back({flags.is_term ? kMaxTermNodeCount : kMaxStoredNodeCount, flags.is_term});
      }
      propagate_to_operands(id);
    }
  }

  /// Equal for the nodes that one expression of the program has recorded in different iterations.
  std::uint64_t compute_structural_hash(NodeId id, int depth = kStructuralHashDepth) const {
    const Node& node = graph_[id];
    std::uint64_t hash = graph::combine_hash(node.function_index, static_cast<unsigned>(node.op));
    for (int i = 0; depth > 1 && i < get_arity(node.op); ++i) {
      hash = graph::combine_hash(hash, compute_structural_hash(node.operands[i], depth - 1));
    }
    return hash;
  }

  /// Stores every member of a structural class in which many are widely used, such as the intercepts of groups.
  /// Otherwise the groups with one observation would get a shape of their own. Returns whether any flag changed.
  bool store_whole_classes() {
    std::unordered_map<std::uint64_t, ClassCounts> classes;
    for_each_operation([&](NodeId id) {
      if (flags_[id].is_stored && is_widely_used(id)) ++classes[compute_structural_hash(id)].widely_used_count;
    });
    std::erase_if(classes,
                  [](const auto& entry) { return entry.second.widely_used_count < kMinWidelyUsedMemberCount; });
    if (classes.empty()) return false;
    for_each_operation([&](NodeId id) {
      const auto entry = classes.find(compute_structural_hash(id));
      if (entry != classes.end()) ++entry->second.member_count;
    });
    bool has_changed = false;
    for_each_operation([&](NodeId id) {
      if (flags_[id].is_stored || flags_[id].is_term) return;
      const auto entry = classes.find(compute_structural_hash(id));
      if (entry == classes.end()) return;
      const ClassCounts& counts = entry->second;
      if (counts.widely_used_count >= kMinWidelyUsedFraction * counts.member_count) {
        flags_[id].is_stored = has_changed = true;
      }
    });
    return has_changed;
  }

  /// Whether node `id` is one or two cheap operations on data, which are faster to repeat than to store.
  bool is_cheap_to_recompute(NodeId id, int depth = kMaxRecomputedDepth) const {
    const Node& node = graph_[id];
    if (node.op == Op::kApply && &graph_.get_function(node) == &graph::kNonNegative) return !is_widely_used(id);
    const bool is_cheap_op = node.op == Op::kAdd || node.op == Op::kSub || node.op == Op::kMul || node.op == Op::kNeg ||
                             node.op == Op::kSquare;
    if (!is_cheap_op || depth == 0 || is_widely_used(id)) return false;
    bool has_data = false;
    for (const NodeId operand : graph_.get_operands(node)) {
      if (is_leaf(graph_[operand]) || is_widely_used(operand)) {
        has_data = has_data || graph_.get_real(operand).is_from_data();
      } else if (is_cheap_to_recompute(operand, depth - 1)) {
        has_data = true;
      } else {
        return false;
      }
    }
    return has_data;
  }

  /// Returns false if node `id` must be stored.
  bool try_fuse_into_owner(NodeId id) {
    const Node& node = graph_[id];
    if (flags_[id].is_stored || node.op == Op::kCall || node.op == Op::kOutput) return false;
    if (owners_[id] == kMultipleOwners) return is_cheap_to_recompute(id);
    Expression& owner = expressions_[owners_[id]];
    if (node.op == Op::kDot)
      return owner.is_term && list_row_counts_[node.get_list_index()] >= kMinFusedProductRowCount;
    if (owner.remaining_node_budget == 0) return false;
    --owner.remaining_node_budget;
    return true;
  }

  /// An integer must stay exact on its path to a floor or an equality. Such a path does not pass through exp, log, a
  /// routine or an inequality. A test for infinity, or for a 0 that is not a difference, is insensitive to rounding.
  bool needs_exact_operands(NodeId id) const {
    const Node& node = graph_[id];
    const bool is_inequality = node.op == Op::kLess || node.op == Op::kLessEqual;
    if (is_inequality || node.op == Op::kExp || node.op == Op::kLog || node.op == Op::kCall) return false;
    if (node.op != Op::kEqual) return flags_[id].is_exact || node.op == Op::kFloor;
    return std::ranges::none_of(graph_.get_operands(node), [&](NodeId operand) {
      const Real x = graph_.get_real(operand);
      return x.is_known() && (std::isinf(x.value()) || (x.value() == 0 && !has_difference_operand(node)));
    });
  }

  bool has_difference_operand(const Node& node) const {
    return std::ranges::any_of(graph_.get_operands(node),
                               [&](NodeId operand) { return graph_[operand].op == Op::kSub; });
  }

  void propagate_to_operands(NodeId id) {
    const Node& node = graph_[id];
    const bool has_list = has_operand_list(node.op);
    if (has_list) {
      if (is_list_visited_[node.get_list_index()]) return;
      is_list_visited_[node.get_list_index()] = true;
    }
    const bool is_always_used = flags_[id].is_always_used && !may_discard_operand(node.op);
    const bool is_exact = needs_exact_operands(id);
    for (const NodeId operand : graph_.get_operands(node)) {
      std::uint32_t& owner = owners_[operand];
      owner = owner == 0 || owner == owners_[id] ? owners_[id] : kMultipleOwners;
      NodeFlags& flags = flags_[operand];
      flags.is_stored = flags.is_stored || has_list;
      flags.is_always_used = flags.is_always_used || is_always_used;
      flags.is_exact = flags.is_exact || is_exact;
    }
  }

  const Graph& graph_;
  UseCounts use_counts_;
  FlatArray<NodeFlags> flags_;
  /// For each node, an index into `expressions_`.
  FlatArray<std::uint32_t> owners_;
  std::vector<Expression> expressions_;
  /// For each list, the number of kDot nodes on it.
  std::vector<std::size_t> list_row_counts_;
  std::vector<bool> is_list_visited_;
};

}  // namespace

FlatArray<NodeFlags> partition_graph(const Graph& graph, std::span<const NodeId> terms,
                                     std::span<const NodeId> outputs) {
  std::vector<NodeId> roots(terms.begin(), terms.end());
  roots.insert(roots.end(), outputs.begin(), outputs.end());
  return Partitioner(graph, roots).partition(terms, outputs);
}

}  // namespace lockstep::compiler
