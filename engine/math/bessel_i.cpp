// The modified Bessel function of the first kind on the log scale, in bounded time for any order and argument.
#include <array>
#include <cmath>

#include "graph/graph.hpp"
#include "math/dual.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// From this hypot(order, x) on, the error of Debye's expansion to the third order is under 2e-12. Below it the power
/// series does not overflow, and has under 400 terms.
constexpr double kMinDebyeRadius = 500;

Dual sum_bessel_i_series(Dual order, Dual x) {
  Dual term = 1;
  Dual series = 0;
  for (double k = 1; term.value > kSeriesTolerance * series.value; ++k) {
    term = term * (x * x) / (4 * k * (order + k));
    series = series + term;
  }
  const Dual log_factorial(lgamma(Real(order.value + 1)).value(),
                           order.derivative * digamma(Real(order.value + 1)).value());
  return order * log(0.5 * x) - log_factorial + log1p(series);
}

/// log(I(order, x)) - x by Debye's uniform expansion, written in 1 / radius so that it holds at order 0 too.
Dual expand_scaled_bessel_i(Dual order, Dual x, Dual radius) {
  const Dual p_squared = order / radius * (order / radius);
  const Dual first = evaluate_polynomial(p_squared, std::array{-5., 3.}) / 24;
  const Dual second = evaluate_polynomial(p_squared, std::array{385., -462., 81.}) / 1152;
  const Dual third = evaluate_polynomial(p_squared, std::array{-425425., 765765., -369603., 30375.}) / 414720;
  const Dual radius_minus_x = order * (order / (radius + x));
  const Dual log_ratio = order.value > x.value ? log(order + radius) - log(x) : log1p((order + radius_minus_x) / x);
  return radius_minus_x - order * log_ratio - 0.5 * log(radius) - kLogSqrt2Pi +
         log1p((first + (second + third / radius) / radius) / radius);
}

/// log(I(order, x)), less x if `is_scaled`.
Dual compute_log_bessel_i(Dual order, Dual x, bool is_scaled) {
  if (!(order.value >= -1 && order.value < kInf && x.value >= 0)) return kNaN;
  if (order.value == -1) order = 0 - order;
  if (x.value == 0) return order.value == 0 ? 0 : -order.value * kInf;
  if (x.value == kInf) return is_scaled ? -kInf : kInf;
  const Dual radius = hypot(order, x);
  if (radius.value < kMinDebyeRadius) return sum_bessel_i_series(order, x) - (is_scaled ? x : 0);
  return expand_scaled_bessel_i(order, x, radius) + (is_scaled ? 0 : x);
}

double differentiate_log_bessel_i_by_x(double order, double x, bool is_scaled) {
  if (x == 0 && order == 0) return is_scaled ? -1 : 0;
  // At a small x the derivative of order 0 is x / 2, and that by log(x) would underflow.
  const double seed = std::max(x, order == 0 ? 1 : x);
  return compute_log_bessel_i(order, {x, seed}, is_scaled).derivative / seed;
}

using graph::apply;
using graph::Function;

constexpr std::array<Function, 2> kLogBesselIDerivatives{
    {{"log_bessel_i_by_order",
      [](double order, double x, double) {
        return compute_log_bessel_i({order, 1}, x, false).derivative;
      }},
     {"log_bessel_i_by_x",
      [](double order, double x, double) { return differentiate_log_bessel_i_by_x(order, x, false); }}}};
constexpr Function kLogBesselI{
    "log_bessel_i", [](double order, double x, double) { return compute_log_bessel_i(order, x, false).value; },
    [](int operand, Real order, Real x, Real, Real) {
      return operand == 2 ? 0 : apply(kLogBesselIDerivatives[operand], order, x);
    }};

constexpr Function kLogScaledBesselI0Derivative{
    "log_scaled_bessel_i0_by_x", [](double x, double, double) { return differentiate_log_bessel_i_by_x(0, x, true); }};
constexpr Function kLogScaledBesselI0{
    "log_scaled_bessel_i0", [](double x, double, double) { return compute_log_bessel_i(0, x, true).value; },
    [](int, Real x, Real, Real, Real) { return apply(kLogScaledBesselI0Derivative, x); }};

constexpr Function kBesselI{"bessel_i",
                            [](double order, double x, double) {
                              const double sign = x < 0 && std::fmod(order, 2) != 0 ? -1 : 1;
                              return sign * std::exp(compute_log_bessel_i(std::abs(order), std::abs(x), false).value);
                            },
                            [](int operand, Real order, Real x, Real, Real) {
                              return operand == 0 ? 0 : 0.5 * (bessel_i(order - 1, x) + bessel_i(order + 1, x));
                            }};

}  // namespace

Real bessel_i(Real order, Real x) { return apply(kBesselI, order, x); }
Real log_bessel_i(Real order, Real x) { return apply(kLogBesselI, order, x); }
Real log_scaled_bessel_i0(Real x) { return apply(kLogScaledBesselI0, x); }

}  // namespace lockstep::math
