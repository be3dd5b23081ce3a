// Constants, and the functions of numbers, which also apply to each element of a container.
#include <lockstep/functions.hpp>
#include <numbers>

#include "math/functions.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

Real truncate_to_int(const Real* x) { return select(x[0] < 0, 0 - floor(-x[0]), floor(x[0])); }

Value to_int(const BuiltinCall& call) {
  for (const Real x : call.get_elements(0)) {
    call.require(abs(x) <= std::numeric_limits<std::int32_t>::max(), "the value is outside the range of an int");
  }
  std::vector<Real> integers;
  integers.reserve(call[0].size());
  for (const Real& x : call.get_elements(0)) integers.push_back(truncate_to_int(&x));
  return {call[0].dims(), std::move(integers)};
}

Real compute_binomial_coefficient(const Real* x) {
  return select(x[1] > x[0], 0, floor(exp(lchoose(x[0], x[1])) + 0.5));
}

void check_binomial_coefficient(math::DomainCheck& check, const Real* x) {
  check.require_in(math::Domain::kNonNegative, "first argument", x[0]);
  check.require_in(math::Domain::kNonNegative, "second argument", x[1]);
  const Real result = compute_binomial_coefficient(x);
  check.require(result <= std::numeric_limits<std::int32_t>::max(), "result", result, "in the range of an int");
}

Value apply_hypergeometric_pfq(const BuiltinCall& call) {
  std::vector<Real> operands;
  for (const Value& argument : call.get_arguments()) {
    operands.insert(operands.end(), argument.elements().begin(), argument.elements().end());
  }
  call.require_in(math::Domain::kFinite, "argument", operands);
  const Real result = math::hypergeometric_pfq(call[0].size(), operands);
  call.require(result <= kInfinity, "the series does not converge");
  return result;
}

Builtin make_builtin(const math::ScalarFunction& function, std::string signatures) {
  return {.name = std::string(function.name),
          .signatures = std::move(signatures),
          .scalar = function.apply,
          .is_discontinuous = function.is_discontinuous,
          .check_domain = function.check_domain};
}

}  // namespace

FunctionGroup make_scalar_functions() {
  using X = const Real*;
  const std::string binary_int_signature = "each_int(each_int, each_int)";
  FunctionGroup group{"Functions of numbers",
                      {{"pi", "real()", apply_elementwise, [](X) { return Real(std::numbers::pi); }},
                       {"e", "real()", apply_elementwise, [](X) { return Real(std::numbers::e); }},
                       {"sqrt2", "real()", apply_elementwise, [](X) { return Real(std::numbers::sqrt2); }},
                       {"log2", "real()", apply_elementwise, [](X) { return Real(std::numbers::ln2); }},
                       {"log10", "real()", apply_elementwise, [](X) { return Real(std::numbers::ln10); }},
                       {"not_a_number", "real()", apply_elementwise, [](X) { return Real(kNotANumber); }},
                       {"positive_infinity", "real()", apply_elementwise, [](X) { return Real(kInfinity); }},
                       {"negative_infinity", "real()", apply_elementwise, [](X) { return Real(-kInfinity); }},
                       {"machine_precision", "real()", apply_elementwise,
                        [](X) { return Real(std::numeric_limits<double>::epsilon()); }},
                       {"abs", "each_int(each_int)", apply_elementwise, [](X x) { return abs(x[0]); }},
                       {"min", "N(N, N)", apply_elementwise, [](X x) { return min(x[0], x[1]); }},
                       {"max", "N(N, N)", apply_elementwise, [](X x) { return max(x[0], x[1]); }},
                       {"is_nan", "int(real)", apply_elementwise, [](X x) { return !(x[0] <= kInfinity); }},
                       {"is_inf", "int(real)", apply_elementwise, [](X x) { return abs(x[0]) == kInfinity; }},
                       {"int_step", "int(real)", apply_elementwise, [](X x) { return x[0] > 0; }, true},
                       {"to_int", "each_int(each)", to_int, nullptr, true},
                       {.name = "choose",
                        .signatures = binary_int_signature,
                        .scalar = compute_binomial_coefficient,
                        .check_domain = check_binomial_coefficient},
                       make_builtin(*math::find_scalar_function("rising_factorial"), binary_int_signature),
                       make_builtin(*math::find_scalar_function("falling_factorial"), binary_int_signature),
                       {"hypergeometric_pFq", "real(list, list, real)", apply_hypergeometric_pfq},
                       {"hypergeometric_3F2", "real(list, list, real)", [](const BuiltinCall& c) {
                          c.check_equal_sizes(c[0].size(), 3);
                          c.check_equal_sizes(c[1].size(), 2);
                          return apply_hypergeometric_pfq(c);
                        }}}};

  for (const math::ScalarFunction& function : math::get_scalar_functions()) {
    std::string signature = "each(each";
    for (std::size_t i = 1; i < function.arity; ++i) signature += ", each";
    group.functions.push_back(make_builtin(function, signature + ")"));
  }
  return group;
}

}  // namespace lockstep::stan
