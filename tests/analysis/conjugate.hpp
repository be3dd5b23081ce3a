// Models whose evidence has a closed form.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "analysis/stan_models.hpp"

namespace lockstep {

struct Conjugate {
  Model model;
  double log_evidence;
};

inline double log_normal_density(double x, double variance) {
  return -0.5 * (x * x / variance + std::log(2 * std::numbers::pi * variance));
}

/// Counts with Gamma(2, 0.5) rates, whose posteriors are skewed. Each count is negative binomial.
inline Conjugate make_poisson_rates(int size) {
  std::vector<double> counts;
  double log_evidence = 0;
  for (int i = 0; i < size; ++i) {
    const double k = counts.emplace_back((i * 7 + 3) % 12);
    log_evidence += std::log(k + 1) + 2 * std::log(0.5 / 1.5) - k * std::log(1.5);
  }
  return {make_model("data { int N; array[N] int k; } parameters { vector<lower=0>[N] rate; }"
                     "model { rate ~ gamma(2, 0.5); k ~ poisson(rate); }",
                     Data().set("N", size).set("k", counts)),
          log_evidence};
}

/// A centred hierarchy with known scales and `size` parameters. The mean of the data and their deviations from it are
/// independent normals.
inline Conjugate make_normal_hierarchy(int size) {
  const int n = size - 1;
  std::vector<double> y;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < n; ++i) {
    sum += y.emplace_back(1 + 2 * std::sin(i * i));
    squares += y.back() * y.back();
  }
  const double log_evidence = log_normal_density(sum / std::sqrt(n), 5 + 9.0 * n) + (n - 1) * log_normal_density(0, 5) -
                              (squares - sum * sum / n) / 10;
  return {make_model("data { int N; vector[N] y; } parameters { real mu; vector[N] theta; }"
                     "model { mu ~ normal(0, 3); theta ~ normal(mu, 1); y ~ normal(theta, 2); }",
                     Data().set("N", n).set("y", y)),
          log_evidence};
}

/// Only |x| is observed, so there are modes near ±6, of unequal weight.
inline Conjugate make_two_modes(int size) {
  return {make_model("data { int N; real y; } parameters { real x; vector[N - 1] z; }"
                     "model { x ~ normal(1, 5); z ~ std_normal(); y ~ normal(abs(x), 0.5); }",
                     Data().set("N", size).set("y", 6)),
          std::log(std::exp(log_normal_density(5, 25.25)) + std::exp(log_normal_density(7, 25.25)))};
}

}  // namespace lockstep
