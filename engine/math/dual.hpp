// Forward-mode differentiation of the series and continued fractions that run on plain numbers.
#pragma once

#include <cmath>

namespace lockstep::math {

/// A number and its derivative in one direction. To differentiate by a positive x of any magnitude, seed it as {x, x}:
/// the derivative by log(x) does not underflow where that by x does.
struct Dual {
  double value;
  double derivative;

  Dual(double initial_value, double initial_derivative = 0) : value(initial_value), derivative(initial_derivative) {}

  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.derivative + b.derivative}; }
  friend Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.derivative - b.derivative}; }
  friend Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.derivative * b.value + a.value * b.derivative}; }
  friend Dual operator/(Dual a, Dual b) {
    const double quotient = a.value / b.value;
    return {quotient, (a.derivative - quotient * b.derivative) / b.value};
  }
  friend Dual log(Dual x) { return {std::log(x.value), x.derivative / x.value}; }
  friend Dual log1p(Dual x) { return {std::log1p(x.value), x.derivative / (1 + x.value)}; }
  friend Dual hypot(Dual a, Dual b) {
    const double length = std::hypot(a.value, b.value);
    return {length, a.value / length * a.derivative + b.value / length * b.derivative};
  }
};

/// A series stops at a term of this relative size, which no longer changes the sum.
inline constexpr double kSeriesTolerance = 1e-17;

}  // namespace lockstep::math
