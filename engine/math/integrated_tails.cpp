// The distribution functions that need adaptive quadrature: the skew normal's and the von Mises'.
#include <algorithm>
#include <array>
#include <boost/math/quadrature/exp_sinh.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>
#include <cmath>

#include "graph/graph.hpp"
#include "math/boost_policy.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// Both rules stop refining at this relative change, or after a fixed number of levels.
constexpr double kQuadratureTolerance = 1e-12;

/// A log distribution function, with its derivatives by the point and by the shape.
struct IntegratedTail {
  double value;
  double by_point;
  double by_shape;
};

/// Phi(z) - 2 T(z, alpha) cancels in the light tail. For z <= 0 <= alpha it is the integral of Owen's integrand from
/// alpha to infinity. This is the logarithm of that integral, plus z^2 (1 + alpha^2) / 2.
double integrate_scaled_owens_tail(double z, double alpha) {
  // The variable of integration is alpha + (1 + alpha) scale u.
  const double width = 1 + alpha;
  const double start = alpha / width;
  const double rate = -z * width;
  const double scale = 1 / (rate * (rate * start) + rate + 1);
  const auto integrand = [&](double u) {
    constexpr double kNegligibleTail = 1e50;  // The integrand is at most of order 1 / u^2.
    if (u > kNegligibleTail) return 0.0;
    const double v = scale * u;
    return std::exp(-0.5 * (rate * v) * (rate * (2 * start + v))) / (1 / (width * width) + (start + v) * (start + v));
  };
  thread_local boost::math::quadrature::exp_sinh<double, NonThrowingPolicy> rule;
  return std::log(scale * rule.integrate(integrand, kQuadratureTolerance) / kPi) - std::log(width);
}

IntegratedTail compute_skew_normal_cdf(double z, double alpha) {
  if (std::isnan(z) || !std::isfinite(alpha)) return {kNaN, kNaN, kNaN};
  const double skewed = alpha * z;
  // The derivatives of the distribution function are exp(log_z_factor - z^2 / 2) Phi(skewed) and
  // -exp(log_alpha_factor - (z^2 + skewed^2) / 2).
  const double log_z_factor = kLog2 - kLogSqrt2Pi;
  const double log_alpha_factor = -kLogPi - 2 * std::log(std::hypot(1, alpha));
  // `log_scaled` is the value plus z^2 / 2.
  const auto make_tail = [&](double value, double log_scaled) {
    return IntegratedTail{value, exp(log_z_factor + log_Phi(skewed) - log_scaled).value(),
                          -std::exp(log_alpha_factor - 0.5 * skewed * skewed - log_scaled)};
  };
  if (z > 0) {
    const double log_upper = compute_skew_normal_cdf(-z, -alpha).value;
    const double value =
        log_upper < -kLog2
            ? log1m_exp(log_upper).value()
            : std::log(std::exp(compute_skew_normal_cdf(-z, alpha).value) + std::erf(z / std::numbers::sqrt2));
    return make_tail(value, value + 0.5 * z * z);
  }
  if (z * z == kInf || (alpha > 0 && skewed * skewed == kInf)) return {-kInf, 0, 0};
  if (alpha >= 0) {
    const double log_scaled = integrate_scaled_owens_tail(z, alpha);
    return {log_scaled - 0.5 * z * z - 0.5 * skewed * skewed,
            exp(log_z_factor + log_scaled_Phi(skewed) - log_scaled).value(), -std::exp(log_alpha_factor - log_scaled)};
  }
  // The distribution functions at alpha and at -alpha sum to 2 Phi(z).
  const double log_scaled_normal = log_scaled_Phi(z).value();
  const double light_fraction =
      -skewed > kSaturatedArgument
          ? 0
          : std::exp(integrate_scaled_owens_tail(z, -alpha) - 0.5 * skewed * skewed - log_scaled_normal);
  const double log_scaled = log_scaled_normal + std::log(2 - light_fraction);
  return make_tail(log_scaled - 0.5 * z * z, log_scaled);
}

/// 1 - cos(angle), to a small relative error.
double versine(double angle) { return 2 * std::pow(std::sin(angle / 2), 2); }

struct VonMisesIntegral {
  /// The integral of exp(kappa (cos(t) - cos(angle))) from -pi to the angle.
  double mass;
  /// The mean of 1 - cos(t) under that integrand.
  double mean_versine;
};

/// For an angle <= 0.
VonMisesIntegral integrate_von_mises(double angle, double kappa) {
  // At a distance s below the angle the exponent is 2 kappa sin(s / 2 - angle) sin(s / 2). By sin(x) >= 2 x / pi it is
  // over 50 beyond either of these lengths, so the rest of the integral is negligible.
  const double quadratic_length = kPi * 5 / std::sqrt(kappa);
  const double linear_length = 125 / (kappa * std::min(std::abs(angle), (kPi + angle) / 2));
  const double length = std::min({kPi + angle, quadratic_length, linear_length});
  const auto integrate = [&](auto get_weight) {
    const auto integrand = [&](double u) {
      const double s = u * length;
      return get_weight(angle - s) * std::exp(2 * kappa * std::sin(angle - s / 2) * std::sin(s / 2));
    };
    thread_local boost::math::quadrature::tanh_sinh<double, NonThrowingPolicy> rule;
    return rule.integrate(integrand, 0.0, 1.0, kQuadratureTolerance);
  };
  const double mean_integrand = integrate([](double) { return 1.0; });
  return {length * mean_integrand, integrate(versine) / mean_integrand};
}

IntegratedTail compute_von_mises_cdf(double angle, double kappa) {
  if (!(std::abs(angle) <= kPi && kappa >= 0 && kappa < kInf)) return {kNaN, kNaN, kNaN};
  if (std::abs(angle) == kPi) return {angle < 0 ? -kInf : 0, 0, 0};
  if (angle > 0) {
    const IntegratedTail upper = compute_von_mises_cdf(-angle, kappa);
    const double odds = 1 / std::expm1(-upper.value);
    return {log1m_exp(upper.value).value(), odds * upper.by_point, -odds * upper.by_shape};
  }
  const VonMisesIntegral tail = integrate_von_mises(angle, kappa);
  const VonMisesIntegral half_circle = integrate_von_mises(0, kappa);
  return {std::log(tail.mass / (2 * half_circle.mass)) - kappa * versine(angle), 1 / tail.mass,
          half_circle.mean_versine - tail.mean_versine};
}

template <IntegratedTail (*kCompute)(double, double), double IntegratedTail::*kMember>
double get_tail_member(double point, double shape, double /*unused*/) {
  return kCompute(point, shape).*kMember;
}

template <IntegratedTail (*kCompute)(double, double)>
Real differentiate_integrated_tail(int operand, Real point, Real shape, Real /*unused*/, Real /*y*/) {
  static constexpr graph::Function kByPoint{"integrated_tail_by_point",
                                            get_tail_member<kCompute, &IntegratedTail::by_point>};
  static constexpr graph::Function kByShape{"integrated_tail_by_shape",
                                            get_tail_member<kCompute, &IntegratedTail::by_shape>};
  return graph::apply(operand == 0 ? kByPoint : kByShape, point, shape);
}

constexpr graph::Function kSkewNormalTail{"log_skew_normal_cdf",
                                          get_tail_member<compute_skew_normal_cdf, &IntegratedTail::value>,
                                          differentiate_integrated_tail<compute_skew_normal_cdf>};
constexpr graph::Function kVonMisesTail{"log_von_mises_cdf",
                                        get_tail_member<compute_von_mises_cdf, &IntegratedTail::value>,
                                        differentiate_integrated_tail<compute_von_mises_cdf>};

}  // namespace

Real log_skew_normal_cdf(Real z, Real alpha) { return graph::apply(kSkewNormalTail, z, alpha); }
Real log_von_mises_cdf(Real angle, Real kappa) { return graph::apply(kVonMisesTail, angle, kappa); }

}  // namespace lockstep::math
