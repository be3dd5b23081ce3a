// Arithmetic on the traced number: constant folding, algebraic simplification, and recording.
#include <algorithm>
#include <optional>

#include "graph/graph.hpp"

namespace lockstep::graph {
namespace {

/// The origin of a folded value. Equal computations on the same data get the same origin, and so the same node.
std::uint32_t compute_folded_origin(Op op, Real a, Real b, Real c) {
  const std::uint64_t operands = std::uint64_t{RealAccess::get_origin(a)} << 32 | RealAccess::get_origin(b);
  if ((operands | RealAccess::get_origin(c)) == 0) return 0;
  const std::uint64_t hash =
      combine_hash(operands, std::uint64_t{RealAccess::get_origin(c)} << 8 | static_cast<unsigned>(op));
  return static_cast<std::uint32_t>(hash >> 32) | RealAccess::kDerivedBits;
}

std::uint32_t get_traced_origin(bool from_data) { return from_data ? RealAccess::kDerivedBits : 0; }

bool any_from_data(std::span<const Real> xs) { return std::ranges::any_of(xs, &Real::is_from_data); }

/// Returns `x`, marked as dependent on data if `from_data`.
Real propagate_data_dependence(Real x, bool from_data) {
  return x.is_from_data() || !from_data ? x
                                        : RealAccess::make_real(x.value(), get_node_id(x), RealAccess::kDerivedBits);
}

// The identities apply to literals and never to data, so that the structure of a graph does not follow the data's
// values.

std::optional<Real> simplify_addition(Real a, Real b) {
  if (is_literal(a, 0)) return b;
  if (is_literal(b, 0)) return a;
  return std::nullopt;
}

/// 0 * x is not simplified. It is NaN if x is infinite or NaN, and that rejects the point.
std::optional<Real> simplify_multiplication(Real a, Real b) {
  if (is_literal(a, 1)) return b;
  if (is_literal(b, 1)) return a;
  if (is_literal(a, -1)) return -b;
  if (is_literal(b, -1)) return -a;
  if (are_identical(a, b)) return square(a);
  return std::nullopt;
}

/// `op` is kAnd or kOr. A known operand decides even if it is data, as a branch on data does.
std::optional<Real> simplify_logical(Op op, Real a, Real b) {
  if (!a.is_known() && !b.is_known()) return std::nullopt;
  const Real unknown = a.is_known() ? b : a;
  const bool is_true = (a.is_known() ? a : b).value() != 0;
  if (is_true == (op == Op::kOr)) return Real(is_true);
  return is_condition(Recording::get_graph()[get_node_id(unknown)].op) ? unknown : unknown != 0;
}

std::optional<Real> simplify_select(Real condition, Real if_true, Real if_false) {
  if (condition.is_known()) return condition.value() != 0 ? if_true : if_false;
  if (are_identical(if_true, if_false)) return if_true;
  return std::nullopt;
}

/// At least one operand is unknown.
std::optional<Real> apply_identity(Op op, Real a, Real b, Real c) {
  if (op == Op::kAdd) return simplify_addition(a, b);
  if (op == Op::kSub && is_literal(b, 0)) return a;  // 0 - b is not -b, which is -0 for b = 0
  if (op == Op::kMul) return simplify_multiplication(a, b);
  if (op == Op::kDiv && is_literal(b, 1)) return a;
  if (op == Op::kAnd || op == Op::kOr) return simplify_logical(op, a, b);
  if (op == Op::kSelect) return simplify_select(a, b, c);
  return std::nullopt;
}

/// Returns a cheaper form of the unary `op` applied to the result of `inner`, if there is one. Each form keeps the
/// domain. log(exp(x)) becomes x, which is the exact value even where exp(x) overflows or underflows.
std::optional<Real> simplify_composition(const Graph& graph, Op op, const Node inner) {
  const auto operand = [&](int i) { return graph.get_real(inner.operands[i]); };
  if (inner.op == Op::kNeg) {
    if (op == Op::kNeg) return operand(0);
    if (op == Op::kAbs || op == Op::kSquare) return apply_op(op, operand(0));
  }
  const auto square_of_root = [&](NodeId v) {
    return graph[v].op == Op::kExp ? graph.get_real(v) : apply(kNonNegative, graph.get_real(v));
  };
  if (op == Op::kSquare && inner.op == Op::kSqrt) return square_of_root(inner.operands[0]);
  if (op == Op::kLog && inner.op == Op::kExp) return operand(0);
  if (op == Op::kLog && inner.op == Op::kSqrt) return 0.5 * log(operand(0));
  if (op == Op::kSquare && inner.op == Op::kDiv && graph[inner.operands[1]].op == Op::kSqrt) {
    const Real numerator = square(operand(0));
    return numerator / square_of_root(graph[inner.operands[1]].operands[0]);
  }
  return std::nullopt;
}

/// `compute_value` is called if the operands are known or the trace follows a point.
template <class ComputeValue>
Real record_operation(Op op, const Function* function, Real a, Real b, Real c, ComputeValue compute_value) {
  if (a.is_known() && b.is_known() && c.is_known())
    return RealAccess::make_real(compute_value(), 0, compute_folded_origin(op, a, b, c));
  Graph& graph = Recording::get_graph();
  const bool from_data = a.is_from_data() || b.is_from_data() || c.is_from_data();
  if (const auto simpler = apply_identity(op, a, b, c)) return propagate_data_dependence(*simpler, from_data);
  if (get_arity(op) == 1 && !graph.follows_point()) {
    if (const auto simpler = simplify_composition(graph, op, graph[get_node_id(a)]))
      return propagate_data_dependence(*simpler, from_data);
  }
  Node node{op, function != nullptr ? graph.intern(*function) : std::uint16_t{0}, {}};
  const std::array operands{a, b, c};
  for (int i = 0; i < get_arity(op); ++i) node.operands[i] = graph.intern_real(operands[i]);
  return RealAccess::make_real(graph.follows_point() ? compute_value() : kNaN, graph.intern(node),
                               get_traced_origin(from_data));
}

/// Shorter dot products run faster as scalar multiplications.
constexpr std::size_t kMinDotLength = 6;

/// Whether `coefficients` times `xs` should be a kDot node: known, dense and long enough.
bool should_record_dot(std::span<const Real> coefficients, std::span<const Real> xs) {
  if (xs.size() < kMinDotLength || !all_known(coefficients)) return false;
  const auto holds_for_majority = [](std::span<const Real> side, auto predicate) {
    return 2 * static_cast<std::size_t>(std::ranges::count_if(side, predicate)) > side.size();
  };
  return !holds_for_majority(xs, &Real::is_known) &&
         !holds_for_majority(coefficients, [](Real x) { return is_literal(x, 0); });
}

Real record_dot(std::uint32_t list_index, std::span<const Real> coefficients, std::span<const Real> xs,
                bool from_data) {
  Graph& graph = Recording::get_graph();
  double value = graph.follows_point() ? 0 : kNaN;
  for (std::size_t i = 0; graph.follows_point() && i < xs.size(); ++i) value += coefficients[i].value() * xs[i].value();
  return RealAccess::make_real(value, graph.append_dot(list_index, coefficients), get_traced_origin(from_data));
}

/// `operate`, with the folding inline: transformed data and untraceable code spend their time here.
template <Op kOp>
Real operate_inline(Real a, Real b) {
  if (!a.is_known() || !b.is_known()) return apply_op(kOp, a, b);
  return RealAccess::make_real(evaluate_op(kOp, a.value(), b.value(), 0), 0, compute_folded_origin(kOp, a, b, 0));
}

}  // namespace

constexpr Function kNonNegative{"non_negative", [](double v, double, double) { return v >= 0 ? v : kNaN; },
                                [](int, Real, Real, Real, Real) { return Real(1); },
                                [](Real v, Real, Real) { return select(v >= 0, v, kNaN); }};

Real apply_op(Op op, Real a, Real b, Real c) {
  return record_operation(op, nullptr, a, b, c, [&] { return evaluate_op(op, a.value(), b.value(), c.value()); });
}

Real apply(const Function& function, Real a, Real b, Real c) {
  return record_operation(Op::kApply, &function, a, b, c,
                          [&] { return function.value(a.value(), b.value(), c.value()); });
}

Real apply_where(Real needed, const Function& function, Real a, Real b) {
  if (needed.is_known() && needed.value() == 0) return 0;
  return record_operation(Op::kApplyWhere, &function, a, b, needed,
                          [&] { return function.value(a.value(), b.value(), 0); });
}

Real apply_op_of_node(const Graph& source, const Node& node, Real a, Real b, Real c) {
  if (node.op == Op::kApply) return apply(source.get_function(node), a, b, c);
  if (node.op == Op::kApplyWhere) return apply_where(c, source.get_function(node), a, b);
  return apply_op(node.op, a, b, c);
}

void copy_node(const Graph& source, NodeId id, std::span<Real> values) {
  const Node& node = source[id];
  std::vector<Real> operands;
  for (const NodeId operand : source.get_operands(node)) operands.push_back(values[operand]);
  if (node.op == Op::kConstant) {
    values[id] = source.get_real(id);
  } else if (node.op == Op::kDot) {
    // The node does not say which coefficients were literals, so all become data, which no identity applies to.
    std::vector<Real> coefficients;
    for (const double value : source.get_coefficients(node)) {
      coefficients.push_back(RealAccess::make_real(value, 0, RealAccess::kDerivedBits));
    }
    values[id] = all_known(operands)
                     ? dot(coefficients, operands)
                     : record_dot(Recording::get_graph().intern(operands), coefficients, operands, true);
  } else if (node.op == Op::kCall) {
    std::ranges::copy(call_routine(source.get_routine(node), operands), values.begin() + id + 1);
  } else if (node.op != Op::kOutput) {
    operands.resize(3);
    values[id] = apply_op_of_node(source, node, operands[0], operands[1], operands[2]);
  }
}

std::vector<Real> call_routine(std::shared_ptr<const Routine> routine, std::span<const Real> inputs) {
  const bool is_known = all_known(inputs);
  std::vector<double> values(routine->get_output_count(), kNaN);
  if (is_known || Recording::get_graph().follows_point()) {
    std::vector<double> arguments(inputs.size());
    std::ranges::transform(inputs, arguments.begin(), &Real::value);
    routine->evaluate(arguments, values);
  }
  NodeId node =
      is_known ? 0 : Recording::get_graph().intern_call(Recording::get_graph().intern(inputs), std::move(routine));
  const bool from_data = any_from_data(inputs);
  std::vector<Real> outputs;
  outputs.reserve(values.size());
  for (const double value : values) {
    const auto identity = static_cast<std::uint32_t>(outputs.size());
    const Real folded = RealAccess::make_real(value, 0, from_data ? identity | RealAccess::kDerivedBits : 0);
    outputs.push_back(is_known ? folded : RealAccess::make_real(value, ++node, get_traced_origin(from_data)));
  }
  return outputs;
}

Real mark_term(Real x) { return x.is_known() ? x : apply_op(Op::kTerm, x); }

}  // namespace lockstep::graph

namespace lockstep {

using graph::apply_op;
using graph::Op;
using graph::operate_inline;

Real operator+(Real a, Real b) { return operate_inline<Op::kAdd>(a, b); }
Real operator-(Real a, Real b) { return operate_inline<Op::kSub>(a, b); }
Real operator*(Real a, Real b) { return operate_inline<Op::kMul>(a, b); }
Real operator/(Real a, Real b) { return operate_inline<Op::kDiv>(a, b); }
Real operator-(Real x) { return apply_op(Op::kNeg, x); }
Real operator<(Real a, Real b) { return operate_inline<Op::kLess>(a, b); }
Real operator<=(Real a, Real b) { return operate_inline<Op::kLessEqual>(a, b); }
Real operator==(Real a, Real b) { return operate_inline<Op::kEqual>(a, b); }
Real operator!(Real x) { return apply_op(Op::kNot, x); }
Real operator&&(Real a, Real b) { return apply_op(Op::kAnd, a, b); }
Real operator||(Real a, Real b) { return apply_op(Op::kOr, a, b); }
Real select(Real condition, Real a, Real b) { return apply_op(Op::kSelect, condition, a, b); }
Real abs(Real x) { return apply_op(Op::kAbs, x); }
Real sqrt(Real x) { return apply_op(Op::kSqrt, x); }
Real square(Real x) { return apply_op(Op::kSquare, x); }
Real floor(Real x) { return apply_op(Op::kFloor, x); }
Real exp(Real x) { return apply_op(Op::kExp, x); }
Real log(Real x) { return apply_op(Op::kLog, x); }
Real min(Real a, Real b) { return apply_op(Op::kMin, a, b); }
Real max(Real a, Real b) { return apply_op(Op::kMax, a, b); }

Real sum(std::span<const Real> terms) {
  Real total = 0;
  for (const Real x : terms) total += x;
  return total;
}

Real dot(std::span<const Real> a, std::span<const Real> b) {
  if (graph::should_record_dot(b, a)) std::swap(a, b);
  return multiply(a, 1, b).front();
}

std::vector<Real> multiply(std::span<const Real> matrix, std::size_t rows, std::span<const Real> vector) {
  std::vector<Real> product(rows);
  std::optional<std::uint32_t> list_index;
  const bool vector_from_data = graph::any_from_data(vector);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto row = matrix.subspan(i * vector.size(), vector.size());
    if (graph::should_record_dot(row, vector)) {
      if (!list_index) list_index = graph::Recording::get_graph().intern(vector);
      product[i] = graph::record_dot(*list_index, row, vector, vector_from_data || graph::any_from_data(row));
    } else if (graph::should_record_dot(vector, row)) {
      product[i] = dot(vector, row);
    } else {
      for (std::size_t k = 0; k < row.size(); ++k) {
        product[i] += rows > 1 ? graph::multiply_sparse(row[k], vector[k]) : row[k] * vector[k];
      }
    }
  }
  return product;
}

}  // namespace lockstep
