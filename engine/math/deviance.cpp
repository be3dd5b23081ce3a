// The deviance as a function that runs in lanes, and the kernels that are sums of deviances.
#include "math/deviance.hpp"

#include <array>
#include <vector>

#include "graph/graph.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// Within this relative distance of the mean, v = excess / (mean + n) is below 0.112, and the series in v is exact to
/// rounding. Beyond it the deviance is over 0.017 n, so the rounding of the logarithms is a relative 1e-11 at most.
Real is_near_mean(Real n, Real excess) { return abs(excess) < 0.2 * n; }

/// (atanh(v) - v) / v
Real atanh_remainder(Real v) {
  constexpr std::array kSeries{1. / 15, 1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3};
  return square(v) * evaluate_polynomial(square(v), kSeries);
}

Real expand_deviance(Real n, Real excess, Real log_mean) {
  const Real v = excess / (2 * n + excess);
  return select(is_near_mean(n, excess), v * (excess - 2 * n * atanh_remainder(v)), excess - n * (log_mean - log(n)));
}

constexpr graph::Function kDeviance{
    "deviance", [](double n, double excess, double log_mean) { return expand_deviance(n, excess, log_mean).value(); },
    [](int operand, Real n, Real excess, Real log_mean, Real) {
      return operand == 0 ? -log_mean_ratio(n, excess, log_mean) : operand == 1 ? 0 : excess;
    },
    expand_deviance};

bool is_known_zero(Real x) { return x.is_known() && x.value() == 0; }

/// log_gamma_kernel, without the gamma function of a shape that is a known 0.
Real compute_cell_term(Real shape, Real excess, Real log_mean) {
  return is_known_zero(shape) ? -exp(log_mean) : log_gamma_correction(shape) - deviance(shape, excess, log_mean);
}

/// For each element the sum of the others, which total - element would lose beside a dominant element.
std::vector<Real> sum_other_elements(std::span<const Real> elements) {
  std::vector<Real> sums(elements.size());
  Real prefix = 0;
  for (std::size_t k = 1; k < elements.size(); ++k) sums[k] = prefix += elements[k - 1];
  Real suffix = 0;
  for (std::size_t k = elements.size(); k-- > 1;) sums[k - 1] += suffix += elements[k];
  return sums;
}

}  // namespace

Real deviance(Real n, Real excess, Real log_mean) { return graph::apply(kDeviance, n, excess, log_mean); }

Real log_mean_ratio(Real n, Real excess, Real log_mean) {
  const Real v = excess / (2 * n + excess);
  return select(is_near_mean(n, excess), 2 * v * (1 + atanh_remainder(v)), log_mean - log(n));
}

Real log_gamma_kernel(Real shape, Real mean, Real log_mean) { return compute_cell_term(shape, mean - shape, log_mean); }

std::vector<Real> compute_dirichlet_excesses(std::span<const DirichletComponent> components) {
  std::vector<Real> shapes;
  std::vector<Real> probabilities;
  for (const DirichletComponent& component : components) {
    shapes.push_back(component.shape);
    probabilities.push_back(component.probability);
  }
  std::vector<Real> excesses = sum_other_elements(shapes);
  const std::vector<Real> other_probabilities = sum_other_elements(probabilities);
  for (std::size_t k = 0; k < components.size(); ++k) {
    excesses[k] = excesses[k] * probabilities[k] - shapes[k] * other_probabilities[k];
  }
  return excesses;
}

Real log_dirichlet_kernel(std::span<const DirichletComponent> components) {
  const std::vector<Real> excesses = compute_dirichlet_excesses(components);
  Real total_shape = 0;
  for (const DirichletComponent& component : components) total_shape += component.shape;
  Real kernel = -log_gamma_correction(total_shape);
  for (std::size_t k = 0; k < components.size(); ++k) {
    const Real shape = components[k].shape;
    const Real log_mean = log(total_shape) + components[k].log_probability;
    kernel += compute_cell_term(shape, excesses[k], log_mean);
  }
  return kernel;
}

Real log_table_kernel(std::span<const Real> first_row, std::span<const Real> second_row) {
  const Real first_sum = sum(first_row);
  const Real second_sum = sum(second_row);
  const Real total = first_sum + second_sum;
  if (is_known_zero(first_sum) || is_known_zero(second_sum)) return 0;
  const std::vector<Real> first_others = sum_other_elements(first_row);
  const std::vector<Real> second_others = sum_other_elements(second_row);
  Real kernel = log_gamma_correction(total) - log_gamma_correction(first_sum) - log_gamma_correction(second_sum);
  for (std::size_t k = 0; k < first_row.size(); ++k) {
    const Real column_sum = first_row[k] + second_row[k];
    if (is_known_zero(column_sum)) continue;
    // The mean of a cell is its row sum times its column sum over the total.
    const Real first_excess = first_others[k] / total * second_row[k] - second_others[k] / total * first_row[k];
    const Real log_column_fraction = log(column_sum) - log(total);
    kernel += compute_cell_term(first_row[k], first_excess, log(first_sum) + log_column_fraction) +
              compute_cell_term(second_row[k], -first_excess, log(second_sum) + log_column_fraction) -
              log_gamma_correction(column_sum);
  }
  return kernel;
}

}  // namespace lockstep::math
