// Whole runs with default options, on posteriors that are difficult for MCMC.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <Eigen/QR>
#include <cmath>
#include <numbers>

#include "lockstep/error.hpp"
#include "lockstep/sample.hpp"
#include "lockstep/stan.hpp"

namespace lockstep {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// A normal error exceeds this z-score once in 26 million checks.
constexpr double kMaxZScore = 5.5;

Result sample_program(const std::string& program, const Data& data = {}, SamplerKind kind = SamplerKind::automatic) {
  SampleOptions options;
  options.seed = 1;
  options.threads = 1;
  options.sampler.kind = kind;
  return sample(StanProgram::from_source(program), data, options);
}

Result sample_statements(const std::string& parameters, const std::string& statements,
                         SamplerKind kind = SamplerKind::automatic) {
  return sample_program(fmt::format("parameters {{ {} }} model {{ {} }}", parameters, statements), {}, kind);
}

void expect_mean(const Result& result, const std::string& name, double mean) {
  EXPECT_TRUE(result.summary.converged) << testing::PrintToString(result.summary.warnings);
  EXPECT_NEAR(result.summary[name].mean, mean, kMaxZScore * result.summary[name].mcse_mean) << name;
}

void expect_cdf(const Result& result, const std::string& name, double threshold, double probability) {
  EXPECT_TRUE(result.summary.converged) << testing::PrintToString(result.summary.warnings);
  const std::vector<double> draws = result.run.values(name);
  const auto count_below = std::count_if(draws.begin(), draws.end(), [=](double x) { return x < threshold; });
  const double ess = std::min(result.summary[name].ess_bulk, result.summary[name].ess_tail);
  EXPECT_NEAR(static_cast<double>(count_below) / static_cast<double>(draws.size()), probability,
              kMaxZScore * std::sqrt(probability * (1 - probability) / ess))
      << name << " < " << threshold;
}

/// Checks the 5% and 95% quantiles of a normal.
void expect_normal(const Result& result, const std::string& name, double mean, double scale) {
  expect_cdf(result, name, mean - 1.644854 * scale, 0.05);
  expect_cdf(result, name, mean + 1.644854 * scale, 0.95);
}

TEST(SlowDefaults, GiveTheClosedFormOfThePolynomialAtEachOrder) {
  const std::string directory = LOCKSTEP_SOURCE_DIR "/bench/workloads/";
  const StanProgram program = StanProgram::read(directory + "polynomial.stan");
  Data data = Data::read(directory + "polynomial.csv");
  const Eigen::Map<const Eigen::VectorXd> x(data.at("x").values.data(), 30);
  const Eigen::VectorXd y = Eigen::Map<const Eigen::VectorXd>(data.at("y").values.data(), 30);
  Eigen::MatrixXd powers(30, 5);
  for (int k = 0; k < 5; ++k) powers.col(k) = x.array().pow(k);
  for (int p = 1; p <= 5; ++p) {
    const Eigen::MatrixXd inverse = powers.leftCols(p).householderQr().solve(Eigen::MatrixXd::Identity(30, 30));
    const Eigen::VectorXd fit = inverse * y;
    const double variance = (y - powers.leftCols(p) * fit).squaredNorm() / (30 - p - 2);
    const Result result = sample_program(program.source(), data.set("order", p - 1));
    expect_mean(result, "sigma2", variance);
    for (int k = 0; k < p; ++k) {
      const std::string name = fmt::format("c[{}]", k + 1);
      expect_mean(result, name, fit[k]);
      EXPECT_NEAR(result.summary[name].sd / std::sqrt(variance * inverse.row(k).squaredNorm()), 1, 0.045) << name;
    }
  }
}

TEST(SlowDefaults, FindAStartInANarrowFarSupport) {
  const Result result = sample_statements("real x;", "x ~ uniform(5000, 5001);");
  expect_mean(result, "x", 5000.5);
  expect_cdf(result, "x", 5000.05, 0.05);
}

TEST(SlowDefaults, NameTheStatementWhenNoStartIsFinite) {
  EXPECT_THAT([] { sample_statements("real<upper=0> x;", "\n x ~ lognormal(0, 1);"); },
              testing::ThrowsMessage<Error>(testing::AllOf(HasSubstr("no starting point"), HasSubstr("lognormal"))));
}

TEST(SlowDefaults, HaveNoBuiltInScale) {
  const Result scales = sample_statements("real a; real b;", "a ~ normal(0, 1e-12); b ~ normal(0, 1e12);");
  expect_normal(scales, "a", 0, 1e-12);
  expect_normal(scales, "b", 0, 1e12);
  // The mean is Student-t with 10 degrees of freedom and scale 0.1.
  const Result far = sample_statements("real mu; real<lower=0> sigma;",
                                       "target += -log(sigma); for (k in -5:5) 1e8 + 0.1 * k ~ normal(mu, sigma);");
  expect_cdf(far, "mu", 1e8 - 0.1812461, 0.05);
  expect_cdf(far, "mu", 1e8, 0.5);
}

TEST(SlowDefaults, RecoverTheWeightsOfModes) {
  const auto sample_two_modes = [](const std::string& type, const std::string& first, const std::string& second) {
    return sample_statements(
        type + " x;", fmt::format("target += log_mix(0.3, normal_lpdf(x | {}), normal_lpdf(x | {}));", first, second));
  };
  const std::string box = "vector<lower=-20, upper=20>[10]";
  expect_cdf(sample_two_modes("real", "-6, 1", "6, 1"), "x", 0, 0.3);
  expect_cdf(sample_two_modes(box, "0, 1", "12, 1"), "x[1]", 6, 0.3);
  expect_cdf(sample_two_modes(box, "-6, 1", "6, 1.5"), "x[10]", -1, 0.3);
}

TEST(SlowDefaults, EstimateQuantilesInHeavyTailsAtBoundariesAndOnRidges) {
  const Result cauchy = sample_statements("real x;", "x ~ cauchy(0, 1);");
  for (const double probability : {0.01, 0.25, 0.95})
    expect_cdf(cauchy, "x", std::tan(std::numbers::pi * (probability - 0.5)), probability);
  const Result boundary = sample_statements("real x;", "x ~ exponential(1);");
  for (const double probability : {0.05, 0.5, 0.99}) expect_cdf(boundary, "x", -std::log1p(-probability), probability);
  const Result ridge = sample_statements("real x; real y;", "target += -(100 * square(y - x^2) + square(1 - x)) / 20;");
  expect_normal(ridge, "x", 1, std::sqrt(10));
  expect_mean(ridge, "y", 11);
}

TEST(SlowDefaults, UseARandomWalkForADiscontinuousDensity) {
  const Result result = sample_statements("real x;", "x ~ std_normal(); if (x > 0) target += log(3);");
  expect_cdf(result, "x", 0, 0.25);
  EXPECT_EQ(result.summary.run.sampler, "metropolis");
}

TEST(SlowDefaults, FlagAnImproperOrUnidentifiedPosteriorAndNameTheParameter) {
  const auto expect_flagged = [](const Result& result, const std::string& expected_text) {
    EXPECT_FALSE(result.summary.converged);
    EXPECT_THAT(result.summary.warnings, Contains(HasSubstr(expected_text)));
  };
  expect_flagged(sample_statements("real ok; real alpha;", "ok ~ std_normal(); 5 ~ binomial_logit(5, alpha);"),
                 "alpha drifts");
  expect_flagged(sample_statements("real ok; real unused;", "ok ~ std_normal();"), "unused drifts");
  expect_flagged(sample_statements("real ok; real<lower=0> s;", "ok ~ std_normal(); target += -log(s) - s;"),
                 "s drifts");
  expect_flagged(sample_statements("vector[2] a;", "1 ~ normal(a[1] + a[2], 1);"), "] drifts");
}

Result sample_neals_funnel(SamplerKind kind) {
  return sample_statements("real v; vector[9] x;", "v ~ normal(0, 3); x ~ normal(0, exp(v / 2));", kind);
}

Result sample_centred_schools(SamplerKind kind) {
  return sample_statements("real mu; real<lower=0> tau; vector[8] theta;",
                           "mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau);"
                           "[28, 8, -3, 7, -1, 1, 18, 12] ~ normal(theta, [15, 10, 16, 11, 9, 11, 10, 18]);",
                           kind);
}

/// Uses quadrature over tau, with mu and theta integrated out.
double compute_schools_tau_cdf(double threshold) {
  const double effects[] = {28, 8, -3, 7, -1, 1, 18, 12};
  const double errors[] = {15, 10, 16, 11, 9, 11, 10, 18};
  double count_below = 0;
  double total = 0;
  for (int step = 0; step < 40000; ++step) {
    const double tau = 0.005 * (step + 0.5);
    double precision = 1.0 / 25;
    double weighted_sum = 0;
    double log_mass = -std::log1p(tau * tau / 25);
    for (int j = 0; j < 8; ++j) {
      const double weight = 1 / (tau * tau + errors[j] * errors[j]);
      precision += weight;
      weighted_sum += weight * effects[j];
      log_mass += 0.5 * (std::log(weight) - weight * effects[j] * effects[j]);
    }
    const double mass = std::exp(log_mass + 0.5 * weighted_sum * weighted_sum / precision) / std::sqrt(precision);
    total += mass;
    if (tau < threshold) count_below += mass;
  }
  return count_below / total;
}

TEST(SlowDefaults, ReachTheNeckOfAHierarchysFunnel) {
  const Result neal = sample_neals_funnel(SamplerKind::automatic);
  expect_normal(neal, "v", 0, 3);
  expect_cdf(neal, "v", -7.5, 0.0062097);
  const Result schools = sample_centred_schools(SamplerKind::automatic);
  for (const double tau : {0.03, 0.3, 3.0, 10.0}) expect_cdf(schools, "tau", tau, compute_schools_tau_cdf(tau));
  // A third of this posterior lies where x rounds to mu.
  const Result deep = sample_statements("vector[5] x; real mu; real v;",
                                        "mu ~ normal(9, 1); v ~ normal(-30, 10); x ~ normal(mu, exp(v));");
  expect_normal(deep, "v", -30, 10);
}

TEST(SlowDefaults, FlagFunnelsAndNameTheirScale) {
  const auto expect_funnel = [](const Result& result, const std::string& scale) {
    EXPECT_FALSE(result.summary.converged);
    EXPECT_THAT(result.summary.warnings, Contains(HasSubstr("where " + scale + " is extreme")));
  };
  expect_funnel(sample_neals_funnel(SamplerKind::hmc), "v");
  expect_funnel(sample_centred_schools(SamplerKind::hmc), "tau");
  // This hierarchy is not declared by a distribution statement.
  expect_funnel(
      sample_statements("real v; vector[9] x;", "v ~ normal(0, 3); target += -0.5 * dot_self(x) / exp(v) - 4.5 * v;"),
      "v");
}

}  // namespace
}  // namespace lockstep
