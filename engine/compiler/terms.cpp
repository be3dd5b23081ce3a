// Flattening a sum, and joining its terms again by observation.
#include "compiler/terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lockstep::compiler {
namespace {

/// A kTerm node above more terms than this covers a whole loop over data, so its terms stay separate.
constexpr std::size_t kMaxTermsPerObservation = 12;

/// Propagates weights from the root towards the leaves. A node with one user is expanded at once. A node with several
/// accumulates its weight in `pending_terms_` until all its users have been expanded.
class SumFlattener {
 public:
  SumFlattener(const Graph& graph, const UseCounts& use_counts)
      : graph_(graph), use_counts_(use_counts), pending_terms_(graph.size()), is_pending_(graph.size()) {}

  WeightedSum flatten(NodeId root) && {
    add_term({root, 0, 1});
    expand_stack();
    for (NodeId id = root; id > 0; --id) {
      if (!is_pending_[id]) continue;
      stack_.push_back(pending_terms_[id]);
      expand_stack();
    }
    return {std::move(terms_), static_cast<double>(constant_)};
  }

 private:
  void add_term(const Term& term) {
    if (graph_[term.node].op == Op::kConstant) {
      constant_ += term.weight * graph_[term.node].get_constant();
    } else if (use_counts_[term.node] == 1) {
      stack_.push_back(term);
    } else if (!is_pending_[term.node]) {
      is_pending_[term.node] = true;
      pending_terms_[term.node] = term;
    } else {
      Term& merged = pending_terms_[term.node];
      merged.weight += term.weight;
      if (merged.observation != term.observation) merged.observation = 0;
    }
  }

  void expand_stack() {
    while (!stack_.empty()) {
      poll_cancellation(++expanded_count_);
      const Term term = stack_.back();
      stack_.pop_back();
      const Node& node = graph_[term.node];
      const NodeId observation = node.op == Op::kTerm ? term.node : term.observation;
      const auto add_operand = [&](NodeId operand, double weight) { add_term({operand, observation, weight}); };
      // Heavily weighted summands that cancel, as in a penalty 1e20 (max(x, 0) - x), would absorb all other terms.
      const bool is_sum = node.op == Op::kAdd || node.op == Op::kSub || node.op == Op::kDot;
      const bool is_heavy_sum = is_sum && std::abs(term.weight) > kMaxReassociatedWeight;
      if (is_heavy_sum || !visit_linear_operands(graph_, node, term.weight, add_operand)) terms_.push_back(term);
    }
  }

  const Graph& graph_;
  const UseCounts& use_counts_;
  FlatArray<Term> pending_terms_;
  std::vector<bool> is_pending_;
  std::vector<Term> stack_;
  std::vector<Term> terms_;
  long double constant_ = 0;
  std::size_t expanded_count_ = 0;
};

NodeId append_weighted_sum(Graph& graph, std::span<const Term> terms) {
  NodeId total = 0;
  for (const Term& term : terms) {
    const NodeId weight = graph.append(Node::make_constant(term.weight));
    const NodeId product = graph.append({Op::kMul, 0, {weight, term.node}});
    total = total == 0 ? product : graph.append({Op::kAdd, 0, {total, product}});
  }
  return total;
}

}  // namespace

WeightedSum flatten_sum(const Graph& graph, const UseCounts& use_counts, NodeId root) {
  return SumFlattener(graph, use_counts).flatten(root);
}

std::vector<NodeId> join_by_observation(Graph& graph, std::vector<Term> terms) {
  const auto get_key = [](const Term& term) { return term.observation != 0 ? term.observation : term.node; };
  std::ranges::sort(terms, {}, [&](const Term& term) { return std::uint64_t{get_key(term)} << 32 | term.node; });
  std::vector<NodeId> roots;
  for (auto first = terms.begin(); first != terms.end();) {
    const auto last =
        std::find_if(first, terms.end(), [&](const Term& term) { return get_key(term) != get_key(*first); });
    const std::size_t joined_count = last - first > std::ptrdiff_t{kMaxTermsPerObservation} ? 1 : last - first;
    for (; first != last; first += joined_count) roots.push_back(append_weighted_sum(graph, {first, joined_count}));
  }
  return roots;
}

}  // namespace lockstep::compiler
