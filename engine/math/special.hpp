// Constants and special functions that the distributions are written in, beyond those of lockstep/functions.hpp.
#pragma once

#include <cstddef>
#include <limits>
#include <lockstep/functions.hpp>
#include <numbers>
#include <span>

namespace lockstep::math {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kPi = std::numbers::pi;
inline constexpr double kLog2 = std::numbers::ln2;
inline constexpr double kLogPi = 1.1447298858494001741;
inline constexpr double kLogSqrt2Pi = 0.91893853320467274178;

/// exp(-x) is 0 beyond this, so a tail that decays at least exponentially is saturated.
inline constexpr double kSaturatedArgument = 1e3;

/// `select`, which evaluates only the selected side if the condition is known.
template <class IfTrue, class IfFalse>
Real select_lazily(Real condition, IfTrue if_true, IfFalse if_false) {
  if (!condition.is_known()) {
    const Real true_value = if_true();
    return select(condition, true_value, if_false());
  }
  return condition.value() != 0 ? Real(if_true()) : Real(if_false());
}

/// By Horner's rule. The coefficients start with that of the highest power.
template <class Number>
Number evaluate_polynomial(Number x, std::span<const double> coefficients) {
  Number y = coefficients.front();
  for (const double coefficient : coefficients.subspan(1)) y = y * x + coefficient;
  return y;
}

/// `x`, with a derivative of 0.
Real stop_gradient(Real x);
/// `x` as one operand. The compiler reorders the sum at the top of a log density, which would separate the terms of a
/// difference that cancels.
Real prevent_reassociation(Real x);

Real sum_of_squares(std::span<const Real> x);
/// For an angle within pi / 2 of 0.
Real sine_of_small_angle(Real angle);

/// a log(x), which is 0 at a = 0. Unlike `lmultiply`, it traces a comparison only if x is known to be 0.
Real multiply_log(Real a, Real x);
/// log(inv_logit(a) - inv_logit(b))
Real log_inv_logit_diff(Real a, Real b);
/// log1p(x / scale) for x >= 0, also where the ratio overflows.
Real log1p_ratio(Real x, Real scale);
/// (nu + 1) / 2 log1p((residual / scale)^2 / nu), also where the square overflows.
Real student_t_kernel(Real residual, Real scale, Real nu);

/// The logarithm of the multivariate gamma function of dimension `k`.
Real lmgamma(std::size_t k, Real x);
/// digamma(x + n) - digamma(x), without its cancellation at large x. It has no derivative.
Real digamma_difference(Real x, Real n);
/// `log_rising_factorial` to a small relative error, for x >= 1 and 0 <= n < kMaxSmallIncrement.
Real log_rising_factorial_of_small_increment(Real x, Real n);
inline constexpr double kMaxSmallIncrement = 1e-2;
/// x log(x) - x - lgamma(x): what remains of -lgamma(x) when its terms of order x are moved into a deviance.
Real log_gamma_correction(Real x);
/// Its derivative log(x) - digamma(x), to a small relative error.
Real log_minus_digamma(Real x);

/// log_Phi(x) + min(x, 0)^2 / 2, which stays small far to the left.
Real log_scaled_Phi(Real x);
/// x + phi(x) / Phi(x): the mean of x - Z for a standard normal Z below x.
Real normal_mean_deficit(Real x);

/// Where P(X > x) = exp(-exp(log_hazard)): the logarithm of that upper tail, or of its complement.
Real log_hazard_tail(Real log_hazard, bool is_upper_tail);
/// The logarithm of gamma_q(a, x) or of gamma_p(a, x). `log_x` stays finite where `x` underflows.
Real log_gamma_tail(Real a, Real x, Real log_x, bool is_upper_tail);
/// The logarithm of either tail of a beta distribution at inv_logit(log_odds), which keeps its precision near 1.
Real log_beta_tail(Real a, Real b, Real log_odds, bool is_upper_tail);
/// log(P(X > n) / P(X = n + 1)) for the beta negative binomial distribution, where `is_needed` holds.
Real log_beta_neg_binomial_tail_ratio(Real is_needed, Real n, Real r, Real a, Real b);
/// Logarithms of distribution functions at location 0.
Real log_student_t_cdf(Real nu, Real x, Real scale);
Real log_skew_normal_cdf(Real z, Real alpha);
Real log_von_mises_cdf(Real angle, Real kappa);

Real inv_erfc(Real x);
/// inv_Phi(exp(log_p))
Real inv_log_Phi(Real log_p);
Real inv_inc_beta(Real a, Real b, Real p);
Real trigamma(Real x);
Real owens_t(Real h, Real a);
Real lambert_w0(Real x);
Real lambert_wm1(Real x);
/// Of integer order.
Real bessel_j(Real order, Real x);
Real bessel_y(Real order, Real x);
Real bessel_i(Real order, Real x);
Real bessel_k(Real order, Real x);
/// Of any order >= -1.
Real log_bessel_i(Real order, Real x);
/// log_bessel_i(0, x) - x
Real log_scaled_bessel_i0(Real x);
Real hypergeometric_2f1(Real a, Real b, Real c, Real z);
/// pFq of the operands a1 ... ap, b1 ... bq, z. NaN if the series does not converge, or loses its digits.
Real hypergeometric_pfq(std::size_t numerator_count, std::span<const Real> operands);

}  // namespace lockstep::math
