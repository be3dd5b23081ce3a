// The incomplete gamma and beta functions on the log scale, with their derivatives by the shapes, which no library has.
//
// Each computes the tail that is below about 1/2 directly, as its kernel times a ratio, and the other as the
// complement. The ratio is a series or a continued fraction, or at large shapes an integral by a fixed rule.
#include <array>
#include <cmath>
#include <utility>

#include "graph/graph.hpp"
#include "math/deviance.hpp"
#include "math/dual.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// Near the mean the series and fractions need some multiple of sqrt(shape) terms, so from here on they are slower
/// than the integral.
constexpr double kMinQuadratureShape = 1e3;
/// Far above what any shape below kMinQuadratureShape needs.
constexpr int kMaxTailTermCount = 10'000;

struct Tail {
  Dual log_probability;
  /// The derivative of `log_probability` by log(x) for the gamma function, and by the log odds for the beta function.
  double argument_derivative;
};

/// A tail that is computed directly, with the kernel: its density in the logarithm or the log odds.
struct DirectTail {
  Dual log_probability;
  double log_kernel;
  /// `log_kernel - log_probability`, which would cancel far in the tail.
  double log_hazard;
  bool is_upper;

  static DirectTail from_ratio(Dual log_kernel, Dual log_ratio, bool is_upper) {
    return {log_kernel + log_ratio, log_kernel.value, -log_ratio.value, is_upper};
  }

  Tail get_tail(bool is_upper_tail) const {
    const double sign = is_upper_tail ? -1 : 1;
    if (is_upper_tail == is_upper) return {log_probability, sign * std::exp(log_hazard)};
    const Dual log_complement = complement(log_probability);
    return {log_complement, sign * std::exp(log_kernel - log_complement.value)};
  }

  static Dual complement(Dual log_p) {
    if (log_p.value < -kSaturatedArgument) return 0;
    return {log1m_exp(log_p.value).value(), -log_p.derivative / std::expm1(-log_p.value)};
  }
};

/// first + a(1) / (b(1) + a(2) / (b(2) + ...)) by Lentz's method. `get_terms(m)` gives a(m) and b(m).
template <class GetTerms>
Dual evaluate_continued_fraction(Dual first, GetTerms get_terms) {
  // The ratio of successive convergents is within a few roundings of 1 at best.
  constexpr double kValueTolerance = 5e-16;
  constexpr double kDerivativeTolerance = 1e-13;
  Dual fraction = first;
  Dual c = first;
  Dual d = 0;
  for (int m = 1; m < kMaxTailTermCount; ++m) {
    const auto [a, b] = get_terms(m);
    d = 1 / (b + a * d);
    c = b + a / c;
    const Dual ratio = c * d;
    fraction = fraction * ratio;
    const double derivative_scale = 1 + std::abs(fraction.derivative / fraction.value);
    if (!(std::abs(ratio.value - 1) > kValueTolerance) &&
        !(std::abs(ratio.derivative) > kDerivativeTolerance * derivative_scale)) {
      return fraction;
    }
  }
  return kNaN;
}

/// The sum over k >= 1 of term(k) / (a + k), where term(0) = 1 and `get_ratio(k)` is term(k) / term(k - 1).
template <class GetRatio>
Dual sum_small_shape_series(Dual a, GetRatio get_ratio) {
  Dual term = 1;
  Dual series = 0;
  for (int k = 1; k < kMaxTailTermCount; ++k) {
    term = term * get_ratio(k);
    series = series + term / (a + k);
    if (!(std::abs(term.value) + std::abs(term.derivative) > kSeriesTolerance)) break;
  }
  return series;
}

/// The logarithm of the integral of exp(get_exponent(s)) over s > 0, for a concave exponent that falls from 0 on the
/// given scale. The rule is the trapezoidal one in t, with s = scale exp(t - exp(-t)), and errs by about 1e-14.
template <class GetExponent>
Dual integrate_log_concave(double scale, GetExponent get_exponent) {
  constexpr double kStep = 0.125;
  constexpr int kFirstNode = -29;
  constexpr int kLastNode = 36;
  Dual integral = 0;
  for (int node = kFirstNode; node <= kLastNode; ++node) {
    const double decay = std::exp(-node * kStep);
    const double u = std::exp(node * kStep - decay);
    const Dual exponent = get_exponent(scale * u);
    const double weighted = kStep * u * (1 + decay) * std::exp(exponent.value);
    integral = integral + Dual(weighted, weighted * exponent.derivative);
  }
  return log(integral) + std::log(scale);
}

/// exp(u) - 1 - u
double expm1_minus_linear(double u) { return deviance(1, std::expm1(u), u).value(); }

/// lgamma(x + n) - lgamma(x) to a small relative error, for a small n.
Dual log_rising_factorial_of_small_dual(Dual x, Dual n) {
  if (x.value < 1) return log_rising_factorial_of_small_dual(x + 1, n) - log1p(n / x);
  const double by_x = x.derivative == 0 ? 0 : n.value * (x.derivative * trigamma(x.value + n.value / 2).value());
  return {log_rising_factorial_of_small_increment(x.value, n.value).value(),
          by_x + n.derivative * digamma(Real(x.value + n.value)).value()};
}

/// The derivative of log(mean^shape / Gamma(shape)) by the shape.
double differentiate_gamma_kernel(double shape, double excess, double log_mean) {
  return (log_mean_ratio(shape, excess, log_mean) + log_minus_digamma(shape)).value();
}

DirectTail compute_direct_gamma_tail(Dual a, double x, double log_x) {
  const double excess = x - a.value;
  const Dual log_kernel(log_gamma_kernel(a.value, x, log_x).value(),
                        a.derivative == 0 ? 0 : a.derivative * differentiate_gamma_kernel(a.value, excess, log_x));
  if (a.value >= kMinQuadratureShape) {
    const double direction = excess >= 0 ? 1 : -1;
    const auto get_exponent = [&](double s) {
      return Dual(-std::abs(excess) * s - x * expm1_minus_linear(direction * s), a.derivative * direction * s);
    };
    return DirectTail::from_ratio(
        log_kernel, integrate_log_concave(1 / (std::abs(excess) + std::sqrt(x)), get_exponent), excess >= 0);
  }
  if (excess >= 1) {
    const auto get_terms = [&](double m) { return std::pair(m * (a - m), x + 2 * m + 1 - a); };
    return DirectTail::from_ratio(log_kernel, 0 - log(evaluate_continued_fraction(x + 1 - a, get_terms)), true);
  }
  if (a.value < kMaxSmallIncrement) {
    // The lower tail is near 1, and every term of its logarithm is proportional to a.
    const Dual log_p = a * log_x - log_rising_factorial_of_small_dual(1, a) +
                       log1p(a * sum_small_shape_series(a, [&](double k) { return Dual(-x / k); }));
    return {log_p, log_kernel.value, log_kernel.value - log_p.value, false};
  }
  Dual term = 1;
  Dual series = 1;
  for (int m = 1; m < kMaxTailTermCount && term.value > kSeriesTolerance * series.value; ++m) {
    term = term * x / (a + m);
    series = series + term;
  }
  return DirectTail::from_ratio(log_kernel, log(series / a), false);
}

Tail compute_gamma_tail(Dual a, double x, double log_x, bool is_upper_tail) {
  if (!(a.value > 0 && a.value < kInf && x >= 0) || std::isnan(log_x)) return {kNaN, kNaN};
  if (log_x == -kInf || x == kInf) return {(x == 0) == is_upper_tail ? 0 : -kInf, 0};
  return compute_direct_gamma_tail(a, x, log_x).get_tail(is_upper_tail);
}

/// The lower tail at x = inv_logit(log_odds), for an x that is not far above the mean.
DirectTail compute_lower_beta_tail(Dual a, Dual b, double log_odds) {
  const double x = inv_logit(log_odds).value();
  const double y = inv_logit(-log_odds).value();
  const double log_x = log_inv_logit(log_odds).value();
  const double log_y = log_inv_logit(-log_odds).value();
  const double total = a.value + b.value;
  const double excess = b.value * x - a.value * y;
  const auto differentiate_kernel = [&](Dual shape, double shape_excess, double log_probability) {
    if (shape.derivative == 0) return 0.0;
    return shape.derivative *
           (differentiate_gamma_kernel(shape.value, shape_excess, std::log(total) + log_probability) -
            log_minus_digamma(total).value());
  };
  const std::array<DirichletComponent, 2> components{{{a.value, x, log_x}, {b.value, y, log_y}}};
  const Dual log_kernel(log_dirichlet_kernel(components).value(),
                        differentiate_kernel(a, excess, log_x) + differentiate_kernel(b, -excess, log_y));
  if (std::min(a.value, b.value) >= kMinQuadratureShape) {
    const auto get_exponent = [&](double s) {
      const double curved = std::log1p(y * expm1_minus_linear(x * s) + x * expm1_minus_linear(-y * s));
      return Dual(excess * s - total * curved, a.derivative * (-y * s - curved) + b.derivative * (x * s - curved));
    };
    const double scale = 1 / (std::abs(excess) + std::sqrt(total * x * y));
    return DirectTail::from_ratio(log_kernel, integrate_log_concave(scale, get_exponent), false);
  }
  if (a.value < kMaxSmallIncrement) {
    const Dual log_p = a * log_x + log_rising_factorial_of_small_dual(b, a) - log_rising_factorial_of_small_dual(1, a) +
                       log1p(a * sum_small_shape_series(a, [&](double k) { return (k - b) * x / k; }));
    return {log_p, log_kernel.value, log_kernel.value - log_p.value, false};
  }
  // The continued fraction of DiDonato and Morris (1992), ordered so that no product overflows.
  const Dual lambda = a * y - b * x + 1;
  const auto get_terms = [&](double m) {
    const Dual part = (b - m) * x / (a + (2 * m - 1)) * m;
    return std::pair((a + (m - 1)) / (a + (2 * m - 1)) * ((a + b + (m - 1)) * x) * part,
                     m + part + (a + m) / (a + (2 * m + 1)) * (lambda + m * (2 - x)));
  };
  return DirectTail::from_ratio(log_kernel, 0 - log(evaluate_continued_fraction(a / (a + 1) * lambda, get_terms)),
                                false);
}

/// The lower tail at inv_logit(log_odds).
Tail compute_beta_tail(Dual a, Dual b, double log_odds) {
  if (!(a.value > 0 && b.value > 0 && a.value + b.value < kInf) || std::isnan(log_odds)) return {kNaN, kNaN};
  if (std::isinf(log_odds)) return {log_odds > 0 ? 0 : -kInf, 0};
  const bool is_above_mean = (b.value + 1) * inv_logit(log_odds).value() > (a.value + 1) * inv_logit(-log_odds).value();
  if (!is_above_mean) return compute_lower_beta_tail(a, b, log_odds).get_tail(false);
  DirectTail upper = compute_lower_beta_tail(b, a, -log_odds);
  upper.is_upper = true;
  return upper.get_tail(false);
}

/// P(T < -|x|) = I(nu / (nu + z^2); nu / 2, 1 / 2) / 2 with z = x / scale. The result's argument is log(|x|), and its
/// other derivative is that by log(nu) if `is_by_nu`.
Tail compute_student_t_tail(double nu, double x, double scale, bool is_by_nu) {
  const double log_odds = std::log(nu) - 2 * (std::log(std::abs(x)) - std::log(scale));
  const Tail beta = compute_beta_tail({nu / 2, is_by_nu ? nu / 2 : 0}, 0.5, log_odds);
  const Dual log_tail = beta.log_probability + Dual(-kLog2, beta.argument_derivative);
  if (x < 0) return {log_tail, -2 * beta.argument_derivative};
  return {DirectTail::complement(log_tail),
          DirectTail::complement({log_tail.value, -2 * beta.argument_derivative}).derivative};
}

double differentiate_student_t_cdf_by_x(double nu, double x, double scale) {
  if (std::abs(x) > scale) return compute_student_t_tail(nu, x, scale, false).argument_derivative / x;
  // Near 0 the derivative by log(|x|) underflows, while the density over the distribution function does not cancel.
  const Real log_density = -lbeta(nu / 2, 0.5) - 0.5 * std::log(nu) - student_t_kernel(x, scale, nu) - std::log(scale);
  return exp(log_density - log_student_t_cdf(nu, x, scale)).value();
}

double compute_beta_quantile(double a, double b, double p) {
  constexpr int kMaxIterationCount = 1000;  // A step gains at least 1 in the logarithm of a double.
  constexpr double kStepTolerance = 1e-13;
  if (!(a > 0 && b > 0 && p >= 0 && p <= 1)) return kNaN;
  if (p == 0 || p == 1) return p;
  // Newton's method on the logarithm of the smaller tail, which is concave in the log odds, so it cannot diverge.
  const bool is_upper_tail = p > 0.5;
  if (is_upper_tail) std::swap(a, b);
  const double target = is_upper_tail ? std::log1p(-p) : std::log(p);
  double log_odds = std::log(a) - std::log(b);
  for (int iteration = 0; iteration < kMaxIterationCount; ++iteration) {
    const Tail tail = compute_beta_tail(a, b, log_odds);
    const double step = (tail.log_probability.value - target) / tail.argument_derivative;
    log_odds -= step;
    if (!(std::abs(step) > kStepTolerance * (1 + std::abs(log_odds)))) {
      return inv_logit(is_upper_tail ? -log_odds : log_odds).value();
    }
  }
  return kNaN;
}

using graph::apply;
using graph::Function;

/// The operands are the shape, x and log(x). The derivative by x goes to log(x).
template <bool kIsUpperTail>
struct GammaTailFunctions {
  static constexpr Function kByShape{
      "log_gamma_tail_by_shape", [](double a, double x, double log_x) {
        return compute_gamma_tail({a, a}, x, log_x, kIsUpperTail).log_probability.derivative / a;
      }};
  static constexpr Function kByLogX{"log_gamma_tail_by_log_x", [](double a, double x, double log_x) {
                                      return compute_gamma_tail(a, x, log_x, kIsUpperTail).argument_derivative;
                                    }};
  static constexpr Function kValue{"log_gamma_tail",
                                   [](double a, double x, double log_x) {
                                     return compute_gamma_tail(a, x, log_x, kIsUpperTail).log_probability.value;
                                   },
                                   [](int operand, Real a, Real x, Real log_x, Real) {
                                     return operand == 1 ? 0 : apply(operand == 0 ? kByShape : kByLogX, a, x, log_x);
                                   }};
};

constexpr std::array<Function, 3> kBetaTailDerivatives{
    {{"log_beta_tail_by_a",
      [](double a, double b, double t) {
        return compute_beta_tail({a, a}, b, t).log_probability.derivative / a;
      }},
     {"log_beta_tail_by_b",
      [](double a, double b, double t) {
        return compute_beta_tail(a, {b, b}, t).log_probability.derivative / b;
      }},
     {"log_beta_tail_by_log_odds",
      [](double a, double b, double t) { return compute_beta_tail(a, b, t).argument_derivative; }}}};
constexpr Function kBetaTail{
    "log_beta_tail", [](double a, double b, double t) { return compute_beta_tail(a, b, t).log_probability.value; },
    [](int operand, Real a, Real b, Real t, Real) { return apply(kBetaTailDerivatives[operand], a, b, t); }};

/// By implicit differentiation. A quantile that has rounded to 0 or 1 is constant.
Real differentiate_beta_quantile(int operand, Real a, Real b, Real p, Real x) {
  const Real by_log_p = x * (1 - x) / apply(kBetaTailDerivatives[2], a, b, logit(x));
  const Real derivative =
      operand == 2 ? by_log_p / p : -by_log_p * apply(kBetaTailDerivatives[operand], a, b, logit(x));
  return select(x <= 0 || x >= 1, 0, derivative);
}

constexpr Function kInvIncBeta{"inv_inc_beta", compute_beta_quantile, differentiate_beta_quantile};

constexpr std::array<Function, 3> kStudentTailDerivatives{
    {{"log_student_t_cdf_by_nu",
      [](double nu, double x, double scale) {
        return compute_student_t_tail(nu, x, scale, true).log_probability.derivative / nu;
      }},
     {"log_student_t_cdf_by_x", differentiate_student_t_cdf_by_x},
     {"log_student_t_cdf_by_scale", [](double nu, double x, double scale) {
        return -compute_student_t_tail(nu, x, scale, false).argument_derivative / scale;
      }}}};
constexpr Function kStudentTail{
    "log_student_t_cdf",
    [](double nu, double x, double scale) { return compute_student_t_tail(nu, x, scale, false).log_probability.value; },
    [](int operand, Real nu, Real x, Real scale, Real) {
      return apply(kStudentTailDerivatives[operand], nu, x, scale);
    }};

/// P(X > n) is P(G(m) G(a) < G(r) G(b)) for independent gamma variates and m = n + 1. Adding 1 to m, or to a, lowers it
/// by the table kernel of (m, a; r, b) over that shape. Doing both in turn gives terms whose ratio tends to 1/4.
class BetaNegBinomialTailRatio final : public graph::Routine {
 public:
  std::size_t get_output_count() const override { return 1; }
  double estimate_cost() const override { return 2e3; }

  void evaluate(std::span<const double> x, std::span<double> y) const override {
    y[0] = x[0] == 0 ? 0 : sum_series(x[1] + 1, x[2], x[3], x[4]).value;
  }

  void pull_back(std::span<const double> x, std::span<const double> /*y*/, std::span<const double> y_adjoints,
                 std::span<double> x_adjoints) const override {
    for (std::size_t i = 2; x[0] != 0 && i < x.size(); ++i) {
      const auto seed = [&](std::size_t k) { return Dual(x[k], k == i ? x[k] : 0); };
      x_adjoints[i] += y_adjoints[0] * sum_series(x[1] + 1, seed(2), seed(3), seed(4)).derivative / x[i];
    }
  }

 private:
  static Dual sum_series(Dual m, Dual r, Dual a, Dual b) {
    constexpr int kMaxTermCount = 1'000'000;
    Dual term = 1;
    Dual series = 1;
    for (int k = 0; k < kMaxTermCount && series.value < kInf; ++k) {
      // From the term of raising m to the term of raising a afterwards.
      const Dual total = m + a + r + b;
      term = term * (r.value > b.value ? (m + r) / total * ((m + b) / a) : (m + b) / total * ((m + r) / a));
      series = series + term;
      m = m + 1;
      std::swap(m, a);
      // Every other term can be small by the ratio of m to a, so the test is on the kernel over the smaller shape.
      if (term.value * std::max(1.0, m.value / a.value) < kSeriesTolerance * series.value) return log(series);
    }
    return kNaN;
  }
};

}  // namespace

Real log_gamma_tail(Real a, Real x, Real log_x, bool is_upper_tail) {
  return apply(is_upper_tail ? GammaTailFunctions<true>::kValue : GammaTailFunctions<false>::kValue, a, x, log_x);
}

Real log_beta_tail(Real a, Real b, Real log_odds, bool is_upper_tail) {
  return is_upper_tail ? apply(kBetaTail, b, a, -log_odds) : apply(kBetaTail, a, b, log_odds);
}

Real log_beta_neg_binomial_tail_ratio(Real is_needed, Real n, Real r, Real a, Real b) {
  static const auto routine = std::make_shared<const BetaNegBinomialTailRatio>();
  return graph::call_routine(routine, std::array{is_needed, n, r, a, b})[0];
}

Real inv_inc_beta(Real a, Real b, Real p) { return apply(kInvIncBeta, a, b, p); }

Real log_student_t_cdf(Real nu, Real x, Real scale) { return apply(kStudentTail, nu, x, scale); }

}  // namespace lockstep::math

namespace lockstep {

Real gamma_p(Real a, Real x) { return exp(math::log_gamma_tail(a, x, log(x), false)); }
Real gamma_q(Real a, Real x) { return exp(math::log_gamma_tail(a, x, log(x), true)); }
Real inc_beta(Real a, Real b, Real x) { return exp(math::log_beta_tail(a, b, logit(x), false)); }

}  // namespace lockstep
