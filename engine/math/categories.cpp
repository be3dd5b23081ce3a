// Families over categories: one outcome, ordered or not, and counts of many.
#include "math/deviance.hpp"
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// `compute_mass(k)` for the zero-based category k that the variate names.
template <class ComputeMass>
Real select_category_mass(FamilyCall& c, std::size_t category_count, ComputeMass compute_mass) {
  const Real is_in_range = c.x >= 1 && c.x <= static_cast<double>(category_count);
  c.require(is_in_range, "category", c.x, "between 1 and the number of categories");
  if (c.x.is_known())
    return is_known_false(is_in_range) ? kNaN : compute_mass(static_cast<std::size_t>(c.x.value()) - 1);
  Real mass = 0;
  for (std::size_t k = 0; k < category_count; ++k)
    mass = select(c.x == static_cast<double>(k + 1), compute_mass(k), mass);
  return mass;
}

std::span<const Real> get_probabilities(FamilyCall& c) {
  c.require_simplex("vector of probabilities", c.get_argument(0).elements());
  return c.get_argument(0).elements();
}

std::span<const Real> get_cut_points(FamilyCall& c) {
  const auto cut_points = c.get_argument(1).elements();
  c.require(is_ordered(cut_points), "vector of cut points", cut_points, "increasing");
  return cut_points;
}

/// For noise with a symmetric distribution. `compute_interval_mass(lower, upper, location)` is the log probability
/// between two cut points.
Real compute_ordinal_mass(FamilyCall& c, Real (*log_cdf)(Real), Real (*compute_interval_mass)(Real, Real, Real)) {
  const auto cut_points = get_cut_points(c);
  return select_category_mass(c, cut_points.size() + 1, [&](std::size_t k) {
    if (cut_points.empty()) return Real(0);
    if (k == 0) return log_cdf(cut_points[0] - c[0]);
    if (k == cut_points.size()) return log_cdf(c[0] - cut_points[k - 1]);
    return compute_interval_mass(cut_points[k - 1], cut_points[k], c[0]);
  });
}

Real compute_logistic_interval_mass(Real lower, Real upper, Real location) {
  return log_inv_logit(upper - location) + log_inv_logit(location - lower) + log1m_exp(lower - upper);
}

Real compute_normal_interval_mass(Real lower, Real upper, Real location) {
  // The midpoint rule errs by the square of this relative width, and the difference by 1e-15 over it.
  constexpr double kShortInterval = 1e-5;
  // The interval is mirrored into the lower tail, where the difference does not cancel.
  const Real is_mirrored = lower - location > location - upper;
  const Real inner = select(is_mirrored, location - lower, upper - location);
  const Real outer = select(is_mirrored, location - upper, lower - location);
  const Real width = upper - lower;
  // log_Phi(inner) - log_Phi(outer) is the integral of normal_mean_deficit(t) - t, and the width scales both parts.
  const Real middle = 0.5 * (inner + outer);
  const Real quadratic_part = select(inner < 0, -middle * width, 0.5 * square(outer));
  const Real log_ratio = select(width < kShortInterval * max(-inner, 1), width * (normal_mean_deficit(middle) - middle),
                                log_scaled_Phi(inner) - log_scaled_Phi(outer) + quadratic_part);
  return log_scaled_Phi(inner) - 0.5 * square(min(0, inner)) + log1m_exp(-min(kSaturatedArgument, log_ratio));
}

Real draw_ordinal(FamilyCall& c, Real noise) {
  Real category = 1;
  for (const Real cut_point : get_cut_points(c)) category += c[0] + noise > cut_point;
  return category;
}

Real count_trials(const Operand& counts) { return sum(counts.elements()); }

std::span<const Real> get_counts(const FamilyCall& c) {
  c.require_size("array of counts", c.get_variate().elements().size(), c.get_argument(0).elements().size());
  return c.get_variate().elements();
}

/// The logarithm of the multinomial coefficient, plus `compute_term(count, k)` for each category k with a count.
template <class ComputeTerm>
Real sum_over_counts(std::span<const Real> counts, ComputeTerm compute_term) {
  Real total = lgamma(sum(counts) + 1);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    total += select(counts[k] == 0, 0, compute_term(counts[k], k) - lgamma(counts[k] + 1));
  }
  return total;
}

/// What turns the gamma functions of the counts in a saddle-point kernel into factorials.
Real log_factorial_correction(std::span<const Real> counts) {
  Real correction = log(sum(counts));
  for (const Real count : counts) correction -= log_nonzero_count(count);
  return correction;
}

Real compute_multinomial_mass(const FamilyCall& c, std::span<const Real> probabilities,
                              std::span<const Real> log_probabilities) {
  const auto counts = get_counts(c);
  if (!is_large_count(sum(counts))) {
    return sum_over_counts(counts, [&](Real count, std::size_t k) { return count * log_probabilities[k]; });
  }
  std::vector<DirichletComponent> components;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    components.push_back({counts[k], probabilities[k], log_probabilities[k]});
  }
  return log_dirichlet_kernel(components) + log_factorial_correction(counts);
}

Real compute_dirichlet_multinomial_mass(FamilyCall& c) {
  const auto counts = get_counts(c);
  const auto shapes = c.get_argument(0).elements();
  if (is_large_count(sum(counts))) return log_table_kernel(counts, shapes) + log_factorial_correction(counts);
  const Real terms =
      sum_over_counts(counts, [&](Real count, std::size_t k) { return log_rising_factorial(shapes[k], count); });
  return terms - log_rising_factorial(sum(shapes), sum(counts));
}

/// Each count is binomial among the trials that the earlier categories left.
std::vector<Real> draw_multinomial(FamilyCall& c, std::span<const Real> probabilities) {
  Real trial_count = c[1];
  c.require_operand(make_count_spec("number of trials"), trial_count);
  std::vector<Real> remaining_masses(probabilities.size() + 1);
  for (std::size_t k = probabilities.size(); k-- > 0;) remaining_masses[k] = remaining_masses[k + 1] + probabilities[k];
  std::vector<Real> counts;
  for (std::size_t k = 0; k < probabilities.size(); ++k) {
    counts.push_back(c.draw_binomial(trial_count, min(probabilities[k] / remaining_masses[k], 1)));
    trial_count -= counts.back();
  }
  return counts;
}

}  // namespace

std::vector<Family> make_category_families() {
  using C = FamilyCall&;
  constexpr OperandSpec kCategory{"category", Domain::kAny, Form::kInteger};
  constexpr OperandSpec kCounts{"count", Domain::kNonNegative, Form::kIntegers};
  constexpr OperandSpec kProbabilities{"probability", Domain::kAny, Form::kVector};
  constexpr OperandSpec kLogits{"log odds", Domain::kAny, Form::kVector};
  const std::vector ordinal_arguments{make_finite_spec("location"),
                                      OperandSpec{"cut point", Domain::kAny, Form::kVector}};
  return {
      {.name = "categorical",
       .variate = kCategory,
       .arguments = {kProbabilities},
       .log_density =
           [](C c) {
             const auto probabilities = get_probabilities(c);
             return select_category_mass(c, probabilities.size(), [&](std::size_t k) { return log(probabilities[k]); });
           },
       .random = [](C c) { return c.draw_category(get_probabilities(c)); },
       .is_categorical = true},
      {.name = "categorical_logit",
       .variate = kCategory,
       .arguments = {kLogits},
       .log_density =
           [](C c) {
             const std::vector<Real> masses = log_softmax(c.get_argument(0).elements());
             return select_category_mass(c, masses.size(), [&](std::size_t k) { return masses[k]; });
           },
       .random = [](C c) { return c.draw_category(softmax(c.get_argument(0).elements())); },
       .is_categorical = true},
      {.name = "ordered_logistic",
       .variate = kCategory,
       .arguments = ordinal_arguments,
       .log_density = [](C c) { return compute_ordinal_mass(c, log_inv_logit, compute_logistic_interval_mass); },
       .random = [](C c) { return draw_ordinal(c, logit(c.draw_uniform())); },
       .is_categorical = true},
      {.name = "ordered_probit",
       .variate = kCategory,
       .arguments = ordinal_arguments,
       .log_density = [](C c) { return compute_ordinal_mass(c, log_Phi, compute_normal_interval_mass); },
       .random = [](C c) { return draw_ordinal(c, c.draw_normal()); },
       .is_categorical = true},
      {.name = "multinomial",
       .variate = kCounts,
       .arguments = {kProbabilities},
       .log_density =
           [](C c) {
             const auto probabilities = get_probabilities(c);
             std::vector<Real> log_probabilities;
             for (const Real probability : probabilities) log_probabilities.push_back(log(probability));
             return compute_multinomial_mass(c, probabilities, log_probabilities);
           },
       .random_array = [](C c) { return draw_multinomial(c, get_probabilities(c)); },
       .random_size = count_trials},
      {.name = "multinomial_logit",
       .variate = kCounts,
       .arguments = {kLogits},
       .log_density =
           [](C c) {
             const auto logits = c.get_argument(0).elements();
             return compute_multinomial_mass(c, softmax(logits), log_softmax(logits));
           },
       .random_array = [](C c) { return draw_multinomial(c, softmax(c.get_argument(0).elements())); },
       .random_size = count_trials},
      {.name = "dirichlet_multinomial",
       .variate = kCounts,
       .arguments = {{"concentration", Domain::kPositive, Form::kVector}},
       .log_density = compute_dirichlet_multinomial_mass,
       .random_array = [](C c) { return draw_multinomial(c, c.draw_dirichlet(c.get_argument(0).elements())); },
       .random_size = count_trials},
  };
}

}  // namespace lockstep::math
