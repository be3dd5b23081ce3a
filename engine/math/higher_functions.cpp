// The rarer special functions, on Boost.Math. They run lane by lane.
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/lambert_w.hpp>
#include <boost/math/special_functions/owens_t.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>

#include "graph/graph.hpp"
#include "math/boost_policy.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

using graph::apply;
using graph::Function;

/// Boost's Bessel functions of integer order run a recurrence over the order, so this bounds their time.
bool is_supported_order(double order) { return order == std::floor(order) && std::abs(order) < 1e6; }

double compute_normal_quantile_of_log(double log_p, double /*unused*/, double /*unused*/) {
  constexpr double kMinLogNormalNumber = -700;
  constexpr int kNewtonStepCount = 6;  // The start is within 1% of the root.
  if (log_p > -kLog2) return -inv_Phi(-std::expm1(log_p)).value();
  if (!(log_p < kMinLogNormalNumber && log_p > -kInf)) return inv_Phi(std::exp(log_p)).value();
  double z = -std::sqrt(-2 * log_p);
  for (int step = 0; step < kNewtonStepCount; ++step) z += (log_Phi(z).value() - log_p) / (z + 1 / z);
  return z;
}

constexpr Function kInvErfc{
    "inv_erfc",
    [](double x, double, double) { return x >= 0 && x <= 2 ? boost::math::erfc_inv(x, NonThrowingPolicy()) : kNaN; },
    [](int, Real, Real, Real, Real y) { return -0.5 * std::sqrt(kPi) * exp(square(y)); }};
constexpr Function kInvLogPhi{"inv_log_Phi", compute_normal_quantile_of_log, [](int, Real, Real, Real, Real z) {
                                return exp(log_scaled_Phi(z) + 0.5 * square(max(z, 0)) + kLogSqrt2Pi);
                              }};

double compute_tetragamma(double x, double /*unused*/, double /*unused*/) {
  constexpr double kMinAsymptoticArgument = 30;
  if (!(x > -kInf)) return kNaN;
  if (x < 0) {  // the reflection formula
    const double angle = kPi * std::remainder(x, 1);
    return compute_tetragamma(1 - x, 0, 0) - 2 * std::pow(kPi / std::sin(angle), 3) * std::cos(angle);
  }
  double shift_terms = 0;
  while (x < kMinAsymptoticArgument) shift_terms -= 2 / std::pow(x++, 3);
  const double r = 1 / (x * x);
  return shift_terms - r * (1 + 1 / x + r * (0.5 - r * (1. / 6 - r * (1. / 6 - 0.3 * r))));
}

constexpr Function kTetragamma{"tetragamma", compute_tetragamma};
constexpr Function kTrigamma{
    "trigamma",
    [](double x, double, double) {
      return std::isfinite(x) ? boost::math::trigamma(x, NonThrowingPolicy()) : x > 0 ? 0 : kNaN;
    },
    [](int, Real x, Real, Real, Real) { return apply(kTetragamma, x); }};

constexpr Function kOwensT{"owens_t",
                           [](double h, double a, double) {
                             if (std::isnan(h) || std::isnan(a)) return kNaN;
                             return std::abs(h) > kSaturatedArgument ? 0
                                                                     : boost::math::owens_t(h, a, NonThrowingPolicy());
                           },
                           [](int operand, Real h, Real a, Real, Real) {
                             if (operand == 0)
                               return -0.5 * exp(-0.5 * square(h) - kLogSqrt2Pi) * erf(a * h / std::numbers::sqrt2);
                             return exp(-0.5 * (square(h) + square(a * h))) / (2 * kPi * (1 + square(a)));
                           }};

Real differentiate_lambert_w(int /*operand*/, Real x, Real /*unused*/, Real /*unused*/, Real w) {
  return 1 / (x + exp(w));
}
constexpr Function kLambertW0{"lambert_w0",
                              [](double x, double, double) { return boost::math::lambert_w0(x, NonThrowingPolicy()); },
                              differentiate_lambert_w};
constexpr Function kLambertWm1{
    "lambert_wm1", [](double x, double, double) { return boost::math::lambert_wm1(x, NonThrowingPolicy()); },
    differentiate_lambert_w};

constexpr Function kBesselJ{"bessel_j",
                            [](double n, double x, double) {
                              if (!is_supported_order(n) || !std::isfinite(x)) return kNaN;
                              return boost::math::cyl_bessel_j(static_cast<int>(n), x, NonThrowingPolicy());
                            },
                            [](int operand, Real n, Real x, Real, Real) {
                              return operand == 0 ? 0 : 0.5 * (bessel_j(n - 1, x) - bessel_j(n + 1, x));
                            }};
constexpr Function kBesselY{"bessel_y",
                            [](double n, double x, double) {
                              if (!is_supported_order(n) || !(x >= 0 && x < kInf)) return kNaN;
                              // Boost omits the sign of a negative odd order at a tiny x.
                              const double sign = n < 0 && std::fmod(n, 2) != 0 ? -1 : 1;
                              return sign *
                                     boost::math::cyl_neumann(static_cast<int>(std::abs(n)), x, NonThrowingPolicy());
                            },
                            [](int operand, Real n, Real x, Real, Real) {
                              return operand == 0 ? 0 : 0.5 * (bessel_y(n - 1, x) - bessel_y(n + 1, x));
                            }};
constexpr Function kBesselK{"bessel_k",
                            [](double n, double x, double) {
                              if (!is_supported_order(n) || !(x >= 0 && x < kInf)) return kNaN;
                              return boost::math::cyl_bessel_k(static_cast<int>(n), x, NonThrowingPolicy());
                            },
                            [](int operand, Real n, Real x, Real, Real) {
                              return operand == 0 ? 0 : -0.5 * (bessel_k(n - 1, x) + bessel_k(n + 1, x));
                            }};

}  // namespace

Real inv_erfc(Real x) { return apply(kInvErfc, x); }
Real inv_log_Phi(Real log_p) { return apply(kInvLogPhi, log_p); }
Real trigamma(Real x) { return apply(kTrigamma, x); }
Real owens_t(Real h, Real a) { return apply(kOwensT, h, a); }
Real lambert_w0(Real x) { return apply(kLambertW0, x); }
Real lambert_wm1(Real x) { return apply(kLambertWm1, x); }
Real bessel_j(Real order, Real x) { return apply(kBesselJ, order, x); }
Real bessel_y(Real order, Real x) { return apply(kBesselY, order, x); }
Real bessel_k(Real order, Real x) { return apply(kBesselK, order, x); }

}  // namespace lockstep::math
