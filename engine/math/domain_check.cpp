// Decides for each check whether it fails now, is proved, or is traced.
#include "math/domain_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <lockstep/builder.hpp>

#include "graph/graph.hpp"

namespace lockstep::math {
namespace {

struct DomainRule {
  Interval closure;
  bool is_open;
  const char* text;
};

DomainRule get_domain_rule(Domain domain) {
  switch (domain) {
    case Domain::kFinite: return {{}, true, "finite"};
    case Domain::kPositive: return {{0, kInf}, true, "positive and finite"};
    case Domain::kNonNegative: return {{0, kInf}, false, "at least 0"};
    case Domain::kProbability: return {{0, 1}, false, "between 0 and 1"};
    case Domain::kOpenProbability: return {{0, 1}, true, "above 0 and below 1"};
    case Domain::kAny: break;
  }
  return {{}, false, "a number"};
}

/// `v` if `x` is sqrt(v), and otherwise `x`. A sign check on `v` lets the graph eliminate the square root.
Real remove_square_root(Real x) {
  const graph::Graph& graph = graph::Recording::get_graph();
  const graph::Node& node = graph[graph::get_node_id(x)];
  return node.op == graph::Op::kSqrt && !graph.follows_point() ? graph.get_real(node.operands[0]) : x;
}

}  // namespace

Interval get_closure(Domain domain) { return get_domain_rule(domain).closure; }

void DomainCheck::require(Real condition, const char* operand_name, const Operand& value, const char* rule) {
  if (is_known_true(condition)) return;
  if (condition.is_known() && context_.is_unconditional()) {
    throw DomainError(
        fmt::format("{}: the {} is {}, but must be {}", function_name_, operand_name, describe(context_, value), rule));
  }
  is_valid_ = is_valid_ && condition;
}

void DomainCheck::require_in(Domain domain, const char* operand_name, Real value) {
  const DomainRule rule = get_domain_rule(domain);
  const auto require_rule = [&](Real condition) { require(condition, operand_name, value, rule.text); };
  const auto [lower, upper] = rule.closure;
  if (value.is_known()) {
    const double number = value.value();
    return require_rule(rule.is_open ? number > lower && number < upper : number >= lower && number <= upper);
  }
  const ValueProperties properties = context_.get_properties(value);
  if (rule.is_open && upper == kInf && properties.may_be_infinite) require_rule(abs(value) < kInf);
  if (lower == -kInf) {
    if (properties.may_be_nan) context_.reject_if_nan(value);
    return;
  }
  if (properties.may_be_negative || properties.may_be_nan || (rule.is_open && properties.may_be_zero)) {
    require_rule(rule.is_open ? remove_square_root(value) > 0 : remove_square_root(value) >= 0);
  }
  if (upper == 1 && (properties.may_exceed_one || (rule.is_open && properties.may_be_constant))) {
    require_rule(rule.is_open ? value < 1 : value <= 1);
  }
}

void DomainCheck::require_in_or_nan(Interval bounds, const char* operand_name, Real value, const char* rule) {
  const Interval range = context_.get_range(value);
  if (range.lower < bounds.lower) require(!(value < bounds.lower), operand_name, value, rule);
  if (range.upper > bounds.upper) require(!(value > bounds.upper), operand_name, value, rule);
}

Real DomainCheck::apply_checks(Real result) {
  if (is_known_true(is_valid_)) return result;
  const Real guarded_result = result + make_guard(is_valid_);
  context_.reject_if_nan(guarded_result);
  return guarded_result;
}

std::string describe(const Context& context, const Operand& x) {
  if (!x.is_array()) {
    const std::string name = context.get_datum_name(x.scalar());
    return name.empty() ? fmt::format("{}", x.scalar().value()) : fmt::format("{} ({})", x.scalar().value(), name);
  }
  constexpr std::size_t kMaxPrintedCount = 6;
  std::string list;
  for (const Real element : x.elements().first(std::min(kMaxPrintedCount, x.elements().size()))) {
    list += fmt::format("{}{}", list.empty() ? "" : ", ", element.value());
  }
  return fmt::format("[{}{}]", list, x.elements().size() > kMaxPrintedCount ? ", ..." : "");
}

}  // namespace lockstep::math
