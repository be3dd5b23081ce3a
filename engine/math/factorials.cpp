// Ratios of gamma functions, in forms that do not cancel at large arguments.
#include <array>
#include <cmath>

#include "graph/graph.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

using graph::Function;

/// From this argument on, seven terms of Stirling's series are exact to rounding. A smaller one is shifted by it.
constexpr double kStirlingShift = 8;

/// lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2
Real stirling_remainder(Real x) {
  constexpr std::array kSeries{1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12};
  const Real reciprocal = 1 / x;
  return reciprocal * evaluate_polynomial(square(reciprocal), kSeries);
}

/// log(x) - digamma(x) - 1 / (2 x), from the reciprocal of x.
Real digamma_remainder(Real reciprocal) {
  constexpr std::array kSeries{1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12};
  return square(reciprocal) * evaluate_polynomial(square(reciprocal), kSeries);
}

/// x (x + 1) ... (x + 7), whose factors pair up into u (u + 6) (u + 10) (u + 12) with u = x (x + 7).
Real shift_product(Real x) { return evaluate_polynomial(x * (x + 7), std::array{1., 28., 252., 720., 0.}); }

/// The derivative of log(shift_product(x)).
Real shift_reciprocal_sum(Real x) {
  return evaluate_polynomial(x * (x + 7), std::array{4., 84., 504., 720.}) * (2 * x + 7) / shift_product(x);
}

/// The arguments x and x + n of a ratio, both shifted if Stirling's series does not yet hold at one of them.
struct ShiftedArguments {
  ShiftedArguments(Real x, Real n)
      : is_shifted(min(x, x + n) < kStirlingShift), start(select(is_shifted, x + kStirlingShift, x)), end(start + n) {}

  Real is_shifted;
  Real start;
  Real end;
};

/// Where no shift is needed, or the ratio of the shift products cannot overflow. Elsewhere the two gamma functions are
/// of different magnitudes, or both near a pole, and their plain difference is accurate.
Real is_in_stirling_range(Real x, Real n) {
  const Real smaller = min(x, x + n);
  return (smaller >= kStirlingShift || (smaller > 1e-100 && n < 1e20)) && n > -0.5 * x - kStirlingShift;
}

Real log_rising_factorial_by_stirling(Real x, Real n) {
  const ShiftedArguments at(x, n);
  const Real shifted = (at.start - 0.5) * log1p(n / at.start) + n * (log(at.end) - 1) +
                       (stirling_remainder(at.end) - stirling_remainder(at.start));
  return shifted - log(select(at.is_shifted, shift_product(x + n) / shift_product(x), 1));
}

Real digamma_difference_by_stirling(Real x, Real n) {
  const ShiftedArguments at(x, n);
  const Real r = 1 / at.start;
  const Real s = 1 / at.end;
  const Real shifted = log1p(n * r) + 0.5 * n * r * s + (digamma_remainder(r) - digamma_remainder(s));
  return shifted + select(at.is_shifted, shift_reciprocal_sum(x) - shift_reciprocal_sum(x + n), 0);
}

/// kFunction(x + n) - kFunction(x), by `kByStirling` where that holds.
template <Real (*kByStirling)(Real, Real), Real (*kFunction)(Real)>
double evaluate_difference(double x, double n, double /*unused*/) {
  return (is_in_stirling_range(x, n).value() != 0 ? kByStirling(x, n) : kFunction(x + n) - kFunction(x)).value();
}

template <Real (*kByStirling)(Real, Real), Real (*kFunction)(Real)>
Real expand_difference(Real x, Real n, Real /*unused*/) {
  static constexpr Function kScalarFallback{"gamma_difference", evaluate_difference<kByStirling, kFunction>};
  const Real needs_fallback = !is_in_stirling_range(x, n);
  return select(needs_fallback, graph::apply_where(needs_fallback, kScalarFallback, x, n), kByStirling(x, n));
}

constexpr Function kDigammaDifference{"digamma_difference",
                                      evaluate_difference<digamma_difference_by_stirling, digamma>, nullptr,
                                      expand_difference<digamma_difference_by_stirling, digamma>};
constexpr Function kLogRisingFactorial{
    "log_rising_factorial", evaluate_difference<log_rising_factorial_by_stirling, lgamma>,
    [](int operand, Real x, Real n, Real, Real) { return operand == 0 ? digamma_difference(x, n) : digamma(x + n); },
    expand_difference<log_rising_factorial_by_stirling, lgamma>};

constexpr Function kTgamma{"tgamma", [](double x, double, double) { return std::tgamma(x); },
                           [](int, Real x, Real, Real, Real y) { return y * digamma(x); }};

Real expand_log_gamma_correction(Real x, Real /*unused*/, Real /*unused*/) {
  const Real is_shifted = x < kStirlingShift;
  const Real z = select(is_shifted, x + kStirlingShift, x);
  const Real shifted = x * log(x) + kStirlingShift - (z - 0.5) * log(z) + log(shift_product(x));
  return select(is_shifted, shifted, 0.5 * log(z)) - kLogSqrt2Pi - stirling_remainder(z);
}

constexpr Function kLogGammaCorrection{
    "log_gamma_correction", [](double x, double, double) { return expand_log_gamma_correction(x, 0, 0).value(); },
    [](int, Real x, Real, Real, Real) { return log_minus_digamma(x); }, expand_log_gamma_correction};

}  // namespace

Real digamma_difference(Real x, Real n) { return graph::apply(kDigammaDifference, x, n); }
Real log_gamma_correction(Real x) { return graph::apply(kLogGammaCorrection, x); }

Real log_minus_digamma(Real x) {
  const Real is_shifted = x < kStirlingShift;
  const Real reciprocal = 1 / select(is_shifted, x + kStirlingShift, x);
  return 0.5 * reciprocal + digamma_remainder(reciprocal) +
         select(is_shifted, log(x * reciprocal) + shift_reciprocal_sum(x), 0);
}

Real log_rising_factorial_of_small_increment(Real x, Real n) {
  // The integral of digamma by the three-point Gauss rule, which is exact to rounding on so short an interval.
  const Real middle = x + 0.5 * n;
  const Real offset = std::sqrt(0.15) * n;
  return n * (8 * digamma(middle) + 5 * (digamma(middle - offset) + digamma(middle + offset))) / 18;
}

Real lmgamma(std::size_t k, Real x) {
  const auto dimension = static_cast<double>(k);
  Real total = dimension * (dimension - 1) / 4 * kLogPi;
  for (std::size_t j = 0; j < k; ++j) total += lgamma(x - 0.5 * static_cast<double>(j));
  return total;
}

}  // namespace lockstep::math

namespace lockstep {

Real tgamma(Real x) { return graph::apply(math::kTgamma, x); }
Real log_rising_factorial(Real x, Real n) { return graph::apply(math::kLogRisingFactorial, x, n); }

Real lbeta(Real a, Real b) {
  const Real smaller = select(a < b, a, b);
  const Real larger = select(a < b, b, a);
  return select(smaller >= 0, lgamma(smaller) - log_rising_factorial(larger, smaller), math::kNaN);
}

Real lchoose(Real n, Real k) {
  const Real smaller = select(k < n - k, k, n - k);
  return select(smaller >= -1 && n >= -1, log_rising_factorial(n - smaller + 1, smaller) - lgamma(smaller + 1),
                math::kNaN);
}

}  // namespace lockstep
