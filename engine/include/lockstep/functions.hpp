// Special functions of the traced number, with Stan's names and meanings. Outside its domain each is NaN.
#pragma once

#include <lockstep/real.hpp>
#include <span>
#include <vector>

namespace lockstep {

Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);
Real sinh(Real x);
Real cosh(Real x);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);
Real cbrt(Real x);
Real hypot(Real a, Real b);

Real logit(Real p);
Real log1m(Real x);
/// log(1 - exp(x))
Real log1m_exp(Real x);
/// log(exp(a) - exp(b))
Real log_diff_exp(Real a, Real b);
Real log_inv_logit(Real x);
Real log1m_inv_logit(Real x);
/// a log(b), and 0 where both are 0
Real lmultiply(Real a, Real b);
/// log(weight exp(a) + (1 - weight) exp(b))
Real log_mix(Real weight, Real a, Real b);
Real log_sum_exp(std::span<const Real> terms);
std::vector<Real> log_softmax(std::span<const Real> x);
std::vector<Real> softmax(std::span<const Real> x);

Real erf(Real x);
Real erfc(Real x);
/// The standard normal distribution function, its logarithm and its inverse.
Real Phi(Real x);
Real log_Phi(Real x);
Real inv_Phi(Real p);

Real tgamma(Real x);
Real lbeta(Real a, Real b);
Real lchoose(Real n, Real k);
/// log(x (x + 1) ... (x + n - 1))
Real log_rising_factorial(Real x, Real n);
/// The regularised incomplete gamma and beta functions.
Real gamma_p(Real a, Real x);
Real gamma_q(Real a, Real x);
Real inc_beta(Real a, Real b, Real x);

}  // namespace lockstep
