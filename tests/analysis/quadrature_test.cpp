// Quadrature against closed forms.
#include "analysis/quadrature.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/conjugate.hpp"

namespace lockstep {
namespace {

template <class LogDensity>
analysis::UnivariateIntegral integrate_scalar(LogDensity log_density, double start,
                                              analysis::IntegrationRange range = {}) {
  const auto evaluate_lanes = [&](simd::Lanes x) {
    std::transform(x.begin(), x.end(), x.begin(), log_density);
    return x;
  };
  return analysis::integrate(evaluate_lanes, start, range, true);
}

TEST(Quadrature, HandlesAnyLocationScaleBoundAndTail) {
  const auto expect_log = [](analysis::UnivariateIntegral actual, double expected) {
    EXPECT_EQ(actual.outcome, analysis::UnivariateIntegral::Outcome::kFinite);
    EXPECT_NEAR(actual.log_value, expected, 1e-6);
  };
  for (const double sd : {1e-12, 1.0, 1e12})
    expect_log(integrate_scalar([=](double x) { return log_normal_density(x, sd * sd); }, 3 * sd), 0);
  expect_log(integrate_scalar([](double x) { return log_normal_density(x - 4000, 1e-4); }, 0), 0);
  expect_log(integrate_scalar([](double x) { return x > 5000 && x < 5002 ? 0 : -INFINITY; }, 5000.1), std::log(2));
  expect_log(integrate_scalar([](double x) { return -std::log1p(x * x); }, 100), std::log(std::numbers::pi));
  expect_log(integrate_scalar([](double x) { return log_normal_density(std::abs(x) - 500, 1); }, 500), std::log(2));
  // Gamma(0.001, 1) in its log coordinate, where half the mass lies below the smallest double.
  expect_log(integrate_scalar([](double u) { return 0.001 * u - std::exp(u); }, 0, {-300, 300}), std::lgamma(0.001));
  for (const auto improper :
       {+[](double) { return 0.0; }, +[](double x) { return x; }, +[](double x) { return -std::log1p(std::abs(x)); }}) {
    EXPECT_EQ(integrate_scalar(improper, 1).outcome, analysis::UnivariateIntegral::Outcome::kDiverges);
  }
  for (const auto improper : {+[](double) { return 0.0; }, +[](double u) { return u; }}) {
    EXPECT_EQ(integrate_scalar(improper, 1, {-300, 300}).outcome, analysis::UnivariateIntegral::Outcome::kDiverges);
  }
}

}  // namespace
}  // namespace lockstep
