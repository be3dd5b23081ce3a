// The transfer rule of each graph operation. An operation without a rule of its own gets the weakest properties.
#include "math/value_properties.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "graph/graph.hpp"

namespace lockstep::math {
namespace {

using graph::Op;

ValueProperties analyse_constant(double value) {
  return {.may_be_negative = value<0, .may_exceed_one = value> 1,
          .may_be_zero = value == 0,
          .may_be_infinite = std::isinf(value),
          .may_be_nan = std::isnan(value),
          .may_be_constant = true};
}

ValueProperties join_properties(ValueProperties a, ValueProperties b) {
  return {.may_be_negative = a.may_be_negative || b.may_be_negative,
          .may_exceed_one = a.may_exceed_one || b.may_exceed_one,
          .may_be_zero = a.may_be_zero || b.may_be_zero,
          .may_be_infinite = a.may_be_infinite || b.may_be_infinite,
          .may_be_nan = a.may_be_nan || b.may_be_nan,
          .may_be_constant = a.may_be_constant || b.may_be_constant};
}

/// `a + b`, or `a - b` if `is_difference`.
ValueProperties analyse_sum(ValueProperties a, ValueProperties b, bool is_difference) {
  ValueProperties sum = join_properties(a, b);
  sum.may_be_negative = sum.may_be_negative || is_difference;
  sum.may_exceed_one = !is_difference || a.may_exceed_one || b.may_be_negative;
  sum.may_be_constant = (a.may_be_constant && b.may_be_constant) || sum.may_be_infinite;
  sum.may_be_zero = sum.may_be_negative ? sum.may_be_constant : a.may_be_zero && b.may_be_zero;
  sum.may_be_nan = sum.may_be_nan || (a.may_be_infinite && b.may_be_infinite);
  return sum;
}

ValueProperties analyse_product(ValueProperties a, ValueProperties b) {
  ValueProperties product = join_properties(a, b);
  product.may_exceed_one = product.may_exceed_one || product.may_be_negative;
  product.may_be_nan = product.may_be_nan || (product.may_be_zero && product.may_be_infinite);
  product.may_be_constant = (a.may_be_constant && b.may_be_constant) || product.may_be_zero || product.may_be_infinite;
  return product;
}

ValueProperties analyse_reciprocal(ValueProperties a) {
  ValueProperties reciprocal = a;
  reciprocal.may_exceed_one = true;
  reciprocal.may_be_zero = a.may_be_infinite;
  reciprocal.may_be_infinite = a.may_be_zero;
  return reciprocal;
}

ValueProperties analyse_magnitude(ValueProperties a) {
  a.may_exceed_one = a.may_exceed_one || a.may_be_negative;
  a.may_be_negative = false;
  return a;
}

ValueProperties analyse_exp(ValueProperties a) {
  a.may_be_negative = false;
  a.may_exceed_one = true;
  a.may_be_zero = a.may_be_infinite;
  return a;
}

ValueProperties analyse_log(ValueProperties a) {
  return {.may_be_negative = true,
          .may_exceed_one = true,
          .may_be_zero = a.may_be_constant,
          .may_be_infinite = a.may_be_zero || a.may_be_infinite,
          .may_be_nan = a.may_be_nan || a.may_be_negative,
          .may_be_constant = a.may_be_constant};
}

/// Unused operands of a function are the constant 0.
ValueProperties analyse_function(std::string_view name, ValueProperties a, ValueProperties b, ValueProperties c) {
  constexpr std::array<std::string_view, 8> kDefinedEverywhere{"identity", "log_sum_exp", "tanh", "tanh_of_half",
                                                               "expm1",    "atan",        "erf",  "log_Phi"};
  if (name == "pow" && !a.may_be_negative) return analyse_exp(analyse_product(analyse_log(a), b));
  if (name == "inv_logit" || name == "log1p_exp" || name == "erfc") {
    ValueProperties positive = analyse_exp(a);
    positive.may_exceed_one = name != "inv_logit";
    return positive;
  }
  const ValueProperties operands = join_properties(a, join_properties(b, c));
  const bool may_be_constant = operands.may_be_infinite || (name == "pow" && a.may_be_zero) ||
                               (a.may_be_constant && b.may_be_constant && c.may_be_constant);
  return {.may_be_negative = true,
          .may_exceed_one = true,
          .may_be_zero = may_be_constant,
          .may_be_infinite = may_be_constant,
          .may_be_nan = operands.may_be_nan || std::ranges::count(kDefinedEverywhere, name) == 0,
          .may_be_constant = may_be_constant};
}

}  // namespace

ValueProperties ValueAnalysis::get_properties(Real x) {
  if (x.is_known()) return analyse_constant(x.value());
  const graph::NodeId node_id = graph::get_node_id(x);
  while (node_properties_.size() <= node_id) {
    node_properties_.push_back(analyse_node(static_cast<graph::NodeId>(node_properties_.size())));
  }
  return node_properties_[node_id];
}

void ValueAnalysis::declare_bounds(Real x, double lower, double upper) {
  const ValueProperties derived = get_properties(x);
  // Where a constraining transform gives NaN, its Jacobian rejects the point.
  node_properties_[graph::get_node_id(x)] = {.may_be_negative = derived.may_be_negative && lower < 0,
                                             .may_exceed_one = derived.may_exceed_one && upper > 1};
}

ValueProperties ValueAnalysis::analyse_list(std::uint32_t list_id) {
  if (list_id != cached_list_id_) {
    cached_list_id_ = list_id;
    cached_list_properties_ = {};
    for (const graph::NodeId operand : graph::Recording::get_graph().get_list(list_id)) {
      cached_list_properties_ = join_properties(cached_list_properties_, node_properties_[operand]);
    }
  }
  return cached_list_properties_;
}

ValueProperties ValueAnalysis::analyse_node(std::uint32_t node_id) {
  const graph::Graph& graph = graph::Recording::get_graph();
  const graph::Node& node = graph[node_id];
  const auto operand = [&](std::size_t index) { return node_properties_[node.operands[index]]; };
  if (is_condition(node.op)) return {.may_be_zero = true, .may_be_constant = true};
  switch (node.op) {
    case Op::kInput: return {.may_be_negative = true, .may_exceed_one = true};
    case Op::kConstant: return analyse_constant(node.get_constant());
    case Op::kDot: {
      const ValueProperties list = analyse_list(node.operands[0]);
      const bool is_zero = std::ranges::all_of(graph.get_coefficients(node), [](double c) { return c == 0; });
      return {.may_be_negative = true,
              .may_exceed_one = true,
              .may_be_zero = is_zero,
              .may_be_infinite = list.may_be_infinite,
              .may_be_nan = list.may_be_nan || list.may_be_infinite,
              .may_be_constant = is_zero || list.may_be_infinite};
    }
    case Op::kTerm: return operand(0);
    case Op::kNeg: return analyse_product(analyse_constant(-1), operand(0));
    case Op::kAbs:
    case Op::kSquare: return analyse_magnitude(operand(0));
    case Op::kSqrt: {
      ValueProperties root = analyse_magnitude(operand(0));
      root.may_be_nan = root.may_be_nan || operand(0).may_be_negative;
      return root;
    }
    case Op::kFloor: return join_properties(operand(0), analyse_constant(0));
    case Op::kExp: return analyse_exp(operand(0));
    case Op::kLog: return analyse_log(operand(0));
    case Op::kAdd: return analyse_sum(operand(0), operand(1), false);
    case Op::kSub: {
      ValueProperties difference = analyse_sum(operand(0), operand(1), true);
      const Real minuend = graph.get_real(node.operands[0]);
      if (minuend.is_known() && minuend.value() >= 1 && !operand(1).may_exceed_one) difference.may_be_negative = false;
      if (node.operands[0] == node.operands[1]) difference = join_properties(difference, analyse_constant(0));
      return difference;
    }
    case Op::kMul: return analyse_product(operand(0), operand(1));
    case Op::kDiv: return analyse_product(operand(0), analyse_reciprocal(operand(1)));
    case Op::kMin:
    case Op::kMax: return join_properties(operand(0), operand(1));
    case Op::kSelect: return join_properties(operand(1), operand(2));
    case Op::kApply: return analyse_function(graph.get_function(node).name, operand(0), operand(1), operand(2));
    default: return {.may_be_negative = true, .may_exceed_one = true, .may_be_nan = true};
  }
}

}  // namespace lockstep::math
