// Continuous families on a half-line.
#include <cmath>

#include "math/deviance.hpp"
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// A family under which rate * x, or rate / x, is a gamma variate at scale 1.
struct GammaTransform {
  Real shape;
  Real log_rate;
  /// The gamma variate, which the rate alone would give only if the rate did not overflow.
  Real variate;
};

/// The transform of the variate `x`, from a family's own arguments.
using GetGammaTransform = GammaTransform (*)(const FamilyCall&, Real x);

GammaTransform transform_gamma(const FamilyCall& c, Real x) { return {c[0], log(c[1]), c[1] * x}; }
GammaTransform transform_chi_square(const FamilyCall& c, Real x) { return {0.5 * c[0], -kLog2, 0.5 * x}; }
GammaTransform transform_inv_gamma(const FamilyCall& c, Real x) { return {c[0], log(c[1]), c[1] / x}; }
GammaTransform transform_inv_chi_square(const FamilyCall& c, Real x) { return {0.5 * c[0], -kLog2, 0.5 / x}; }
GammaTransform transform_scaled_inv_chi_square(const FamilyCall& c, Real x) {
  const Real shape = 0.5 * c[0];
  return {shape, log(shape) + 2 * log(c[1]), square(c[1] / sqrt(x) * sqrt(shape))};
}

/// For a density that vanishes at 0, where its formula is inf - inf.
void exclude_zero(FamilyCall& c) {
  if (c.get_context().get_properties(c.x).may_be_zero) c.mark_below_support(c.x <= 0);
}

/// The logarithm of the gamma variate at `x`.
template <bool kIsInverse>
Real get_log_variate(const GammaTransform& transform, Real x) {
  return kIsInverse ? transform.log_rate - log(x) : transform.log_rate + log(x);
}

template <GetGammaTransform kTransform, bool kIsInverse>
Real compute_gamma_density(FamilyCall& c) {
  if (kIsInverse) exclude_zero(c);
  const auto [shape, log_rate, variate] = kTransform(c, c.x);
  if (c.is_moderate(shape) || (c.x.is_known() && !(c.x.value() > 0 && c.x.value() < kInf))) {
    return shape * log_rate - lgamma(shape) + multiply_log(kIsInverse ? -shape - 1 : shape - 1, c.x) - variate;
  }
  const Real point = c.find_expansion_point({&c.x, 1})[0];
  const GammaTransform at_point = kTransform(c, point);
  const Real kernel = log_gamma_kernel(shape, at_point.variate, get_log_variate<kIsInverse>(at_point, point));
  if (!point.is_known()) return kernel - log(c.x);
  const Real relative_change = kIsInverse ? (point - c.x) / c.x : (c.x - point) / point;
  return kernel - log(c.x) - compute_deviance_change(shape, at_point.variate - shape, relative_change);
}

template <GetGammaTransform kTransform, bool kIsInverse>
Family make_gamma_family(std::string_view name, const std::vector<OperandSpec>& arguments, Domain density_domain) {
  return {.name = name,
          .variate = {"variate", Domain::kNonNegative},
          .arguments = arguments,
          .log_density = compute_gamma_density<kTransform, kIsInverse>,
          .log_tail =
              [](FamilyCall& c) {
                const GammaTransform transform = kTransform(c, c.x);
                return log_gamma_tail(transform.shape, stop_gradient(transform.variate),
                                      get_log_variate<kIsInverse>(transform, c.x), c.is_upper_tail != kIsInverse);
              },
          .random =
              [](FamilyCall& c) {
                const auto [shape, log_rate, rate] = kTransform(c, 1);
                return kIsInverse ? rate / c.draw_gamma(shape) : c.draw_gamma(shape) / rate;
              },
          .mean =
              [](FamilyCall& c) {
                const auto [shape, log_rate, rate] = kTransform(c, 1);
                return kIsInverse ? select(shape > 1, rate / (shape - 1), kNaN) : shape / rate;
              },
          .density_domain = density_domain};
}

/// log((x / scale)^shape), which at a known x of 0 is -inf with no derivative.
Real log_power(Real x, Real scale, Real shape) {
  return x.is_known() && x.value() == 0 ? -kInf : prevent_reassociation(shape * (log(x) - log(scale)));
}

/// The logarithm of the derivative of (x / scale)^shape by x.
Real log_power_derivative(Real x, Real scale, Real shape) {
  if (x.is_known() && x.value() == 0) return log(shape) + multiply_log(shape - 1, x) - shape * log(scale);
  return log(shape) - log(x) + log_power(x, scale, shape);
}

/// Either tail of a Pareto distribution, whose upper tail is (1 + excess / scale)^-shape.
Real compute_pareto_tail(FamilyCall& c, Real scale, Real shape) {
  constexpr double kNegligibleRatio = 1e-17;  // Below it, log1p rounds to its argument, which may underflow.
  c.mark_below_support(c.x <= c[0]);
  const Real excess = c.x - c[0];
  if (c.is_upper_tail) return -shape * log1p_ratio(excess, scale);
  const Real log_log1p =
      select(excess < kNegligibleRatio * scale, log(excess) - log(scale), log(log1p_ratio(excess, scale)));
  return log_hazard_tail(log(shape) + log_log1p, false);
}

/// The time of first passage through the upper boundary. Each of the two series (Navarro and Fuss 2009) is summed to
/// full precision on its side of a scaled time of 1/2, with its terms paired so that a small bias keeps its digits.
Real compute_wiener_density(FamilyCall& c) {
  const Real separation = c[0];
  const Real bias = c[2];
  const Real drift = c[3];
  c.require(c.x > c[1], "variate", c.x, "above the non-decision time");
  const Real time = c.x - c[1];
  // As a plain square root, the graph would rewrite square(a / root_time) to a form that overflows sooner.
  const Real root_time = prevent_reassociation(sqrt(time));
  const Real distance = separation * (1 - bias);
  const Real scaled_time = square(root_time / separation);
  const auto sum_early_series = [&] {
    const Real rate = min(std::numeric_limits<double>::max() / 64, square(separation / root_time));
    Real series = 0;
    for (const double j : {1, 3, 5, 7}) {
      const Real pair = -(j + bias) * expm1(-2 * j * bias * rate) - 2 * bias;
      series += j == 1 ? pair : pair * exp(-0.5 * (j - 1) * (j + 1 - 2 * bias) * rate);
    }
    return log(series) - 0.5 * square(distance / root_time - drift * root_time) + log(separation) - 1.5 * log(time) -
           kLogSqrt2Pi;
  };
  const auto sum_late_series = [&] {
    Real series = sin(kPi * bias);
    for (const double k : {2, 3, 4}) {
      const double signed_k = k == 3 ? k : -k;
      series += signed_k * exp(-0.5 * (k * k - 1) * kPi * kPi * scaled_time) * sin(k * kPi * bias);
    }
    return log(series) - 0.5 * kPi * kPi * scaled_time + kLogPi + drift * (distance - 0.5 * drift * time) -
           2 * log(separation);
  };
  return select_lazily(scaled_time < 0.5, sum_early_series, sum_late_series);
}

}  // namespace

std::vector<Family> make_positive_families() {
  using C = FamilyCall&;
  constexpr OperandSpec kVariate{"variate", Domain::kNonNegative};
  constexpr OperandSpec kScale = make_positive_spec("scale");
  constexpr OperandSpec kShape = make_positive_spec("shape");
  constexpr OperandSpec kRate = make_positive_spec("rate");
  constexpr OperandSpec kDegreesOfFreedom = make_positive_spec("degrees of freedom");
  return {
      make_gamma_family<transform_gamma, false>("gamma", {kShape, kRate}, Domain::kPositive),
      make_gamma_family<transform_chi_square, false>("chi_square", {kDegreesOfFreedom}, Domain::kNonNegative),
      make_gamma_family<transform_inv_gamma, true>("inv_gamma", {kShape, kScale}, Domain::kAny),
      make_gamma_family<transform_inv_chi_square, true>("inv_chi_square", {kDegreesOfFreedom}, Domain::kAny),
      make_gamma_family<transform_scaled_inv_chi_square, true>("scaled_inv_chi_square", {kDegreesOfFreedom, kScale},
                                                               Domain::kAny),
      {.name = "exponential",
       .variate = kVariate,
       .arguments = {kRate},
       .log_density = [](C c) { return log(c[0]) - c[0] * c.x; },
       .log_tail = [](C c) { return c.is_upper_tail ? -(c[0] * c.x) : log_hazard_tail(log(c[0]) + log(c.x), false); },
       .random = [](C c) { return c.draw_exponential() / c[0]; },
       .mean = [](C c) { return 1 / c[0]; }},
      {.name = "lognormal",
       .variate = kVariate,
       .arguments = {make_finite_spec("location"), kScale},
       .log_density =
           [](C c) {
             exclude_zero(c);
             const Real log_x = log(c.x);
             return -0.5 * square((log_x - c[0]) / c[1]) - log(c[1]) - (log_x + kLogSqrt2Pi);
           },
       .log_tail = [](C c) { return log_Phi(min(kSaturatedArgument, c.mirror((log(c.x) - c[0]) / c[1]))); },
       .random = [](C c) { return exp(c[0] + c[1] * c.draw_normal()); },
       .mean = [](C c) { return exp(c[0] + 0.5 * square(c[1])); },
       .location_index = 0,
       .is_location_of_log = true},
      {.name = "weibull",
       .variate = kVariate,
       .arguments = {kShape, kScale},
       .log_density = [](C c) { return log_power_derivative(c.x, c[1], c[0]) - exp(log_power(c.x, c[1], c[0])); },
       .log_tail = [](C c) { return log_hazard_tail(log_power(c.x, c[1], c[0]), c.is_upper_tail); },
       .random = [](C c) { return c[1] * pow(c.draw_exponential(), 1 / c[0]); },
       .mean = [](C c) { return c[1] * tgamma(1 + 1 / c[0]); },
       .density_domain = Domain::kFinite},
      {.name = "frechet",
       .variate = kVariate,
       .arguments = {kShape, kScale},
       .log_density =
           [](C c) {
             exclude_zero(c);
             const Real power = log_power(c.x, c[1], c[0]);
             return log(c[0]) - log(c.x) - power - exp(-power);
           },
       .log_tail = [](C c) { return log_hazard_tail(-log_power(c.x, c[1], c[0]), !c.is_upper_tail); },
       .random = [](C c) { return c[1] * pow(c.draw_exponential(), -1 / c[0]); },
       .mean = [](C c) { return select(c[0] > 1, c[1] * tgamma(1 - 1 / c[0]), kNaN); },
       .density_domain = Domain::kPositive,
       .tail_domain = Domain::kPositive},
      {.name = "rayleigh",
       .variate = kVariate,
       .arguments = {kScale},
       .log_density = [](C c) { return log(c.x) - 2 * log(c[0]) - 0.5 * square(c.x / c[0]); },
       .log_tail = [](C c) { return log_hazard_tail(log_power(c.x, c[0], 2) - kLog2, c.is_upper_tail); },
       .random = [](C c) { return c[0] * sqrt(2 * c.draw_exponential()); },
       .mean = [](C c) { return c[0] * sqrt(kPi / 2); },
       .density_domain = Domain::kPositive},
      {.name = "loglogistic",
       .variate = kVariate,
       .arguments = {kScale, kShape},
       .log_density =
           [](C c) { return log_power_derivative(c.x, c[0], c[1]) - 2 * log1p_exp(log_power(c.x, c[0], c[1])); },
       .log_tail = [](C c) { return log_inv_logit(c.mirror(log_power(c.x, c[0], c[1]))); },
       .random = [](C c) { return c[0] * exp(logit(c.draw_uniform()) / c[1]); },
       .mean = [](C c) { return select(c[1] > 1, c[0] * kPi / (c[1] * sin(kPi / c[1])), kNaN); },
       .density_domain = Domain::kPositive},
      {.name = "pareto",
       .variate = {"variate"},
       .arguments = {make_positive_spec("minimum"), kShape},
       .log_density =
           [](C c) {
             c.restrict_support(c[0], kInf);
             return log(c[1]) - log(c.x) - c[1] * log1p_ratio(c.x - c[0], c[0]);
           },
       .log_tail = [](C c) { return compute_pareto_tail(c, c[0], c[1]); },
       .random = [](C c) { return c[0] * exp(c.draw_exponential() / c[1]); },
       .mean = [](C c) { return select(c[1] > 1, c[0] * c[1] / (c[1] - 1), kNaN); },
       .tail_domain = Domain::kNonNegative},
      {.name = "pareto_type_2",
       .variate = {"variate"},
       .arguments = {make_finite_spec("location"), kScale, kShape},
       .log_density =
           [](C c) {
             c.require_variate(c.x >= c[0], "at least the location");
             if (c.x.is_known() && c[0].is_known()) c.restrict_support(c[0], kInf);
             return log(c[2]) - log(c[1]) - (c[2] + 1) * log1p_ratio(c.x - c[0], c[1]);
           },
       .log_tail =
           [](C c) {
             c.require_variate(c.x >= c[0], "at least the location");
             return compute_pareto_tail(c, c[1], c[2]);
           },
       .random = [](C c) { return c[0] + c[1] * expm1(c.draw_exponential() / c[2]); },
       .mean = [](C c) { return select(c[2] > 1, c[0] + c[1] / (c[2] - 1), kNaN); },
       .tail_domain = Domain::kNonNegative},
      {.name = "wiener",
       .variate = kVariate,
       .arguments = {make_positive_spec("boundary separation"),
                     {"non-decision time", Domain::kNonNegative},
                     {"bias", Domain::kProbability},
                     make_finite_spec("drift")},
       .log_density = compute_wiener_density},
  };
}

}  // namespace lockstep::math
