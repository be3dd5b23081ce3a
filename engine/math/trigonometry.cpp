// Trigonometric and hyperbolic functions. The sine, cosine and arctangent run in lanes.
#include <array>
#include <cmath>

#include "graph/graph.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

using graph::Function;

Real expand_sin(Real x, Real b, Real c);
Real expand_cos(Real x, Real b, Real c);

/// To a relative 4e-16. The angle is reduced to within pi / 8 of 0, pi / 4 or pi / 2, for a Chebyshev fit.
Real expand_atan(Real x, Real /*unused*/, Real /*unused*/) {
  constexpr std::array kChebyshevFit{-0.019175404711104935, 0.03923044778479309,  -0.050854078345894844,
                                     0.05858140904866328,   -0.06664510525508936, 0.07692183125376892,
                                     -0.0909090457530649,   0.11111111015187018,  -0.14285714284665682,
                                     0.19999999999995516,   -0.3333333333333333};
  const Real a = abs(x);
  const Real is_below_pi_8 = a < std::numbers::sqrt2 - 1;
  const Real is_above_3_pi_8 = a > std::numbers::sqrt2 + 1;
  const Real t = select(is_below_pi_8, a, select(is_above_3_pi_8, -1, a - 1)) /
                 select(is_below_pi_8, 1, select(is_above_3_pi_8, a, a + 1));
  const Real angle = select(is_below_pi_8, 0, select(is_above_3_pi_8, kPi / 2, kPi / 4)) +
                     (t + t * square(t) * evaluate_polynomial(square(t), kChebyshevFit));
  return select(x < 0, -angle, angle);
}

constexpr Function kSin{"sin", [](double x, double, double) { return std::sin(x); },
                        [](int, Real x, Real, Real, Real) { return cos(x); }, expand_sin};
constexpr Function kCos{"cos", [](double x, double, double) { return std::cos(x); },
                        [](int, Real x, Real, Real, Real) { return -sin(x); }, expand_cos};
constexpr Function kTan{"tan", [](double x, double, double) { return std::tan(x); },
                        [](int, Real, Real, Real, Real y) { return 1 + square(y); }};
constexpr Function kAsin{"asin", [](double x, double, double) { return std::asin(x); },
                         [](int, Real x, Real, Real, Real) { return 1 / sqrt((1 - x) * (1 + x)); }};
constexpr Function kAcos{"acos", [](double x, double, double) { return std::acos(x); },
                         [](int, Real x, Real, Real, Real) { return -1 / sqrt((1 - x) * (1 + x)); }};
constexpr Function kAtan{"atan", [](double x, double, double) { return std::atan(x); },
                         [](int, Real x, Real, Real, Real) { return 1 / (1 + square(x)); }, expand_atan};
constexpr Function kAtan2{
    "atan2", [](double y, double x, double) { return std::atan2(y, x); },
    [](int operand, Real y, Real x, Real, Real) { return (operand == 0 ? x : -y) / hypot(x, y) / hypot(x, y); }};
constexpr Function kSinh{"sinh", [](double x, double, double) { return std::sinh(x); },
                         [](int, Real x, Real, Real, Real) { return cosh(x); }};
constexpr Function kCosh{"cosh", [](double x, double, double) { return std::cosh(x); },
                         [](int, Real x, Real, Real, Real) { return sinh(x); }};
constexpr Function kAsinh{"asinh", [](double x, double, double) { return std::asinh(x); },
                          [](int, Real x, Real, Real, Real) { return 1 / hypot(1, x); }};
constexpr Function kAcosh{"acosh", [](double x, double, double) { return std::acosh(x); },
                          [](int, Real x, Real, Real, Real) { return 1 / (sqrt(x - 1) * sqrt(x + 1)); }};
constexpr Function kAtanh{"atanh", [](double x, double, double) { return std::atanh(x); },
                          [](int, Real x, Real, Real, Real) { return 1 / ((1 - x) * (1 + x)); }};

/// sin(x + shift pi), to an absolute 4e-16. pi is subtracted in three parts, of which the first two are short enough
/// for their multiples to be exact (Cody and Waite). Beyond that range the scalar function is called.
Real expand_shifted_sine(const Function& function, Real x, double shift) {
  const Real half_period_count = floor(x * std::numbers::inv_pi + (0.5 + shift));
  const Real k = half_period_count - shift;
  const Real sine = sine_of_small_angle(x - k * 0x1.921fb544p1 - k * 0x1.0b4611a6p-33 - k * 0x1.3198a2e037073p-68);
  constexpr double kMaxReducibleAngle = 1e6;
  const Real needs_fallback = abs(x) > kMaxReducibleAngle;
  return select(needs_fallback, graph::apply_where(needs_fallback, function, x),
                select(half_period_count == 2 * floor(0.5 * half_period_count), sine, -sine));
}

Real expand_sin(Real x, Real /*unused*/, Real /*unused*/) { return expand_shifted_sine(kSin, x, 0); }
Real expand_cos(Real x, Real /*unused*/, Real /*unused*/) { return expand_shifted_sine(kCos, x, 0.5); }

}  // namespace

Real sine_of_small_angle(Real angle) {
  constexpr auto kTaylor = [] {
    std::array<double, 10> coefficients{};
    double term = 1;
    for (int k = 1; k <= 10; ++k) coefficients[10 - k] = term /= -2.0 * k * (2 * k + 1);
    return coefficients;
  }();
  return angle + angle * square(angle) * evaluate_polynomial(square(angle), kTaylor);
}

}  // namespace lockstep::math

namespace lockstep {

Real sin(Real x) { return graph::apply(math::kSin, x); }
Real cos(Real x) { return graph::apply(math::kCos, x); }
Real tan(Real x) { return graph::apply(math::kTan, x); }
Real asin(Real x) { return graph::apply(math::kAsin, x); }
Real acos(Real x) { return graph::apply(math::kAcos, x); }
Real atan(Real x) { return graph::apply(math::kAtan, x); }
Real atan2(Real y, Real x) { return graph::apply(math::kAtan2, y, x); }
Real sinh(Real x) { return graph::apply(math::kSinh, x); }
Real cosh(Real x) { return graph::apply(math::kCosh, x); }
Real asinh(Real x) { return graph::apply(math::kAsinh, x); }
Real acosh(Real x) { return graph::apply(math::kAcosh, x); }
Real atanh(Real x) { return graph::apply(math::kAtanh, x); }

}  // namespace lockstep
