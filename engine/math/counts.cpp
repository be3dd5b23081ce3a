// Families of integers.
#include <algorithm>

#include "core/cancellation.hpp"
#include "graph/function.hpp"
#include "math/deviance.hpp"
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// A count without its identity as a datum, so that what depends only on it and on shared parameters is computed once
/// for each distinct count.
Real remove_identity(Real n) { return n.is_known() ? Real(n.value()) : n; }

/// `count * log_probability`, which is 0 at a count of 0 even if `log_probability` is -inf.
Real multiply_count(Real count, Real log_probability) { return select(count == 0, 0, count * log_probability); }

Real count_failures(FamilyCall& c, Real trial_count) {
  c.require(c.x <= trial_count, "number of successes", c.x, "at most the number of trials");
  return trial_count - c.x;
}

Real compute_large_binomial_mass(const DirichletComponent& successes, const DirichletComponent& failures) {
  return log_dirichlet_kernel(std::array{successes, failures}) + log(1 / successes.shape + 1 / failures.shape);
}

Real compute_binomial_mass(FamilyCall& c) {
  const auto [trial_count, p] = c.get_arguments<2>();
  const Real failure_count = count_failures(c, trial_count);
  if (is_large_count(c.x) && is_large_count(failure_count)) {
    return compute_large_binomial_mass({c.x, p, log(p)}, {failure_count, 1 - p, log1m(p)});
  }
  const Real success_part = multiply_count(c.x, log(p));
  return lchoose(trial_count, c.x) + success_part + multiply_count(failure_count, log1m(p));
}

Real compute_binomial_logit_mass(FamilyCall& c) {
  const auto [trial_count, log_odds] = c.get_arguments<2>();
  const Real failure_count = count_failures(c, trial_count);
  if (is_large_count(c.x) && is_large_count(failure_count)) {
    return compute_large_binomial_mass({c.x, inv_logit(log_odds), log_inv_logit(log_odds)},
                                       {failure_count, inv_logit(-log_odds), log1m_inv_logit(log_odds)});
  }
  // Counting the rarer outcome keeps the two terms from cancelling.
  const Real rarer_log_odds = (1 - 2 * (failure_count < c.x)) * log_odds;
  return lchoose(trial_count, c.x) + min(c.x, failure_count) * rarer_log_odds - trial_count * log1p_exp(rarer_log_odds);
}

/// `count_term` is the count times `log_rate`.
Real compute_poisson_mass(FamilyCall& c, Real rate, Real log_rate, Real count_term) {
  if (c.get_context().get_properties(c[0]).may_be_infinite) c.mark_above_support(c[0] >= kInf);
  return is_large_count(c.x) ? log_gamma_kernel(c.x, rate, log_rate) - log(c.x) : count_term - rate - lgamma(c.x + 1);
}

Real compute_poisson_log_mass(FamilyCall& c) {
  // Unless the log rate can be -inf, counts of 0 share the loop of the other counts.
  const bool may_be_infinite = c.get_context().get_properties(c[0]).may_be_infinite;
  return compute_poisson_mass(c, exp(c[0]), c[0], may_be_infinite ? multiply_count(c.x, c[0]) : c.x * c[0]);
}

/// log C(n + size - 1, n)
Real log_multiset_count(Real n, Real size) { return log_rising_factorial(size, remove_identity(n)) - lgamma(n + 1); }

/// `log_odds` is log(mean / size). `smaller_odds` is exp(-|log_odds|), with the sign decided by `is_mean_smaller`.
Real compute_negative_binomial_mass(Real n, Real size, Real log_odds, Real is_mean_smaller, Real smaller_odds) {
  // Both logarithms are sums of terms of one sign, so neither cancels at any odds.
  const Real log_larger = -log1p(smaller_odds);
  const Real log_p = log_larger + select(is_mean_smaller, log_odds, 0);
  const Real log_q = log_larger - select(is_mean_smaller, 0, log_odds);
  if (!is_large_count(n)) return log_multiset_count(n, size) + n * log_p + size * log_q;
  const Real p = select(is_mean_smaller, smaller_odds, 1) / (1 + smaller_odds);
  const Real q = select(is_mean_smaller, 1, smaller_odds) / (1 + smaller_odds);
  return log_dirichlet_kernel(std::array<DirichletComponent, 2>{{{n, p, log_p}, {size, q, log_q}}}) - log(n);
}

constexpr graph::Function kSmallerOdds{
    "smaller_odds", [](double a, double b, double) { return std::min(a, b) / std::max(a, b); },
    [](int operand, Real a, Real b, Real, Real y) { return operand == 2 ? select(a < b, y, -y) : 0; },
    [](Real a, Real b, Real) { return min(a, b) / max(a, b); }};

/// For the odds numerator / denominator. The derivative of the ratio goes to its logarithm, and so does not underflow.
Real compute_negative_binomial_mass_of_ratio(Real n, Real size, Real numerator, Real denominator) {
  const Real log_odds = log(numerator) - log(denominator);
  return compute_negative_binomial_mass(n, size, log_odds, numerator < denominator,
                                        graph::apply(kSmallerOdds, numerator, denominator, log_odds));
}

Real compute_negative_binomial_mass_of_log_mean(FamilyCall& c) {
  const Real log_odds = c[0] - log(c[1]);
  return compute_negative_binomial_mass(c.x, c[1], log_odds, log_odds < 0,
                                        exp(select(log_odds < 0, log_odds, -log_odds)));
}

Real draw_negative_binomial(FamilyCall& c, Real size, Real rate) { return c.draw_poisson(c.draw_gamma(size) / rate); }

Real compute_beta_binomial_mass(const FamilyCall& c, Real n) {
  const auto [trial_count, a, b] = c.get_arguments<3>();
  const Real failure_count = trial_count - n;
  if (!is_large_count(trial_count) || !n.is_known()) {
    return log_multiset_count(n, a) + log_multiset_count(failure_count, b) - log_multiset_count(trial_count, a + b);
  }
  return log_table_kernel(std::array{n, failure_count}, std::array{a, b}) + log(trial_count) - log_nonzero_count(n) -
         log_nonzero_count(failure_count);
}

Real compute_beta_neg_binomial_mass(const FamilyCall& c, Real n) {
  const auto [r, a, b] = c.get_arguments<3>();
  const Real at_zero = log_table_kernel(std::array{Real(0), r}, std::array{b, a});
  return select(n <= 0, at_zero, log_table_kernel(std::array{n, r}, std::array{b, a}) - log(n));
}

/// The log probability of the integers from `first` to `last`.
Real sum_masses(const FamilyCall& c, Real (*compute_mass)(const FamilyCall&, Real), std::size_t first,
                std::size_t last) {
  std::vector<Real> terms;
  for (std::size_t n = first; n <= last; ++n) {
    core::check_cancellation();
    terms.push_back(compute_mass(c, static_cast<double>(n)));
  }
  return log_sum_exp(terms);
}

Real compute_beta_binomial_tail(FamilyCall& c) {
  c.mark_above_support(c.x >= c[0]);
  const std::size_t trial_count = c.get_loop_count(c[0], "the number of trials");
  const std::size_t n = c.get_loop_count(min(c.x, c[0]), "the number of successes");
  const Real lower = sum_masses(c, compute_beta_binomial_mass, 0, n);
  const Real upper = sum_masses(c, compute_beta_binomial_mass, n + 1, trial_count);
  return select(lower < upper, c.convert_lower_tail(lower), c.convert_upper_tail(upper));
}

Real compute_beta_neg_binomial_tail(FamilyCall& c) {
  // The lower tail errs by about 1e-13, so its complement is accurate only above this.
  constexpr double kMinComplement = 1e-3;
  const auto n = static_cast<double>(c.get_loop_count(c.x, "the count"));
  const Real lower = sum_masses(c, compute_beta_neg_binomial_mass, 0, static_cast<std::size_t>(n));
  const Real is_upper_small = lower > -kMinComplement;
  const Real upper =
      compute_beta_neg_binomial_mass(c, n + 1) + log_beta_neg_binomial_tail_ratio(is_upper_small, n, c[0], c[1], c[2]);
  return select(is_upper_small && upper <= 0, c.convert_upper_tail(upper),
                select(is_upper_small && c.is_upper_tail, kNaN, c.convert_lower_tail(min(0, lower))));
}

Real compute_hypergeometric_mass(FamilyCall& c) {
  const auto [drawn_count, marked_count, unmarked_count] = c.get_arguments<3>();
  const Real unmarked_drawn_count = drawn_count - c.x;
  c.require(c.x <= min(drawn_count, marked_count) && unmarked_drawn_count <= unmarked_count, "number of successes", c.x,
            "possible in that population");
  const Real population = marked_count + unmarked_count;
  if (!is_large_count(population) || !unmarked_drawn_count.is_known()) {
    return lchoose(marked_count, c.x) + lchoose(unmarked_count, unmarked_drawn_count) -
           lchoose(population, drawn_count);
  }
  const std::array drawn{c.x, unmarked_drawn_count};
  const std::array remaining{marked_count - c.x, unmarked_count - unmarked_drawn_count};
  Real mass = log_table_kernel(drawn, remaining) - log(population);
  for (const Real margin : {marked_count, unmarked_count, drawn_count, population - drawn_count}) {
    mass += log_nonzero_count(margin);
  }
  for (const Real cell : {drawn[0], drawn[1], remaining[0], remaining[1]}) mass -= log_nonzero_count(cell);
  return mass;
}

Real draw_hypergeometric(FamilyCall& c) {
  const auto [drawn_count, marked_count, unmarked_count] = c.get_arguments<3>();
  const Real population = marked_count + unmarked_count;
  c.require(drawn_count <= population, "number drawn", drawn_count, "at most the size of the population");
  Real success_count = 0;
  const std::size_t loop_count = c.get_loop_count(drawn_count, "the number drawn");
  for (std::size_t i = 0; i < loop_count; ++i) {
    success_count += c.draw_uniform() * (population - static_cast<double>(i)) < marked_count - success_count;
  }
  return success_count;
}

Real get_range_size(FamilyCall& c) {
  c.require(c[0] <= c[1], "upper bound", c[1], "at least the lower bound");
  return c[1] - c[0] + 1;
}

Real compute_yule_simon_tail(FamilyCall& c) {
  c.mark_below_support(c.x < 1);
  // At a small shape the upper tail is near 1, and its logarithm must be accurate for the lower tail.
  const Real at_small_shape =
      log_rising_factorial_of_small_increment(1, c[0]) - log_rising_factorial_of_small_increment(c.x + 1, c[0]);
  return c.convert_upper_tail(select(c[0] < kMaxSmallIncrement, at_small_shape, log(c.x) + lbeta(c.x, c[0] + 1)));
}

}  // namespace

std::vector<Family> make_count_families() {
  using C = FamilyCall&;
  constexpr OperandSpec kCount = make_count_spec("count");
  constexpr OperandSpec kOutcome{"outcome", Domain::kProbability, Form::kInteger};
  constexpr OperandSpec kSuccessCount = make_count_spec("number of successes");
  constexpr OperandSpec kTrialCount = make_count_spec("number of trials");
  constexpr OperandSpec kProbability{"probability", Domain::kProbability};
  constexpr OperandSpec kPrecision = make_positive_spec("precision");
  constexpr OperandSpec kFirstShape = make_positive_spec("first shape");
  constexpr OperandSpec kSecondShape = make_positive_spec("second shape");
  return {
      {.name = "bernoulli",
       .variate = kOutcome,
       .arguments = {kProbability},
       .log_density =
           [](C c) {
             return select_lazily(
                 c.x, [&] { return log(c[0]); }, [&] { return log1m(c[0]); });
           },
       .log_tail = [](C c) { return c.is_upper_tail ? log(c[0]) : log1m(c[0]); },
       .random = [](C c) { return c.draw_uniform() < c[0]; },
       .mean = [](C c) { return c[0]; },
       .is_categorical = true},
      {.name = "bernoulli_logit",
       .variate = kOutcome,
       .arguments = {{"log odds"}},
       .log_density = [](C c) { return -log1p_exp((1 - 2 * c.x) * c[0]); },
       .random = [](C c) { return c.draw_uniform() < inv_logit(c[0]); },
       .mean = [](C c) { return inv_logit(c[0]); },
       .is_categorical = true},
      {.name = "binomial",
       .variate = kSuccessCount,
       .arguments = {kTrialCount, kProbability},
       .log_density = compute_binomial_mass,
       .log_tail =
           [](C c) {
             c.mark_above_support(c.x >= c[0]);
             return log_beta_tail(c.x + 1, c[0] - c.x, logit(c[1]), !c.is_upper_tail);
           },
       .random = [](C c) { return c.draw_binomial(c[0], c[1]); },
       .mean = [](C c) { return c[0] * c[1]; },
       .trial_count_index = 0},
      {.name = "binomial_logit",
       .variate = kSuccessCount,
       .arguments = {kTrialCount, make_finite_spec("log odds")},
       .log_density = compute_binomial_logit_mass,
       .random = [](C c) { return c.draw_binomial(c[0], inv_logit(c[1])); },
       .mean = [](C c) { return c[0] * inv_logit(c[1]); },
       .trial_count_index = 0},
      {.name = "beta_binomial",
       .variate = kSuccessCount,
       .arguments = {kTrialCount, kFirstShape, kSecondShape},
       .log_density =
           [](C c) {
             c.mark_above_support(c.x > c[0]);
             return compute_beta_binomial_mass(c, c.x);
           },
       .log_tail = compute_beta_binomial_tail,
       .random = [](C c) { return c.draw_binomial(c[0], c.draw_beta(c[1], c[2])); },
       .mean = [](C c) { return c[0] * c[1] / (c[1] + c[2]); },
       .trial_count_index = 0},
      {.name = "hypergeometric",
       .variate = kSuccessCount,
       .arguments = {make_count_spec("number drawn"), make_count_spec("number marked"),
                     make_count_spec("number unmarked")},
       .log_density = compute_hypergeometric_mass,
       .random = draw_hypergeometric,
       .mean = [](C c) { return c[0] * c[1] / (c[1] + c[2]); }},
      {.name = "discrete_range",
       .variate = {"variate", Domain::kAny, Form::kInteger},
       .arguments = {make_finite_spec("lower bound", Form::kInteger), make_finite_spec("upper bound", Form::kInteger)},
       .log_density =
           [](C c) {
             c.restrict_support(c[0], c[1]);
             return -log(get_range_size(c));
           },
       .log_tail =
           [](C c) {
             c.restrict_support(c[0], c[1]);
             return log((c.is_upper_tail ? c[1] - c.x : c.x - c[0] + 1) / get_range_size(c));
           },
       .random = [](C c) { return c[0] + floor(get_range_size(c) * c.draw_uniform()); },
       .mean = [](C c) { return 0.5 * (c[0] + c[1]); }},
      {.name = "poisson",
       .variate = kCount,
       .arguments = {{"rate", Domain::kNonNegative}},
       .log_density = [](C c) { return compute_poisson_mass(c, c[0], log(c[0]), multiply_count(c.x, log(c[0]))); },
       .log_tail = [](C c) { return log_gamma_tail(c.x + 1, c[0], log(c[0]), !c.is_upper_tail); },
       .random = [](C c) { return c.draw_poisson(c[0]); },
       .mean = [](C c) { return c[0]; }},
      {.name = "poisson_log",
       .variate = kCount,
       .arguments = {{"log rate"}},
       .log_density = compute_poisson_log_mass,
       .random = [](C c) { return c.draw_poisson(exp(c[0])); },
       .mean = [](C c) { return exp(c[0]); }},
      {.name = "neg_binomial",
       .variate = kCount,
       .arguments = {make_positive_spec("shape"), make_positive_spec("rate")},
       .log_density = [](C c) { return compute_negative_binomial_mass_of_ratio(c.x, c[0], 1, c[1]); },
       .log_tail = [](C c) { return log_beta_tail(c[0], c.x + 1, log(c[1]), c.is_upper_tail); },
       .random = [](C c) { return draw_negative_binomial(c, c[0], c[1]); },
       .mean = [](C c) { return c[0] / c[1]; }},
      {.name = "neg_binomial_2",
       .variate = kCount,
       .arguments = {make_positive_spec("mean"), kPrecision},
       .log_density = [](C c) { return compute_negative_binomial_mass_of_ratio(c.x, c[1], c[0], c[1]); },
       .log_tail = [](C c) { return log_beta_tail(c[1], c.x + 1, log(c[1]) - log(c[0]), c.is_upper_tail); },
       .random = [](C c) { return draw_negative_binomial(c, c[1], c[1] / c[0]); },
       .mean = [](C c) { return c[0]; }},
      {.name = "neg_binomial_2_log",
       .variate = kCount,
       .arguments = {make_finite_spec("log mean"), kPrecision},
       .log_density = compute_negative_binomial_mass_of_log_mean,
       .random = [](C c) { return draw_negative_binomial(c, c[1], c[1] * exp(-c[0])); },
       .mean = [](C c) { return exp(c[0]); }},
      {.name = "beta_neg_binomial",
       .variate = kCount,
       .arguments = {make_positive_spec("number of successes"), kFirstShape, kSecondShape},
       .log_density = [](C c) { return compute_beta_neg_binomial_mass(c, c.x); },
       .log_tail = compute_beta_neg_binomial_tail,
       .random =
           [](C c) {
             const Real probability = c.draw_beta(c[1], c[2]);
             return draw_negative_binomial(c, c[0], probability / (1 - probability));
           },
       .mean = [](C c) { return select(c[1] > 1, c[0] * c[2] / (c[1] - 1), kNaN); }},
      {.name = "yule_simon",
       .variate = {"count", Domain::kPositive, Form::kInteger},
       .arguments = {make_positive_spec("shape")},
       .log_density = [](C c) { return log(c[0]) + lbeta(c.x, c[0] + 1); },
       .log_tail = compute_yule_simon_tail,
       .random =
           [](C c) {
             const Real log_failure_probability = log1m_exp(-c.draw_exponential() / c[0]);
             return 1 + floor(-c.draw_exponential() / log_failure_probability);
           },
       .mean = [](C c) { return select(c[0] > 1, c[0] / (c[0] - 1), kNaN); }},
  };
}

}  // namespace lockstep::math
