// Roots, and arithmetic on the log scale. Equality is tested with <=, since every operation that feeds an == is
// compiled to round exactly as written, which is slow.
#include <algorithm>
#include <cmath>

#include "graph/graph.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

using graph::Function;

constexpr Function kCbrt{"cbrt", [](double x, double, double) { return std::cbrt(x); },
                         [](int, Real, Real, Real, Real y) { return 1 / (3 * square(y)); }};
constexpr Function kHypot{"hypot", [](double a, double b, double) { return std::hypot(a, b); },
                          [](int operand, Real a, Real b, Real, Real y) { return (operand == 0 ? a : b) / y; }};
// Each form is accurate on its side of -log 2 (Mächler 2012).
constexpr Function kLog1mExp{
    "log1m_exp",
    [](double x, double, double) { return x > -kLog2 ? std::log(-std::expm1(x)) : std::log1p(-std::exp(x)); },
    [](int, Real x, Real, Real, Real) { return exp(x) / expm1(x); },
    [](Real x, Real, Real) { return select(x > -kLog2, log(-expm1(x)), log1p(-exp(x))); }};

constexpr Function kHeldConstant{"held_constant", [](double x, double, double) { return x; }, nullptr,
                                 [](Real x, Real, Real) { return x; }};
constexpr Function kIdentity{"identity", [](double x, double, double) { return x; },
                             [](int, Real, Real, Real, Real) { return Real(1); }, [](Real x, Real, Real) { return x; }};

/// A ratio above this has overflowed or has a square that may.
constexpr double kHugeRatio = 1e150;

constexpr Function kLogRatio{"log_ratio",
                             [](double x, double scale, double) { return std::log(std::abs(x)) - std::log(scale); }};

/// log(|x| / scale) where `is_huge` holds, and 0 elsewhere. It costs one branch when no lane needs it.
Real log_huge_ratio(Real is_huge, Real x, Real scale) {
  return select(is_huge, graph::apply_where(is_huge, kLogRatio, x, scale), 0);
}

Real expand_log1p_ratio(Real x, Real scale, Real /*log_scale*/) {
  const Real is_huge = x / scale > kHugeRatio;
  return log1p(select(is_huge, 0, x / scale)) + log_huge_ratio(is_huge, x, scale);
}

/// The derivative by the scale goes to its logarithm, the third operand, where it does not underflow.
constexpr Function kLog1pRatio{"log1p_ratio",
                               [](double x, double scale, double) { return expand_log1p_ratio(x, scale, 0).value(); },
                               [](int operand, Real x, Real scale, Real, Real) {
                                 return operand == 0 ? 1 / (x + scale) : operand == 1 ? 0 : -x * (1 / (x + scale));
                               },
                               expand_log1p_ratio};

Real expand_student_t_kernel(Real residual, Real scale, Real nu) {
  const Real t = residual / scale * (1 / sqrt(nu));
  const Real is_huge = abs(t) > kHugeRatio;
  const Real huge_part = 2 * log_huge_ratio(is_huge, residual, scale) - select(is_huge, log(nu), 0);
  return 0.5 * (nu + 1) * (log1p(square(select(is_huge, 0, t))) + huge_part);
}

Real differentiate_student_t_kernel(int operand, Real residual, Real scale, Real nu, Real y) {
  constexpr double kLargeRatio = 1e8;  // Above it, 1 + t^2 rounds to t^2.
  const Real z = residual / scale;
  const Real t = z * (1 / sqrt(nu));
  const Real is_large = abs(t) > kLargeRatio;
  const Real reciprocal = 1 / select(is_large, residual, 1 + square(t));
  const Real by_z = (1 + 1 / nu) * reciprocal * z;
  if (operand == 0) return select(is_large, (nu + 1) * reciprocal, by_z / scale);
  const Real by_log_residual = select(is_large, nu + 1, by_z * z);
  return operand == 1 ? -by_log_residual / scale : y / (nu + 1) - 0.5 * by_log_residual / nu;
}

constexpr Function kStudentTKernel{
    "student_t_kernel",
    [](double residual, double scale, double nu) { return expand_student_t_kernel(residual, scale, nu).value(); },
    differentiate_student_t_kernel, expand_student_t_kernel};

bool is_known_impossible(Real log_probability) {
  return log_probability.is_known() && log_probability.value() == -kInf;
}

/// The largest term, without a derivative. It is finite, so that infinite terms do not give inf - inf.
Real compute_exponent_shift(std::span<const Real> terms) {
  constexpr double kMaxDouble = std::numeric_limits<double>::max();
  Real shift = -kMaxDouble;
  for (const Real term : terms) shift = max(term, shift);
  return stop_gradient(min(shift, kMaxDouble));
}

std::vector<Real> exponentiate_shifted(std::span<const Real> terms, Real shift) {
  std::vector<Real> powers;
  powers.reserve(terms.size());
  for (const Real term : terms) powers.push_back(is_known_impossible(term) ? 0 : exp(term - shift));
  return powers;
}

}  // namespace

Real stop_gradient(Real x) { return graph::apply(kHeldConstant, x); }
Real prevent_reassociation(Real x) { return graph::apply(kIdentity, x); }
Real log1p_ratio(Real x, Real scale) { return graph::apply(kLog1pRatio, x, scale, log(scale)); }
Real student_t_kernel(Real residual, Real scale, Real nu) { return graph::apply(kStudentTKernel, residual, scale, nu); }

Real sum_of_squares(std::span<const Real> x) {
  Real total = 0;
  for (const Real element : x) total += square(element);
  return total;
}

Real log_inv_logit_diff(Real a, Real b) { return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a); }

Real log_hazard_tail(Real log_hazard, bool is_upper_tail) {
  // The clamps give a saturated tail a derivative of 0 rather than 0 * inf.
  if (is_upper_tail) return -exp(max(-kSaturatedArgument, log_hazard));
  constexpr double kNegligibleLogHazard = -40;  // Below it, 1 - exp(-hazard) rounds to the hazard.
  return select_lazily(
      log_hazard < kNegligibleLogHazard, [&] { return log_hazard; },
      [&] { return log1m_exp(-exp(min(std::log(kSaturatedArgument), log_hazard))); });
}

Real multiply_log(Real a, Real x) {
  if (a.is_known() && a.value() == 0) return 0;
  return x.is_known() && x.value() == 0 ? lmultiply(a, x) : a * log(x);
}

}  // namespace lockstep::math

namespace lockstep {

using math::select_lazily;

Real cbrt(Real x) { return graph::apply(math::kCbrt, x); }
Real hypot(Real a, Real b) { return graph::apply(math::kHypot, a, b); }
Real log1m_exp(Real x) { return graph::apply(math::kLog1mExp, x); }

Real logit(Real p) {
  // Near 1/2 the two logarithms would cancel, and 2p - 1 is exact.
  return select_lazily(
      p < 0.25, [&] { return log(p / (1 - p)); }, [&] { return log1p((2 * p - 1) / (1 - p)); });
}

Real log1m(Real x) { return log1p(-x); }
Real log_inv_logit(Real x) { return -log1p_exp(-x); }
Real log1m_inv_logit(Real x) { return -log1p_exp(x); }

Real log_diff_exp(Real a, Real b) {
  return select_lazily(
      b <= -math::kInf, [&] { return a; }, [&] { return a + log1m_exp(b - a); });
}

Real lmultiply(Real a, Real b) { return select(abs(a) <= 0 && abs(b) <= 0, 0, a * log(b)); }

Real log_mix(Real weight, Real a, Real b) {
  const Real first = log(weight) + a;
  return log_sum_exp(first, log1m(weight) + b);
}

Real log_sum_exp(std::span<const Real> terms) {
  std::vector<Real> possible_terms(terms.begin(), terms.end());
  std::erase_if(possible_terms, math::is_known_impossible);
  if (possible_terms.size() <= 1) return possible_terms.empty() ? -math::kInf : possible_terms[0];
  if (possible_terms.size() == 2) return log_sum_exp(possible_terms[0], possible_terms[1]);
  const Real shift = math::compute_exponent_shift(possible_terms);
  const Real total = sum(math::exponentiate_shifted(possible_terms, shift));
  // Where every term is -inf the derivative is taken as 0, so that an impossible state leaves the others a gradient.
  return select(total <= 0, -math::kInf, shift + log(total));
}

std::vector<Real> log_softmax(std::span<const Real> x) {
  if (x.size() == 2) return {log_inv_logit(x[0] - x[1]), log1m_inv_logit(x[0] - x[1])};
  // x - log_sum_exp(x) would lose the logarithm of the sum beside a large shift.
  const Real shift = math::compute_exponent_shift(x);
  const Real log_total = log(sum(math::exponentiate_shifted(x, shift)));
  std::vector<Real> result;
  result.reserve(x.size());
  for (const Real element : x) result.push_back(math::prevent_reassociation(element - shift) - log_total);
  return result;
}

std::vector<Real> softmax(std::span<const Real> x) {
  std::vector<Real> result = math::exponentiate_shifted(x, math::compute_exponent_shift(x));
  const Real total = sum(result);
  for (Real& element : result) element /= total;
  return result;
}

}  // namespace lockstep
