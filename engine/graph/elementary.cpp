// The functions that most likelihoods use: each one's value, derivative, and expansion into operations on lanes.
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <utility>

#include "graph/graph.hpp"

namespace lockstep::graph {
namespace {

namespace policies = boost::math::policies;
using NonThrowingPolicy =
    policies::policy<policies::domain_error<policies::ignore_error>, policies::promote_double<false>,
                     policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Horner's rule. `coefficients` starts with that of the highest power.
Real evaluate_polynomial(Real x, std::initializer_list<double> coefficients) {
  Real y = *coefficients.begin();
  for (const double coefficient : std::span(coefficients).subspan(1)) y = y * x + coefficient;
  return y;
}

/// The value of a function whose expansion is its definition.
template <Real (*kExpand)(Real, Real, Real)>
double evaluate_expansion(double a, double b, double c) {
  return kExpand(a, b, c).value();
}

Real expand_log1p(Real x, Real /*b*/, Real /*c*/) {
  const Real u = 1 + x;  // log(u) is corrected to first order for the rounding of u
  return log(u) + select(u > 0 && u < kInfinity, (x - (u - 1)) / u, 0);
}

Real expand_expm1(Real x, Real /*b*/, Real /*c*/) {
  Real series = 1;
  for (int k = 13; k > 1; --k) series = 1 + series * (x * (1.0 / k));
  return select(abs(x) < 0.3, x * series, exp(x) - 1);
}

Real expand_tanh(Real x, Real /*b*/, Real /*c*/) {
  const Real t = expm1(-2 * abs(x));
  return select(x < 0, t, -t) / (t + 2);
}

Real expand_inv_logit(Real x, Real /*b*/, Real /*c*/) {
  const Real e = exp(-abs(x));
  return select(x < 0, e, 1) / (1 + e);
}

Real expand_log1p_exp(Real x, Real /*b*/, Real /*c*/) { return max(x, 0) + log1p(exp(-abs(x))); }

/// a - b, and 0 for equal infinities.
Real subtract_or_zero(Real a, Real b) { return select(a == b, 0, a - b); }

Real expand_log_sum_exp(Real a, Real b, Real /*c*/) { return max(a, b) + log1p(exp(-abs(subtract_or_zero(a, b)))); }

// lgamma and digamma use Stirling's series at x + 8 where x < 8. Their absolute error there is under 2e-14.
constexpr int kShift = 8;

/// x (x + 1) ... (x + 7) and its derivative.
std::pair<Real, Real> compute_rising_product(Real x) {
  const Real u = x * (x + 7);  // the factors pair up into u (u + 6) (u + 10) (u + 12)
  return {u * evaluate_polynomial(u, {1, 28, 252, 720}), evaluate_polynomial(u, {4, 84, 504, 720}) * (2 * x + 7)};
}

Real expand_lgamma(Real x, Real b, Real c);
Real expand_digamma(Real x, Real b, Real c);
Real expand_pow(Real a, Real b, Real c);

constexpr Function kExpm1{"expm1", [](double x, double, double) { return std::expm1(x); },
                          [](int, Real x, Real, Real, Real) { return exp(x); }, expand_expm1};

constexpr Function kTanh{"tanh", [](double x, double, double) { return std::tanh(x); },
                         [](int, Real x, Real, Real, Real) { return 4 * inv_logit(2 * x) * inv_logit(-(2 * x)); },
                         expand_tanh};

constexpr Function kInvLogit{"inv_logit", evaluate_expansion<expand_inv_logit>,
                             [](int, Real x, Real, Real, Real y) { return y * inv_logit(-x); }, expand_inv_logit};

constexpr Function kLog1pExp{"log1p_exp", evaluate_expansion<expand_log1p_exp>,
                             [](int, Real x, Real, Real, Real) { return inv_logit(x); }, expand_log1p_exp};

constexpr Function kLogSumExp{"log_sum_exp", evaluate_expansion<expand_log_sum_exp>,
                              [](int i, Real a, Real b, Real, Real) {
                                return inv_logit(i == 0 ? subtract_or_zero(a, b) : -subtract_or_zero(a, b));
                              },
                              expand_log_sum_exp};

constexpr Function kTrigamma{
    "trigamma", [](double x, double, double) {
      return std::isfinite(x) ? boost::math::trigamma(x, NonThrowingPolicy()) : x > 0 ? 0 : kNaN;
    }};

constexpr Function kDigamma{"digamma",
                            [](double x, double, double) {
                              return std::isfinite(x) ? boost::math::digamma(x, NonThrowingPolicy()) : x > 0 ? x : kNaN;
                            },
                            [](int, Real x, Real, Real, Real) { return apply(kTrigamma, x); }, expand_digamma};

constexpr Function kLgamma{"lgamma",
                           [](double x, double, double) {
                             int sign = 0;  // std::lgamma writes it to a global
                             return lgamma_r(x, &sign);
                           },
                           [](int, Real x, Real, Real, Real) { return digamma(x); }, expand_lgamma};

constexpr Function kPow{"pow", [](double a, double b, double) { return std::pow(a, b); },
                        [](int i, Real a, Real b, Real, Real y) {
                          return select(a == 0, 0, i == 0 ? b * y / a : y * log(a));  // 0 at a = 0, as in Stan
                        },
                        expand_pow};

/// `expansion` in the lanes where `is_covered` is true, and `function.value` in the others.
Real with_scalar_fallback(Real expansion, Real is_covered, const Function& function, Real a, Real b = 0) {
  return select(is_covered, expansion, apply_where(!is_covered, function, a, b));
}

Real expand_lgamma(Real x, Real /*b*/, Real /*c*/) {
  const Real z = select(x < kShift, x + kShift, x);
  const Real r = 1 / z;
  const Real series =
      evaluate_polynomial(r * r, {1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12});
  const Real stirling = (z - 0.5) * (log(z) - 1) + (0.5 * std::log(2 * std::numbers::pi) - 0.5) + r * series;
  return with_scalar_fallback(stirling - log(select(x < kShift, compute_rising_product(x).first, 1)), !(x < 0), kLgamma,
                              x);
}

Real expand_digamma(Real x, Real /*b*/, Real /*c*/) {
  const Real z = select(x < kShift, x + kShift, x);
  const Real r = 1 / z;
  const Real series =
      evaluate_polynomial(r * r, {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12});
  const auto [product, derivative] = compute_rising_product(x);
  return with_scalar_fallback(log(z) - 0.5 * r - r * r * series - select(x < kShift, derivative / product, 0),
                              !(x <= 0), kDigamma, x);
}

/// The relative error is about |b log a| units in the last place.
Real expand_pow(Real a, Real b, Real /*c*/) {
  const Real y = exp(b * log(a));
  return with_scalar_fallback(y, y == y, kPow, a, b);  // NOLINT(misc-redundant-expression): false for NaN
}

}  // namespace

constexpr Function kLog1p{"log1p", [](double x, double, double) { return std::log1p(x); },
                          [](int, Real x, Real, Real, Real) { return 1 / (1 + x); }, expand_log1p};

}  // namespace lockstep::graph

namespace lockstep {

Real log1p(Real x) { return graph::apply(graph::kLog1p, x); }
Real expm1(Real x) { return graph::apply(graph::kExpm1, x); }
Real tanh(Real x) { return graph::apply(graph::kTanh, x); }
Real lgamma(Real x) { return graph::apply(graph::kLgamma, x); }
Real digamma(Real x) { return graph::apply(graph::kDigamma, x); }
Real inv_logit(Real x) { return graph::apply(graph::kInvLogit, x); }
Real log1p_exp(Real x) { return graph::apply(graph::kLog1pExp, x); }
Real log_sum_exp(Real a, Real b) { return graph::apply(graph::kLogSumExp, a, b); }

Real pow(Real base, Real exponent) {
  if (!base.is_known() && exponent.is_known() && !exponent.is_from_data()) {
    const double n = exponent.value();
    if (n == 0) return 1;
    if (n == 0.5) return sqrt(base);
    if (n == -0.5) return 1 / sqrt(base);
    if (n == std::floor(n) && std::abs(n) <= 16) {
      if (n < 0) return 1 / pow(base, -n);
      return square(pow(base, std::floor(n / 2))) * (std::fmod(n, 2) == 1 ? base : Real(1));
    }
  }
  return graph::apply(graph::kPow, base, exponent);
}

}  // namespace lockstep
