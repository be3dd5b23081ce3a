// Runs a family's definition between the checks that all families share.
#include "math/family_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <lockstep/builder.hpp>
#include <lockstep/distributions.hpp>
#include <unordered_map>
#include <utility>

#include "graph/graph.hpp"
#include "math/deviance.hpp"
#include "math/linear_algebra.hpp"

namespace lockstep::math {
namespace {

bool is_integer_form(Form form) { return form == Form::kInteger || form == Form::kIntegers; }

void check_feature(bool is_available, const Family& family, const char* feature) {
  if (!is_available) throw Error(fmt::format("{} has no {}", family.name, feature));
}

}  // namespace

const std::vector<Family>& get_families() {
  static const std::vector<Family> all = [] {
    std::vector<Family> list;
    for (const auto make : {make_unbounded_families, make_positive_families, make_bounded_families, make_count_families,
                            make_category_families, make_multivariate_families}) {
      std::ranges::move(make(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

const Family* find_family(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Family*> map;
    for (const Family& family : get_families()) map[family.name] = &family;
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

void FamilyCall::require_operand(const OperandSpec& spec, Real value) {
  require_in(spec.domain, spec.name, value);
  if (is_integer_form(spec.form) && value.is_known()) require(value == floor(value), spec.name, value, "an integer");
}

void FamilyCall::require_variate(Real condition, const char* rule) {
  if (!(condition.is_known() && is_unconditional_datum())) require(condition, get_family().variate.name, x, rule);
}

void FamilyCall::require_simplex(const char* operand_name, std::span<const Real> vector) {
  if (get_context().is_declared_simplex(vector)) return;
  require(is_simplex(vector), operand_name, vector, "non-negative and sum to 1");
}

void FamilyCall::require_size(const char* operand_name, std::size_t size, std::size_t expected_size) const {
  if (size == expected_size) return;
  throw Error(fmt::format("{}: the {} has size {}, but must have size {}", get_family().name, operand_name, size,
                          expected_size));
}

void FamilyCall::check_square(const char* operand_name, const Operand& matrix, std::size_t n) const {
  require_size(operand_name, matrix.rows(), n);
  require_size(operand_name, matrix.elements().size(), n * n);
}

std::vector<Real> FamilyCall::get_cholesky_factor(const char* operand_name, const Operand& matrix, std::size_t n) {
  check_square(operand_name, matrix, n);
  std::vector<Real> lower(matrix.elements().begin(), matrix.elements().end());
  for (std::size_t row = 0; row < n; ++row) {
    const Real diagonal = lower[row * n + row];
    const ValueProperties properties = get_context().get_properties(diagonal);
    if (properties.may_be_negative || properties.may_be_zero || properties.may_be_nan) {
      require(diagonal > 0, operand_name, matrix, "a Cholesky factor, with a positive diagonal");
    }
    for (std::size_t column = row + 1; column < n; ++column) {
      const Real element = std::exchange(lower[row * n + column], 0);
      require(abs(element) <= 0, operand_name, matrix, "a Cholesky factor, with zeros above the diagonal");
    }
  }
  return lower;
}

std::vector<Real> FamilyCall::compute_cholesky_factor(const char* operand_name, const Operand& matrix, std::size_t n) {
  check_square(operand_name, matrix, n);
  std::vector<Real> lower = get_context().compute_cholesky_factor(matrix.elements(), n);
  require(has_positive_diagonal(lower, n), operand_name, matrix, "symmetric and positive definite");
  return lower;
}

std::size_t FamilyCall::get_loop_count(Real n, const char* operand_name) {
  // Each iteration records some tens of nodes, so more would exceed the size limit of a graph.
  constexpr double kMaxLoopCount = 1e7;
  const double count = get_context().concrete(n, operand_name);
  if (count > kMaxLoopCount) {
    throw Error(
        fmt::format("{}: {} is {}, and the limit is {}", get_family().name, operand_name, count, kMaxLoopCount));
  }
  return count > 0 ? static_cast<std::size_t>(count) : 0;
}

void FamilyCall::restrict_support(Real lower, Real upper) {
  const Interval range = get_context().get_range(x);
  if (!(lower.is_known() && range.lower >= lower.value())) mark_below_support(x < lower);
  if (!(upper.is_known() && range.upper <= upper.value())) mark_above_support(x > upper);
}

bool FamilyCall::is_moderate(Real shape) const { return get_context().get_range(shape).upper <= kMaxModerateShape; }

std::span<const Real> FamilyCall::find_expansion_point(std::span<const Real> variate) const {
  const auto arguments = std::span(distribution_.arguments).first(get_family().arguments.size());
  const auto is_known = [](const Operand& argument) { return graph::all_known(argument.elements()); };
  if (!graph::all_known(variate) || std::ranges::all_of(arguments, is_known)) return variate;
  return get_context().get_expansion_points().find_point(distribution_, variate);
}

void FamilyCall::check_form(const OperandSpec& spec, const Operand& operand) const {
  const bool must_be_scalar = spec.form == Form::kReal || spec.form == Form::kInteger;
  if (must_be_scalar != operand.is_array()) return;
  throw Error(
      fmt::format("{}: the {} must be {}", get_family().name, spec.name, must_be_scalar ? "one number" : "an array"));
}

void FamilyCall::check_arguments() {
  for (std::size_t i = 0; i < get_family().arguments.size(); ++i) {
    const OperandSpec& spec = get_family().arguments[i];
    check_form(spec, get_argument(i));
    for (const Real value : get_argument(i).elements()) require_operand(spec, value);
  }
}

void FamilyCall::check_scalar_variate(Domain domain) {
  // As in require_variate. A constant within the closed support, such as the bound of T[0, ], is accepted likewise.
  const Interval support = get_closure(get_family().variate.domain);
  const bool is_supported_constant =
      x.is_known() && get_context().is_unconditional() && x.value() >= support.lower && x.value() <= support.upper;
  require_in(is_unconditional_datum() || is_supported_constant ? Domain::kAny : domain, get_family().variate.name, x);
}

void FamilyCall::check_density_variate() {
  const OperandSpec& spec = get_family().variate;
  check_form(spec, variate_);
  if (get_family().is_discrete() || !get_family().is_univariate()) {
    for (const Real value : variate_.elements()) require_operand(spec, value);
    return;
  }
  const Domain checked_domain = get_family().density_domain.value_or(spec.domain);
  check_scalar_variate(checked_domain);
  const Interval support = get_closure(spec.domain);
  if (support.lower == 0 && (x.is_known() || get_closure(checked_domain).lower < 0)) restrict_support(0, support.upper);
  if (get_context().get_properties(x).may_be_infinite) mark_above_support(abs(x) >= kInf);
}

void FamilyCall::check_tail_variate() {
  const Family& family = get_family();
  check_form(family.variate, variate_);
  check_scalar_variate(family.tail_domain.value_or(family.is_discrete() ? Domain::kAny : family.variate.domain));
  // A continuous tail is constant at the ends of the support too, where its formula has no derivative.
  const Interval support = get_closure(family.variate.domain);
  const bool may_be_infinite = get_context().get_properties(x).may_be_infinite;
  if (may_be_infinite || support.lower == 0) {
    mark_below_support(family.is_discrete() && support.lower == 0 ? x < 0 : x <= support.lower);
  }
  if (may_be_infinite || support.upper == 1) mark_above_support(x >= support.upper);
}

Real log_density(Context& context, const Operand& x, const Distribution& distribution) {
  FamilyCall call(context, x, distribution);
  context.get_expansion_points().begin_call();
  call.check_density_variate();
  call.check_arguments();
  const Real value = distribution.family->log_density(call);
  return graph::mark_term(call.apply_checks(select(call.is_below_support() || call.is_above_support(), -kInf, value)));
}

Real log_tail(Context& context, Real x, const Distribution& distribution, bool is_upper_tail) {
  check_feature(distribution.family->log_tail != nullptr, *distribution.family, "distribution function");
  const Operand variate(x);
  FamilyCall call(context, variate, distribution, is_upper_tail);
  call.check_tail_variate();
  call.check_arguments();
  const Real value = distribution.family->log_tail(call);
  const Real value_unless_below = select(call.is_above_support(), is_upper_tail ? -kInf : 0, value);
  return graph::mark_term(
      call.apply_checks(select(call.is_below_support(), is_upper_tail ? 0 : -kInf, value_unless_below)));
}

std::vector<Real> draw_variate(Context& context, const Distribution& distribution) {
  const Family& family = *distribution.family;
  check_feature(family.random != nullptr || family.random_array != nullptr, family, "random variates");
  const Operand no_variate;
  FamilyCall call(context, no_variate, distribution);
  call.check_arguments();
  std::vector<Real> variate = family.random != nullptr ? std::vector{family.random(call)} : family.random_array(call);
  call.register_checks();
  return variate;
}

Real compute_mean(Context& context, const Distribution& distribution) {
  const Operand no_variate;
  FamilyCall call(context, no_variate, distribution);
  return distribution.family->mean == nullptr ? kNaN : distribution.family->mean(call);
}

std::string describe(const Distribution& distribution) {
  std::string list;
  for (std::size_t i = 0; i < distribution.family->arguments.size(); ++i) {
    const Operand& argument = distribution.arguments[i];
    list += fmt::format("{}{}", i == 0 ? "" : ", ",
                        argument.is_array() ? "[...]" : fmt::format("{}", argument.scalar().value()));
  }
  return fmt::format("{}({})", distribution.family->name, list);
}

}  // namespace lockstep::math

namespace lockstep {

Distribution named(std::string_view family, std::initializer_list<Operand> arguments) {
  Distribution distribution{math::find_family(family), {}};
  if (distribution.family == nullptr) throw Error(fmt::format("there is no distribution named '{}'", family));
  const std::size_t count = distribution.family->arguments.size();
  if (arguments.size() < count || arguments.size() > distribution.arguments.size()) {
    throw Error(fmt::format("{} takes {} arguments, but was given {}", family, count, arguments.size()));
  }
  std::ranges::copy(arguments, distribution.arguments.begin());
  return distribution;
}

}  // namespace lockstep
