// Continuous families on the whole real line.
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// For a family whose first two arguments are its location and scale.
Real standardise(const FamilyCall& c) { return (c.x - c[0]) / c[1]; }
Real get_location(FamilyCall& c) { return c[0]; }

/// The argument of a symmetric distribution function whose tail decays at least exponentially. It is clamped where the
/// function has reached 1, so that a ratio that overflows gets a derivative of 0 rather than 0 * inf.
Real get_tail_argument(const FamilyCall& c) { return min(kSaturatedArgument, c.mirror(standardise(c))); }

Real compute_student_t_density(FamilyCall& c) {
  const auto [nu, mu, sigma] = c.get_arguments<3>();
  const Real constant = log_rising_factorial(0.5 * nu, 0.5) - 0.5 * (log(nu) + kLogPi);
  return constant - log(sigma) - student_t_kernel(c.x - mu, sigma, nu);
}

Real compute_cauchy_tail(FamilyCall& c) {
  constexpr double kLargeDistance = 1e8;  // Beyond it, atan(1 / z) rounds to 1 / z.
  const Real residual = c.mirror(c.x - c[0]);
  const Real is_outer = abs(residual) > c[1];
  const Real angle = atan(select(is_outer, c[1], residual) / select(is_outer, residual, c[1])) / kPi;
  const Real is_far_left = residual < -kLargeDistance * c[1];
  const Real left = log(select(is_far_left, c[1], select(is_outer, -angle, 0.5 + angle))) -
                    log(select(is_far_left, -kPi * residual, 1));
  return select(residual > c[1], log1m(angle), left);
}

/// Beyond this distance from the mode, in units of the scale, a normal tail is below the smallest double.
constexpr double kNormalRange = 40;
/// A product of rate and scale near overflow. It is over 1e100 times any z whose square is finite.
constexpr double kHugeSpread = 1e290;

/// The log density of an exponentially modified normal distribution, less the logarithm of its rate.
Real compute_modified_normal_kernel(const FamilyCall& c) {
  const auto [mu, sigma, rate] = c.get_arguments<3>();
  const Real spread = rate * sigma;
  const Real z = standardise(c);
  // The exponent spread (spread / 2 - z) cancels against log_Phi(z - spread) where that is far in its tail.
  const Real exponent = select(z < spread, -0.5 * square(z), rate * (0.5 * spread * sigma - (c.x - mu)));
  return exponent + select(spread > kHugeSpread && z < spread, -log(rate) - log(sigma) - kLogSqrt2Pi,
                           log_scaled_Phi(min(kNormalRange, z - spread)));
}

/// The distribution function is Phi(z) (1 - exp(-hazard)), where the hazard is the integral of normal_mean_deficit
/// from z - spread to z.
Real compute_modified_normal_log_hazard(const FamilyCall& c) {
  constexpr double kShortInterval = 1e-5;  // The midpoint rule errs by its square, and the difference by 1e-15 over it.
  const auto [mu, sigma, rate] = c.get_arguments<3>();
  const Real spread = min(kHugeSpread, rate * sigma);
  const Real z = standardise(c);
  const Real start = z - spread;
  const Real difference = log_scaled_Phi(z) - log_scaled_Phi(start) +
                          0.5 * select(start > 0, spread * (z + start), square(min(kNormalRange, max(z, 0))));
  const Real is_exponential = start > kNormalRange;
  const Real is_short = spread < kShortInterval * max(-z, 1);
  return select(is_exponential, log(rate) + log(c.x - mu - 0.5 * spread * sigma),
                select(is_short, log(rate) + log(sigma) + log(normal_mean_deficit(z - 0.5 * spread)), log(difference)));
}

Real compute_modified_normal_tail(FamilyCall& c) {
  const Real normal_tail = log_Phi(get_tail_argument(c));
  if (!c.is_upper_tail) return normal_tail + log_hazard_tail(compute_modified_normal_log_hazard(c), false);
  // The select keeps the derivative of an impossible normal tail, which is infinite, out of the gradient.
  return log_sum_exp(select(normal_tail <= -kInf, -kInf, normal_tail), compute_modified_normal_kernel(c));
}

/// For an asymmetric Laplace distribution with the fraction `tau` of its mass below its mode.
Real compute_laplace_exponent(const FamilyCall& c, Real tau) {
  const Real residual = c.x - c[0];
  return -2 * (tau - (residual < 0)) * residual / c[1];
}

Real compute_laplace_tail(const FamilyCall& c, Real tau) {
  const Real exponent = compute_laplace_exponent(c, tau);
  return select_lazily(
      c.x < c[0], [&] { return c.convert_lower_tail(log(tau) + exponent); },
      [&] { return c.convert_upper_tail(log1m(tau) + exponent); });
}

Real draw_laplace(FamilyCall& c, Real tau) {
  const Real positive_part = c.draw_exponential() / tau;
  return c[0] + 0.5 * c[1] * (positive_part - c.draw_exponential() / (1 - tau));
}

/// The log probability from -pi to x, wherever on the circle the mode `mu` is.
Real compute_von_mises_arc(Real x, Real mu, Real kappa) {
  // The ends of the arc are measured from the mode, and the arc is split where it passes the antimode.
  const Real mode = mu - 2 * kPi * floor(mu / (2 * kPi) + 0.5);
  const Real offset = x - mode;
  const Real start = select(mode >= 0, kPi, -kPi) - mode;
  const Real end = offset + select(offset < -kPi, 2 * kPi, select(offset > kPi, -2 * kPi, 0));
  const Real passes_antimode = select(mode >= 0, offset >= -kPi, offset > kPi);
  const Real first = log_von_mises_cdf(select(start > 0 || passes_antimode, -start, end), kappa);
  const Real second = log_von_mises_cdf(select(passes_antimode, end, select(start > 0, -end, start)), kappa);
  return select(passes_antimode, log_sum_exp(first, second), log_diff_exp(first, second));
}

Real compute_von_mises_tail(FamilyCall& c) {
  c.require_variate(abs(c.x) <= kPi, "between -pi and pi");
  c.mark_below_support(c.x <= -kPi);
  c.mark_above_support(c.x >= kPi);
  const Real lower = compute_von_mises_arc(c.x, c[0], c[1]);
  const Real upper = compute_von_mises_arc(-c.x, -c[0], c[1]);
  return select(lower < upper, c.convert_lower_tail(lower), c.convert_upper_tail(upper));
}

}  // namespace

std::vector<Family> make_unbounded_families() {
  using C = FamilyCall&;
  constexpr OperandSpec kVariate{"variate"};
  constexpr OperandSpec kLocation = make_finite_spec("location");
  constexpr OperandSpec kScale = make_positive_spec("scale");
  return {
      {.name = "normal",
       .variate = kVariate,
       .arguments = {kLocation, kScale},
       .log_density = [](C c) { return -0.5 * square(standardise(c)) - (log(c[1]) + kLogSqrt2Pi); },
       .log_tail = [](C c) { return log_Phi(get_tail_argument(c)); },
       .random = [](C c) { return c[0] + c[1] * c.draw_normal(); },
       .mean = get_location,
       .location_index = 0},
      {.name = "std_normal",
       .variate = kVariate,
       .log_density = [](C c) { return -0.5 * square(c.x) - kLogSqrt2Pi; },
       .log_tail = [](C c) { return log_Phi(c.mirror(c.x)); },
       .random = [](C c) { return c.draw_normal(); },
       .mean = [](C) { return Real(0); }},
      {.name = "student_t",
       .variate = kVariate,
       .arguments = {make_positive_spec("degrees of freedom"), kLocation, kScale},
       .log_density = compute_student_t_density,
       .log_tail = [](C c) { return log_student_t_cdf(c[0], c.mirror(c.x - c[1]), c[2]); },
       .random =
           [](C c) {
             const Real z = c.draw_normal();
             return c[1] + c[2] * z * sqrt(0.5 * c[0] / c.draw_gamma(0.5 * c[0]));
           },
       .mean = [](C c) { return c[1]; },
       .location_index = 1},
      {.name = "cauchy",
       .variate = kVariate,
       .arguments = {kLocation, kScale},
       .log_density = [](C c) { return -student_t_kernel(c.x - c[0], c[1], 1) - log(c[1]) - kLogPi; },
       .log_tail = compute_cauchy_tail,
       .random = [](C c) { return c[0] + c[1] * tan(kPi * (c.draw_uniform() - 0.5)); },
       .location_index = 0},
      {.name = "logistic",
       .variate = kVariate,
       .arguments = {kLocation, kScale},
       .log_density =
           [](C c) {
             const Real distance = abs(standardise(c));
             return -distance - 2 * log1p(exp(-distance)) - log(c[1]);
           },
       .log_tail = [](C c) { return log_inv_logit(get_tail_argument(c)); },
       .random = [](C c) { return c[0] + c[1] * logit(c.draw_uniform()); },
       .mean = get_location,
       .density_domain = Domain::kFinite,
       .location_index = 0},
      {.name = "gumbel",
       .variate = kVariate,
       .arguments = {kLocation, kScale},
       .log_density =
           [](C c) {
             const Real z = max(-kSaturatedArgument, standardise(c));
             return -z - exp(-z) - log(c[1]);
           },
       .log_tail = [](C c) { return log_hazard_tail(-standardise(c), !c.is_upper_tail); },
       .random = [](C c) { return c[0] - c[1] * log(c.draw_exponential()); },
       .mean = [](C c) { return c[0] + std::numbers::egamma * c[1]; }},
      {.name = "double_exponential",
       .variate = kVariate,
       .arguments = {kLocation, kScale},
       .log_density = [](C c) { return -abs(standardise(c)) - log(c[1]) - kLog2; },
       .log_tail = [](C c) { return compute_laplace_tail(c, 0.5); },
       .random = [](C c) { return draw_laplace(c, 0.5); },
       .mean = get_location,
       .density_domain = Domain::kFinite,
       .location_index = 0},
      {.name = "skew_double_exponential",
       .variate = kVariate,
       .arguments = {kLocation, kScale, {"skewness", Domain::kProbability}},
       .log_density =
           [](C c) { return kLog2 + log(c[2]) + log1m(c[2]) - log(c[1]) + compute_laplace_exponent(c, c[2]); },
       .log_tail = [](C c) { return compute_laplace_tail(c, c[2]); },
       .random = [](C c) { return draw_laplace(c, c[2]); },
       .mean = [](C c) { return c[0] + 0.5 * c[1] * (1 / c[2] - 1 / (1 - c[2])); }},
      {.name = "skew_normal",
       .variate = kVariate,
       .arguments = {kLocation, kScale, make_finite_spec("shape")},
       .log_density =
           [](C c) {
             const Real z = standardise(c);
             return -0.5 * square(z) + log_Phi(c[2] * z) - log(c[1]) + (kLog2 - kLogSqrt2Pi);
           },
       .log_tail = [](C c) { return log_skew_normal_cdf(get_tail_argument(c), c.mirror(c[2])); },
       .random =
           [](C c) {
             const Real half_normal = abs(c.draw_normal());
             return c[0] + c[1] * (c[2] * half_normal + c.draw_normal()) / hypot(1, c[2]);
           },
       .mean = [](C c) { return c[0] + c[1] * c[2] / hypot(1, c[2]) * sqrt(2 / kPi); }},
      {.name = "exp_mod_normal",
       .variate = kVariate,
       .arguments = {kLocation, kScale, make_positive_spec("rate")},
       .log_density = [](C c) { return log(c[2]) + compute_modified_normal_kernel(c); },
       .log_tail = compute_modified_normal_tail,
       .random =
           [](C c) {
             const Real normal = c[0] + c[1] * c.draw_normal();
             return normal + c.draw_exponential() / c[2];
           },
       .mean = [](C c) { return c[0] + 1 / c[2]; }},
      {.name = "von_mises",
       .variate = kVariate,
       .arguments = {kLocation, {"concentration", Domain::kNonNegative}},
       .log_density =
           [](C c) {
             return -2 * c[1] * square(sin(0.5 * (c.x - c[0]))) - log_scaled_bessel_i0(c[1]) - 2 * kLogSqrt2Pi;
           },
       .log_tail = compute_von_mises_tail,
       .random = [](C c) { return c[0] - 2 * kPi * floor(c[0] / (2 * kPi)) + c.draw_von_mises(c[1]); },
       .mean = get_location,
       .density_domain = Domain::kFinite},
  };
}

}  // namespace lockstep::math
