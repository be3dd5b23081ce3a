// A traced computation: an array of nodes in order of creation, so that operands precede their users.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <lockstep/real.hpp>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/flat_array.hpp"
#include "graph/function.hpp"
#include "graph/node.hpp"

namespace lockstep::graph {

class Graph {
 public:
  Graph();
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  /// A graph can take gigabytes, so it is copied only explicitly. Reals of this graph are valid in the copy.
  Graph clone() const { return *this; }

  /// Adds an input. Inputs are indexed from 0 in order of creation.
  Real add_input();
  /// Adds an input with `value`. The trace then follows that point: each Real's `value()` is its value there.
  Real add_input(double value);

  std::size_t get_input_count() const { return input_count_; }
  std::size_t size() const { return nodes_.size(); }
  bool follows_point() const { return follows_point_; }

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// The node as an operand for further arithmetic. A constant gives a known Real.
  Real get_real(NodeId id) const;
  const Function& get_function(const Node& node) const { return *functions_[node.function_index]; }
  const std::shared_ptr<const Routine>& get_routine(const Node& call) const {
    return routines_[call.get_routine_index()];
  }
  std::size_t get_list_count() const { return lists_.size(); }
  std::span<const NodeId> get_list(std::uint32_t list_index) const { return lists_[list_index]; }
  std::span<const double> get_coefficients(const Node& dot) const {
    return {&coefficients_[dot.get_coefficient_offset()], lists_[dot.get_list_index()].size()};
  }
  /// The nodes that `node` reads.
  std::span<const NodeId> get_operands(const Node& node) const {
    if (has_operand_list(node.op)) return get_list(node.get_list_index());
    return {node.operands.data(), static_cast<std::size_t>(node.op == Op::kOutput ? 1 : get_arity(node.op))};
  }

  // The arithmetic on Real calls these after it has folded and simplified. They throw SizeLimitError at the limits of
  // size_limit.hpp.

  /// The node of `x`, which is a constant if `x` is known.
  NodeId intern_real(Real x);
  /// The node equal to `node`, which is added if there is none.
  NodeId intern(const Node& node);
  /// Adds `node` without looking for an equal one.
  NodeId append(const Node& node);
  /// These two return the index of the function or list.
  std::uint16_t intern(const Function& function);
  std::uint32_t intern(std::span<const Real> list);
  NodeId append_dot(std::uint32_t list_index, std::span<const Real> coefficients);
  NodeId intern_call(std::uint32_t list_index, std::shared_ptr<const Routine> routine);
  /// Frees the tables that find equal nodes. Later nodes are no longer merged with earlier ones.
  void release_intern_tables();

 private:
  Graph(const Graph&) = default;

  NodeId intern_by_hash(const Node& node);
  NodeId& find_datum_node(std::uint32_t identity);
  NodeId& find_bucket(const Node& node);

  FlatArray<Node> nodes_;
  /// For each node, the first node that had it as its newest operand. Most nodes have only that one user, and are
  /// found without a lookup in the hash table.
  FlatArray<NodeId> first_user_;
  /// The node of each datum, in pages by identity. Data is mostly read in order, which a hash table would scatter.
  std::vector<std::vector<NodeId>> datum_pages_;
  std::vector<NodeId> buckets_;
  std::size_t hashed_node_count_ = 0;
  std::vector<std::vector<NodeId>> lists_;
  std::unordered_map<std::uint64_t, std::uint32_t> list_by_hash_;
  FlatArray<double> coefficients_;
  std::vector<const Function*> functions_;
  std::vector<std::shared_ptr<const Routine>> routines_;
  std::unordered_multimap<std::uint32_t, NodeId> calls_by_list_;
  std::uint32_t input_count_ = 0;
  bool follows_point_ = false;
};

/// For the lifetime of this object, the calling thread's arithmetic on unknown Reals is recorded in `graph`. Recordings
/// nest.
class Recording {
 public:
  explicit Recording(Graph& graph);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  static bool is_active();
  /// The graph being recorded on this thread. Throws Error if there is none.
  static Graph& get_graph();

 private:
  Graph* outer_graph_;
};

/// The private fields of Real, for this component.
struct RealAccess {
  static constexpr std::uint32_t kDataBit = Real::kDataBit;
  /// Set in the origin of a value that was computed from data.
  static constexpr std::uint32_t kDerivedBits = kDataBit | kDataBit >> 1;
  static NodeId get_node(Real x) { return x.node_; }
  static std::uint32_t get_origin(Real x) { return x.origin_; }
  static Real make_real(double value, NodeId node, std::uint32_t origin) { return {value, node, origin}; }
};

/// The node of `x`, or 0 if `x` is known.
inline NodeId get_node_id(Real x) { return RealAccess::get_node(x); }

/// The identity that `Real::datum` was given. Empty for a literal, and for the result of any arithmetic.
inline std::optional<std::uint32_t> get_datum_identity(Real x) {
  const std::uint32_t origin = RealAccess::get_origin(x);
  if ((origin & RealAccess::kDerivedBits) != RealAccess::kDataBit) return std::nullopt;
  return origin & ~RealAccess::kDataBit;
}

/// Whether two Reals are the same node, or the same known number. 0 and -0 differ, and NaN differs from itself.
inline bool are_identical(Real a, Real b) {
  if (get_node_id(a) != get_node_id(b)) return false;
  return !a.is_known() || (a.value() == b.value() && std::signbit(a.value()) == std::signbit(b.value()));
}

inline bool all_known(std::span<const Real> values) { return std::ranges::all_of(values, &Real::is_known); }

/// Whether `x` equals `value` and depends on neither parameters nor data.
inline bool is_literal(Real x, double value) { return x.is_known() && !x.is_from_data() && x.value() == value; }

/// `a * b` for elements of matrices, where a literal 0 is an absent element: the product is then 0 even if the other
/// factor is infinite or NaN. With `operator*` it would be NaN, and so could not be folded.
inline Real multiply_sparse(Real a, Real b) { return is_literal(a, 0) || is_literal(b, 0) ? 0 : a * b; }

/// Folds, simplifies or records a scalar operation that has no Function.
Real apply_op(Op op, Real a, Real b = 0, Real c = 0);

/// Applies the scalar operation of `node`, which belongs to `source`, to other operands.
Real apply_op_of_node(const Graph& source, const Node& node, Real a, Real b, Real c);

/// Records node `id` of `source`, which must not be an input, in the current graph. `values` has an element for each
/// node of `source`: the operands are read from it, and the result is written to it. A call writes all its outputs.
void copy_node(const Graph& source, NodeId id, std::span<Real> values);

}  // namespace lockstep::graph
