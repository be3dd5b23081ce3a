// The table of Stan's scalar functions.
#include "math/functions.hpp"

#include <algorithm>
#include <cmath>

#include "graph/graph.hpp"
#include "math/dual.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

using Unary = Real (*)(Real);
using Binary = Real (*)(Real, Real);
using Ternary = Real (*)(Real, Real, Real);

template <Unary kFunction>
constexpr ScalarFunction make_unary(std::string_view name, bool is_discontinuous = false) {
  return {name, 1, [](const Real* x) { return kFunction(x[0]); }, is_discontinuous};
}
template <Binary kFunction>
constexpr ScalarFunction make_binary(std::string_view name, bool is_discontinuous = false) {
  return {name, 2, [](const Real* x) { return kFunction(x[0], x[1]); }, is_discontinuous};
}
template <Ternary kFunction>
constexpr ScalarFunction make_ternary(std::string_view name) {
  return {name, 3, [](const Real* x) { return kFunction(x[0], x[1], x[2]); }};
}

constexpr ScalarFunction add_check(ScalarFunction function, void (*check_domain)(DomainCheck&, const Real*)) {
  function.check_domain = check_domain;
  return function;
}

constexpr const char* kOrdinalNames[] = {"first argument", "second argument", "third argument", "fourth argument"};

/// Requires each operand to lie in the corresponding domain.
template <Domain... kDomains>
void check_domains(DomainCheck& check, const Real* x) {
  std::size_t index = 0;
  for (const Domain domain : {kDomains...}) {
    check.require_in(domain, sizeof...(kDomains) == 1 ? "argument" : kOrdinalNames[index], x[index]);
    ++index;
  }
}

template <std::size_t kIndex>
void check_not_negative(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({0, kInf}, kOrdinalNames[kIndex], x[kIndex], "at least 0");
}

void check_first_positive(DomainCheck& check, const Real* x) {
  const ValueProperties properties = check.get_context().get_properties(x[0]);
  if (properties.may_be_negative || properties.may_be_zero)
    check.require(!(x[0] <= 0), kOrdinalNames[0], x[0], "positive");
}

void check_log1p(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({-1, kInf}, "argument", x[0], "at least -1");
}
void check_log1m(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({-kInf, 1}, "argument", x[0], "at most 1");
}
void check_acosh(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({1, kInf}, "argument", x[0], "at least 1");
}
void check_atanh(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({-1, 1}, "argument", x[0], "between -1 and 1");
}
void check_inv_erfc(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({0, 2}, "argument", x[0], "between 0 and 2");
}
void check_log_probability(DomainCheck& check, const Real* x) {
  check.require(x[0] <= 0, "argument", x[0], "at most 0");
}

void check_binary_log_loss(DomainCheck& check, const Real* x) {
  check.require(x[0] || !(x[1] > 1), kOrdinalNames[1], x[1], "at most 1");
}

void check_tgamma(DomainCheck& check, const Real* x) {
  if (check.get_context().get_properties(x[0]).may_be_constant) {
    check.require(!(x[0] <= min(floor(x[0]), 0)), "argument", x[0], "neither 0 nor a negative integer");
  }
}

void check_incomplete_gamma(DomainCheck& check, const Real* x) {
  check_first_positive(check, x);
  check_not_negative<1>(check, x);
}

void check_lbeta(DomainCheck& check, const Real* x) {
  check_not_negative<0>(check, x);
  check_not_negative<1>(check, x);
}

void check_lchoose(DomainCheck& check, const Real* x) {
  check.require_in_or_nan({-1, kInf}, kOrdinalNames[0], x[0], "at least -1");
  check.require_in_or_nan({-1, kInf}, kOrdinalNames[1], x[1], "at least -1");
  check.require(!(x[0] + 1 < x[1]), kOrdinalNames[1], x[1], "at most the first argument plus 1");
}

void check_log_bessel_i(DomainCheck& check, const Real* x) {
  check.require(x[0] >= -1, kOrdinalNames[0], x[0], "at least -1");
  check.require_in(Domain::kNonNegative, kOrdinalNames[1], x[1]);
}

constexpr double kLambertBranchPoint = -1 / std::numbers::e;

void check_lambert_w0(DomainCheck& check, const Real* x) {
  check.require(x[0] >= kLambertBranchPoint, "argument", x[0], "at least -1/e");
}

void check_lambert_wm1(DomainCheck& check, const Real* x) {
  check.require(x[0] >= kLambertBranchPoint && x[0] <= 0, "argument", x[0], "between -1/e and 0");
}

void check_hypergeometric_1f0(DomainCheck& check, const Real* x) {
  check.require(abs(x[1]) < 1, kOrdinalNames[1], x[1], "above -1 and below 1");
}

void check_hypergeometric_2f1(DomainCheck& check, const Real* x) {
  check_domains<Domain::kFinite, Domain::kFinite, Domain::kFinite, Domain::kFinite>(check, x);
  const auto is_polynomial = [](Real a) { return a <= min(floor(a), 0); };
  check.require(x[3] < 1 || (x[3] <= 1 && x[2] > x[0] + x[1]) || is_polynomial(x[0]) || is_polynomial(x[1]),
                kOrdinalNames[3], x[3], "a point where the series converges");
}

Real is_nan(Real x) { return !(x <= kInf); }
Real round_towards_zero(Real x) { return select(x < 0, -floor(-x), floor(x)); }
Real round_half_away_from_zero(Real x) {
  return round_towards_zero(x) + round_towards_zero(2 * (x - round_towards_zero(x)));
}

/// x (x + step) ... with n factors. It or its derivative overflows within a few hundred of them, which bounds the loop.
Dual compute_factorial_product(double x, double n, double step) {
  if (!(n >= 0)) return kNaN;
  Dual product = 1;
  for (int k = 0; k < n && std::isfinite(product.value); ++k) {
    product = product * Dual(x + k * step, 1);
    if (product.value == 0 && !std::isfinite(product.derivative)) break;
  }
  if (!std::isinf(product.value)) return product;
  // The factors after the overflow still decide the sign, and one may be 0.
  const double zero_index = -x * step;
  if (zero_index >= 0 && zero_index < n && zero_index == std::floor(zero_index)) return {0, kNaN};
  const double count_before_zero = std::clamp(std::ceil(zero_index), 0.0, n);
  const double negative_count = step > 0 ? count_before_zero : n - count_before_zero;
  return {std::fmod(negative_count, 2) == 0 ? kInf : -kInf, kNaN};
}

constexpr graph::Function kFactorialProductByX{"factorial_product_by_x", [](double x, double n, double step) {
                                                 return compute_factorial_product(x, n, step).derivative;
                                               }};
constexpr graph::Function kFactorialProduct{
    "factorial_product", [](double x, double n, double step) { return compute_factorial_product(x, n, step).value; },
    [](int operand, Real x, Real n, Real step, Real) {
      return operand == 0 ? graph::apply(kFactorialProductByX, x, n, step) : 0;
    }};

Real approximate_normal_cdf(Real x) {
  const Real clamped = max(-kSaturatedArgument, min(kSaturatedArgument, x));
  return inv_logit(clamped * (0.07056 * square(clamped) + 1.5976));
}

constexpr graph::Function kFmod{
    "fmod", [](double a, double b, double) { return std::fmod(a, b); },
    [](int i, Real a, Real b, Real, Real) { return i == 0 ? 1 : -round_towards_zero(a / b); }};
constexpr graph::Function kExp2{"exp2", [](double x, double, double) { return std::exp2(x); },
                                [](int, Real, Real, Real, Real y) { return kLog2 * y; }};
// Exact at integer powers, which `ceil(log2(n))` relies on.
constexpr graph::Function kBinaryLog{"log2", [](double x, double, double) { return std::log2(x); },
                                     [](int, Real x, Real, Real, Real) { return std::numbers::log2e / x; }};
constexpr graph::Function kDecimalLog{"log10", [](double x, double, double) { return std::log10(x); },
                                      [](int, Real x, Real, Real, Real) { return std::numbers::log10e / x; }};

Real multivariate_lgamma(Real k, Real x) {
  constexpr double kMaxDimension = 1e6;  // Each dimension is traced as one term.
  return k.is_known() && k.value() >= 0 && k.value() < kMaxDimension ? lmgamma(static_cast<std::size_t>(k.value()), x)
                                                                     : kNaN;
}

using X = const Real*;
constexpr bool kDiscontinuous = true;

constexpr ScalarFunction kScalarFunctions[] = {
    make_unary<abs>("abs"),
    make_unary<floor>("floor", kDiscontinuous),
    {"ceil", 1, [](X x) { return -floor(-x[0]); }, kDiscontinuous},
    {"round", 1, [](X x) { return select(abs(x[0]) == kInf, x[0], round_half_away_from_zero(x[0])); }, kDiscontinuous},
    make_unary<round_towards_zero>("trunc", kDiscontinuous),
    {"step", 1, [](X x) { return !(x[0] < 0); }, kDiscontinuous},
    {"fmod", 2, [](X x) { return graph::apply(kFmod, x[0], x[1]); }, kDiscontinuous},
    {"fdim", 2, [](X x) { return select(x[0] <= x[1], 0, x[0] - x[1]); }},
    {"fmin", 2, [](X x) { return select(x[0] < x[1] || is_nan(x[1]), x[0], x[1]); }},
    {"fmax", 2, [](X x) { return select(x[0] > x[1] || is_nan(x[1]), x[0], x[1]); }},
    {"fma", 3, [](X x) { return x[0] * x[1] + x[2]; }},
    {"ldexp", 2, [](X x) { return x[0] * graph::apply(kExp2, x[1]); }},

    make_unary<sqrt>("sqrt"),
    make_unary<cbrt>("cbrt"),
    make_unary<square>("square"),
    make_binary<pow>("pow"),
    make_binary<hypot>("hypot"),
    {"inv", 1, [](X x) { return 1 / x[0]; }},
    {"inv_sqrt", 1, [](X x) { return 1 / sqrt(x[0]); }},
    {"inv_square", 1, [](X x) { return 1 / square(x[0]); }},
    make_unary<exp>("exp"),
    {"exp2", 1, [](X x) { return graph::apply(kExp2, x[0]); }},
    make_unary<expm1>("expm1"),
    make_unary<log>("log"),
    {"log2", 1, [](X x) { return graph::apply(kBinaryLog, x[0]); }},
    {"log10", 1, [](X x) { return graph::apply(kDecimalLog, x[0]); }},
    add_check(make_unary<log1p>("log1p"), check_log1p),
    add_check(make_unary<log1m>("log1m"), check_log1m),

    make_unary<sin>("sin"),
    make_unary<cos>("cos"),
    make_unary<tan>("tan"),
    make_unary<asin>("asin"),
    make_unary<acos>("acos"),
    make_unary<atan>("atan"),
    make_binary<atan2>("atan2"),
    make_unary<sinh>("sinh"),
    make_unary<cosh>("cosh"),
    make_unary<tanh>("tanh"),
    make_unary<asinh>("asinh"),
    add_check(make_unary<acosh>("acosh"), check_acosh),
    add_check(make_unary<atanh>("atanh"), check_atanh),

    make_unary<logit>("logit"),
    make_unary<inv_logit>("inv_logit"),
    {"inv_cloglog", 1, [](X x) { return -expm1(-exp(min(std::log(kSaturatedArgument), x[0]))); }},
    make_unary<log1p_exp>("log1p_exp"),
    make_unary<log1m_exp>("log1m_exp"),
    make_unary<log_inv_logit>("log_inv_logit"),
    make_unary<log1m_inv_logit>("log1m_inv_logit"),
    make_binary<log_inv_logit_diff>("log_inv_logit_diff"),
    make_binary<log_sum_exp>("log_sum_exp"),
    make_binary<log_diff_exp>("log_diff_exp"),
    add_check(make_ternary<log_mix>("log_mix"), check_domains<Domain::kProbability, Domain::kAny, Domain::kAny>),
    make_binary<lmultiply>("lmultiply"),
    add_check({"binary_log_loss", 2, [](X x) { return -select(x[0], log(x[1]), log1m(x[1])); }}, check_binary_log_loss),

    make_unary<erf>("erf"),
    make_unary<erfc>("erfc"),
    add_check(make_unary<inv_erfc>("inv_erfc"), check_inv_erfc),
    add_check(make_unary<Phi>("Phi"), check_domains<Domain::kAny>),
    make_unary<approximate_normal_cdf>("Phi_approx"),
    add_check(make_unary<inv_Phi>("inv_Phi"), check_domains<Domain::kProbability>),
    add_check(make_unary<inv_Phi>("std_normal_qf"), check_domains<Domain::kProbability>),
    add_check(make_unary<inv_log_Phi>("std_normal_log_qf"), check_log_probability),
    make_binary<owens_t>("owens_t"),

    add_check(make_unary<tgamma>("tgamma"), check_tgamma),
    make_unary<lgamma>("lgamma"),
    make_unary<digamma>("digamma"),
    make_unary<trigamma>("trigamma"),
    make_binary<multivariate_lgamma>("lmgamma"),
    add_check(make_binary<gamma_p>("gamma_p"), check_incomplete_gamma),
    add_check(make_binary<gamma_q>("gamma_q"), check_incomplete_gamma),
    {"beta", 2, [](X x) { return exp(lbeta(x[0], x[1])); }},
    add_check(make_binary<lbeta>("lbeta"), check_lbeta),
    add_check(make_ternary<inc_beta>("inc_beta"),
              check_domains<Domain::kNonNegative, Domain::kNonNegative, Domain::kProbability>),
    add_check(make_ternary<inv_inc_beta>("inv_inc_beta"),
              check_domains<Domain::kPositive, Domain::kPositive, Domain::kProbability>),
    add_check(make_binary<lchoose>("lchoose"), check_lchoose),
    add_check({"rising_factorial", 2, [](X x) { return graph::apply(kFactorialProduct, x[0], x[1], 1); }},
              check_domains<Domain::kAny, Domain::kNonNegative>),
    add_check({"falling_factorial", 2, [](X x) { return graph::apply(kFactorialProduct, x[0], x[1], -1); }},
              check_domains<Domain::kAny, Domain::kNonNegative>),
    add_check({"log_rising_factorial", 2, [](X x) { return select(x[0] > 0, log_rising_factorial(x[0], x[1]), kNaN); }},
              check_first_positive),
    add_check({"log_falling_factorial", 2,
               [](X x) { return select(x[0] > 0, log_rising_factorial(x[0] - x[1] + 1, x[1]), kNaN); }},
              check_first_positive),

    add_check(make_binary<bessel_j>("bessel_first_kind"), check_domains<Domain::kAny, Domain::kAny>),
    add_check(make_binary<bessel_y>("bessel_second_kind"), check_not_negative<1>),
    add_check(make_binary<bessel_i>("modified_bessel_first_kind"), check_domains<Domain::kAny, Domain::kAny>),
    add_check(make_binary<bessel_k>("modified_bessel_second_kind"), check_not_negative<1>),
    add_check(make_binary<log_bessel_i>("log_modified_bessel_first_kind"), check_log_bessel_i),
    add_check(make_unary<lambert_w0>("lambert_w0"), check_lambert_w0),
    add_check(make_unary<lambert_wm1>("lambert_wm1"), check_lambert_wm1),
    add_check({"hypergeometric_1F0", 2, [](X x) { return select(abs(x[1]) < 1, exp(-x[0] * log1m(x[1])), kNaN); }},
              check_hypergeometric_1f0),
    add_check({"hypergeometric_2F1", 4, [](X x) { return hypergeometric_2f1(x[0], x[1], x[2], x[3]); }},
              check_hypergeometric_2f1),
};

}  // namespace

std::span<const ScalarFunction> get_scalar_functions() { return kScalarFunctions; }

const ScalarFunction* find_scalar_function(std::string_view name) {
  const auto* found = std::ranges::find(kScalarFunctions, name, &ScalarFunction::name);
  return found == std::end(kScalarFunctions) ? nullptr : found;
}

}  // namespace lockstep::math
