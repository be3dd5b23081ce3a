// The error function and the normal distribution function, in forms that run in lanes.
#include <array>
#include <cmath>

#include "graph/graph.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

constexpr double kSqrtHalf = std::numbers::sqrt2 / 2;
constexpr double kTwoOverSqrtPi = 2 * std::numbers::inv_sqrtpi;

/// exp(z^2) erfc(z) for z >= 0, to a relative 1e-15: a Chebyshev fit of (1 + z) times it in (z - 4) / (z + 4).
template <class Number>
Number scaled_erfc(Number z) {
  constexpr std::array kChebyshevFit{
      8.818749053196563e-10,  -2.955335085710883e-09,  -9.390920959246999e-09, 3.9935833564618376e-08,
      4.8455943110095694e-08, -3.545328591496026e-07,  6.583033986867063e-09,  2.641883507182724e-06,
      -4.139903292167995e-06, -1.3146365081556272e-05, 6.403330801055113e-05,  -6.013856011515526e-05,
      -0.0003897676323885187, 0.002116422016358314,    -0.006068735197034226,  0.012161784688837766,
      -0.017515654648462987,  0.015312509684607862,    0.0039620556813659245,  -0.048080381221510905,
      0.1170496655104416,     -0.19934458280036477,    0.6849972881253069};
  return evaluate_polynomial<Number>(1 - 8 / (z + 4), kChebyshevFit) / (1 + z);
}

/// Rounding x^2 gives a relative error of about x^2 units in the last place.
Real expand_erfc(Real x, Real /*unused*/, Real /*unused*/) {
  const Real tail = scaled_erfc(abs(x)) * exp(-square(x));
  return select(x < 0, 2 - tail, tail);
}

Real expand_erf(Real x, Real b, Real c) {
  constexpr int kTermCount = 13;
  Real series = 0;  // of (-x^2)^k / (k! (2k + 1))
  for (int k = kTermCount - 1; k >= 0; --k) series = 1.0 / (2 * k + 1) - series * (square(x) * (1.0 / (k + 1)));
  return select(abs(x) < 0.5, kTwoOverSqrtPi * x * series, 1 - expand_erfc(x, b, c));
}

double compute_log_scaled_normal_cdf(double x, double /*unused*/, double /*unused*/) {
  return x < 0 ? std::log(0.5 * scaled_erfc(-x * kSqrtHalf)) : std::log1p(-0.5 * std::erfc(x * kSqrtHalf));
}

Real expand_log_scaled_normal_cdf(Real x, Real /*unused*/, Real /*unused*/) {
  const Real scaled = 0.5 * scaled_erfc(abs(x) * kSqrtHalf);
  const Real tail = scaled * exp(-0.5 * square(x));
  const Real complement = 1 - tail;  // One logarithm serves both sides, with log1p's correction for this rounding.
  return log(select(x < 0, scaled, complement)) + select(x < 0, 0, ((1 - complement) - tail) / complement);
}

/// phi(x) / Phi(x), from the fit that the value uses too.
Real inverse_mills_ratio(Real x) {
  const Real scaled = 0.5 * scaled_erfc(abs(x) * kSqrtHalf);
  const Real gaussian = exp(-0.5 * square(x));
  return select(x < 0, 1, gaussian) / (select(x < 0, scaled, 1 - scaled * gaussian) * std::sqrt(2 * kPi));
}

/// Far to the left the sum cancels, and Laplace's continued fraction is used. Either errs by under 1e-12.
Real expand_normal_mean_deficit(Real x, Real /*unused*/, Real /*unused*/) {
  constexpr double kFractionStart = -30;
  constexpr std::array kNumerator{57., 18., 1.};  // of the fraction to its sixth level, in powers of 1 / x^2
  constexpr std::array kDenominator{48., 87., 20., 1.};
  const Real reciprocal = -1 / x;
  const Real r = square(reciprocal);
  return select(x < kFractionStart,
                reciprocal * evaluate_polynomial(r, kNumerator) / evaluate_polynomial(r, kDenominator),
                x + inverse_mills_ratio(x));
}

constexpr graph::Function kErf{"erf", [](double x, double, double) { return std::erf(x); },
                               [](int, Real x, Real, Real, Real) { return kTwoOverSqrtPi * exp(-square(x)); },
                               expand_erf};
constexpr graph::Function kErfc{"erfc", [](double x, double, double) { return std::erfc(x); },
                                [](int, Real x, Real, Real, Real) { return -kTwoOverSqrtPi * exp(-square(x)); },
                                expand_erfc};
constexpr graph::Function kLogPhi{
    "log_Phi",
    [](double x, double, double) { return compute_log_scaled_normal_cdf(x, 0, 0) - (x < 0 ? 0.5 * x * x : 0); },
    [](int, Real x, Real, Real, Real) { return inverse_mills_ratio(x); },
    [](Real x, Real, Real) { return expand_log_scaled_normal_cdf(x, 0, 0) + select(x < 0, -0.5 * square(x), 0); }};
constexpr graph::Function kLogScaledPhi{
    "log_scaled_Phi", compute_log_scaled_normal_cdf,
    [](int, Real x, Real, Real, Real) { return select(x < 0, normal_mean_deficit(x), inverse_mills_ratio(x)); },
    expand_log_scaled_normal_cdf};
constexpr graph::Function kNormalMeanDeficit{
    "normal_mean_deficit", [](double x, double, double) { return expand_normal_mean_deficit(x, 0, 0).value(); },
    [](int, Real x, Real, Real, Real y) {
      constexpr double kAsymptoticStart = -1e4;  // Beyond it the difference cancels, and its leading term is accurate.
      return select(x < kAsymptoticStart, square(y), 1 - y * (y - x));
    },
    expand_normal_mean_deficit};

}  // namespace

Real log_scaled_Phi(Real x) { return graph::apply(kLogScaledPhi, x); }
Real normal_mean_deficit(Real x) { return graph::apply(kNormalMeanDeficit, x); }

}  // namespace lockstep::math

namespace lockstep {

Real erf(Real x) { return graph::apply(math::kErf, x); }
Real erfc(Real x) { return graph::apply(math::kErfc, x); }
Real Phi(Real x) { return 0.5 * erfc(-math::kSqrtHalf * x); }
Real log_Phi(Real x) { return graph::apply(math::kLogPhi, x); }
Real inv_Phi(Real p) { return -std::numbers::sqrt2 * math::inv_erfc(2 * p); }

}  // namespace lockstep
