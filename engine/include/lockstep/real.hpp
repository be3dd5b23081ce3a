// The traced number. Arithmetic on known values is evaluated at once; arithmetic on parameters is recorded, to be
// differentiated and compiled.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lockstep {

namespace graph {
class Graph;
struct RealAccess;
}  // namespace graph

class Real {
 public:
  constexpr Real(double literal = 0) : value_(literal) {}

  /// A value from the data. Give each element its own `identity`, below 2^30: equal values then stay distinct, so
  /// that the structure of the graph does not depend on which values repeat.
  static constexpr Real make_datum(double value, std::uint32_t identity) { return {value, 0, identity | kDataBit}; }

  /// Whether the value depends on no parameter.
  constexpr bool is_known() const { return node_ == 0; }
  /// Whether the value depends on data.
  constexpr bool is_from_data() const { return origin_ != 0; }
  /// The number if `known()`. Otherwise its value at the point that the trace follows, or NaN if it follows none.
  constexpr double value() const { return value_; }

 private:
  friend class graph::Graph;
  friend struct graph::RealAccess;
  static constexpr std::uint32_t kDataBit = 1U << 31;

  constexpr Real(double value, std::uint32_t node, std::uint32_t origin)
      : value_(value), node_(node), origin_(origin) {}

  double value_;
  std::uint32_t node_ = 0;
  std::uint32_t origin_ = 0;
};

Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Real operator-(Real x);
inline Real& operator+=(Real& a, Real b) { return a = a + b; }
inline Real& operator-=(Real& a, Real b) { return a = a - b; }
inline Real& operator*=(Real& a, Real b) { return a = a * b; }
inline Real& operator/=(Real& a, Real b) { return a = a / b; }

// A condition is a Real too: 1 or 0. As an operand, anything but 0 is true.
Real operator<(Real a, Real b);
Real operator<=(Real a, Real b);
Real operator==(Real a, Real b);
Real operator!(Real x);
Real operator&&(Real a, Real b);
Real operator||(Real a, Real b);
inline Real operator>(Real a, Real b) { return b < a; }
inline Real operator>=(Real a, Real b) { return b <= a; }
inline Real operator!=(Real a, Real b) { return !(a == b); }

/// `condition ? a : b`. A NaN on the side not taken reaches neither the value nor the gradient.
Real select(Real condition, Real a, Real b);

Real abs(Real x);
Real sqrt(Real x);
Real square(Real x);
Real floor(Real x);
Real exp(Real x);
Real log(Real x);
Real log1p(Real x);
/// `a < b ? a : b` and `a > b ? a : b`: if either operand is NaN, the result is `b`.
Real min(Real a, Real b);
Real max(Real a, Real b);

Real expm1(Real x);
Real pow(Real base, Real exponent);
Real tanh(Real x);
Real lgamma(Real x);
Real digamma(Real x);
/// 1 / (1 + exp(-x))
Real inv_logit(Real x);
/// log(1 + exp(x))
Real log1p_exp(Real x);
/// log(exp(a) + exp(b))
Real log_sum_exp(Real a, Real b);

Real sum(std::span<const Real> terms);
/// `a` and `b` have the same length. Known values times parameters are compiled as one row of a matrix product.
Real dot(std::span<const Real> a, std::span<const Real> b);
/// The product of a row-major matrix of `rows` rows with a vector. With more than one row, a literal 0 is an absent
/// element, as in a triangular matrix: it contributes 0 even if it multiplies an infinity or a NaN.
std::vector<Real> multiply(std::span<const Real> matrix, std::size_t rows, std::span<const Real> vector);

}  // namespace lockstep
