// Finding the terms that are squares of affine functions, and reducing each family of them by QR.
#include "compiler/squares.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/incremental_qr.hpp"

namespace lockstep::compiler {
namespace {

/// How a term depends on its residual r: r², (r `scale_op` scale)² or r² `scale_op` scale.
struct SquareForm {
  /// 0 if the term has no scale.
  NodeId scale = 0;
  Op scale_op = Op::kTerm;
  bool is_scale_inside = false;
  bool is_negative = false;

  bool operator==(const SquareForm&) const = default;

  Real record_term(const Graph& graph, Real residual) const {
    if (scale == 0) return square(residual);
    return is_scale_inside ? square(apply_op(scale_op, residual, graph.get_real(scale)))
                           : apply_op(scale_op, square(residual), graph.get_real(scale));
  }
};

/// A term whose residual is `row` · (`unknowns`, 1).
struct AffineSquare {
  SquareForm form;
  /// In increasing order.
  std::vector<NodeId> unknowns;
  std::vector<double> row;

  /// A family is the squares with equal `form` and `unknowns`.
  std::uint64_t compute_family_hash() const {
    const unsigned flags = static_cast<unsigned>(form.scale_op) << 2U | form.is_scale_inside << 1U | form.is_negative;
    std::uint64_t hash = graph::combine_hash(form.scale, flags);
    for (const NodeId unknown : unknowns) hash = graph::combine_hash(hash, unknown);
    return hash;
  }
};

class SquareMatcher {
 public:
  SquareMatcher(const Graph& graph, const UseCounts& use_counts) : graph_(graph), use_counts_(use_counts) {}

  /// Returns null if `term` is not a square. The result is valid until the next call.
  const AffineSquare* match_term(const Term& term) {
    poll_cancellation(++match_count_);
    square_.form = {.is_negative = term.weight < 0};
    NodeId id = match_scale(term.node);
    if (graph_[id].op != Op::kSquare || !std::isfinite(term.weight)) return nullptr;
    id = graph_[id].operands[0];
    if (square_.form.scale == 0) {
      id = match_scale(id);
      square_.form.is_scale_inside = true;
    }
    expand_residual(id, std::sqrt(std::abs(term.weight)));
    return &square_;
  }

 private:
  /// If node `id` multiplies or divides two unknowns, sets the scale and returns the other operand. Otherwise `id`.
  NodeId match_scale(NodeId id) {
    const Node& node = graph_[id];
    if (node.op != Op::kMul && node.op != Op::kDiv) return id;
    const int scale_index =
        node.op == Op::kMul && use_counts_[node.operands[0]] > use_counts_[node.operands[1]] ? 0 : 1;
    if (graph_[node.operands[0]].op == Op::kConstant || graph_[node.operands[1]].op == Op::kConstant) return id;
    square_.form.scale_op = node.op;
    square_.form.scale = node.operands[scale_index];
    return node.operands[1 - scale_index];
  }

  /// The expansion stops at shared nodes, so that all terms together take linear time.
  void expand_residual(NodeId residual, double weight) {
    double offset = 0;
    summands_.clear();
    stack_.assign(1, {residual, weight});
    while (!stack_.empty()) {
      const WeightedNode top = stack_.back();
      stack_.pop_back();
      const Node& node = graph_[top.first];
      const auto push = [&](NodeId operand, double operand_weight) { stack_.emplace_back(operand, operand_weight); };
      if (node.op == Op::kConstant) {
        offset += top.second * node.get_constant();
      } else if (use_counts_[top.first] > 1 || !visit_linear_operands(graph_, node, top.second, push)) {
        summands_.push_back(top);
      }
    }
    std::ranges::sort(summands_);
    square_.unknowns.clear();
    square_.row.clear();
    for (const auto& [unknown, coefficient] : summands_) {
      if (square_.unknowns.empty() || square_.unknowns.back() != unknown) {
        square_.unknowns.push_back(unknown);
        square_.row.push_back(0);
      }
      square_.row.back() += coefficient;
    }
    square_.row.push_back(offset);
  }

  using WeightedNode = std::pair<NodeId, double>;

  const Graph& graph_;
  const UseCounts& use_counts_;
  AffineSquare square_;
  std::vector<WeightedNode> stack_;
  std::vector<WeightedNode> summands_;
  std::size_t match_count_ = 0;
};

/// Records the rows of the row-major `factor` as terms. Its zeros are data, so that all rows have one shape.
void append_factor_rows(Graph& graph, const AffineSquare& family, std::span<const double> factor,
                        std::vector<Term>& terms) {
  const std::size_t unknown_count = family.unknowns.size();
  const auto get_element = [&](std::size_t row, std::size_t column) {
    return factor[row * (unknown_count + 1) + column];
  };
  auto identity = static_cast<std::uint32_t>(graph.size());
  const auto make_datum = [&](double value) { return Real::make_datum(value, identity++); };
  std::vector<Real> unknowns;
  std::vector<Real> matrix;
  for (std::size_t i = 0; i < unknown_count; ++i) {
    unknowns.push_back(graph.get_real(family.unknowns[i]));
    for (std::size_t j = 0; j < unknown_count; ++j) matrix.push_back(make_datum(get_element(i, j)));
  }
  const double sign = family.form.is_negative ? -1 : 1;
  const std::vector<Real> products = multiply(matrix, unknown_count, unknowns);
  for (std::size_t i = 0; i < unknown_count; ++i) {
    const Real residual = products[i] + make_datum(get_element(i, unknown_count));
    terms.push_back({graph.intern_real(family.form.record_term(graph, residual)), 0, sign});
  }
  const double residual_norm = factor.back();
  terms.push_back({graph.intern_real(family.form.record_term(graph, 1)), 0, sign * residual_norm * residual_norm});
}

/// The hash of a term's family, and the index of the term.
using FamilyMember = std::pair<std::uint64_t, std::size_t>;

/// The factorisation and the last term square the elements, so each column's largest magnitude must be 0 or well inside
/// the square root of the range of doubles.
bool is_safe_to_square(double magnitude) { return magnitude == 0 || (magnitude > 1e-90 && magnitude < 1e90); }

/// Replaces the terms of `members`, which have one hash, if that reduces their number. A replaced term gets node 0.
void compress_family(Graph& graph, SquareMatcher& matcher, std::span<const FamilyMember> members,
                     std::vector<Term>& terms) {
  const AffineSquare family = *matcher.match_term(terms[members.front().second]);
  if (members.size() <= family.unknowns.size()) return;
  linalg::IncrementalQr qr(family.row.size(), members.size());
  std::vector<double> column_magnitudes(family.row.size());
  std::vector<std::size_t> replaced_indices;
  for (const auto& [hash, term_index] : members) {
    const AffineSquare& square = *matcher.match_term(terms[term_index]);
    if (square.form != family.form || square.unknowns != family.unknowns) continue;
    qr.add_row(square.row);
    replaced_indices.push_back(term_index);
    for (std::size_t k = 0; k < square.row.size(); ++k) {
      if (!std::isfinite(square.row[k])) return;
      column_magnitudes[k] = std::max(column_magnitudes[k], std::abs(square.row[k]));
    }
  }
  if (!std::ranges::all_of(column_magnitudes, is_safe_to_square)) return;
  for (const std::size_t term_index : replaced_indices) terms[term_index].node = 0;
  append_factor_rows(graph, family, qr.compute_factor(), terms);
}

/// Merges the terms that have the same node, as the last rows of families with one scale do. A merged term gets node 0.
void merge_equal_terms(std::span<Term> terms) {
  std::ranges::stable_sort(terms, {}, &Term::node);
  for (std::size_t i = 1; i < terms.size(); ++i) {
    if (terms[i].node != terms[i - 1].node) continue;
    terms[i].weight += terms[i - 1].weight;
    terms[i - 1].node = 0;
  }
}

}  // namespace

void compress_squares(Graph& graph, const UseCounts& use_counts, std::vector<Term>& terms) {
  SquareMatcher matcher(graph, use_counts);
  std::vector<FamilyMember> members;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (const AffineSquare* square = matcher.match_term(terms[i]))
      members.emplace_back(square->compute_family_hash(), i);
  }
  std::ranges::sort(members);

  const graph::Recording recording(graph);
  const std::size_t original_term_count = terms.size();
  for (auto first = members.begin(), last = first; first != members.end(); first = last) {
    last = std::find_if(first, members.end(), [&](const FamilyMember& member) { return member.first != first->first; });
    compress_family(graph, matcher, {first, last}, terms);
  }
  merge_equal_terms(std::span(terms).subspan(original_term_count));
  std::erase_if(terms, [](const Term& term) { return term.node == 0; });
  terms.shrink_to_fit();
}

}  // namespace lockstep::compiler
