// The evidence against closed forms.
#include <gmock/gmock.h>

#include "analysis/conjugate.hpp"
#include "analysis/prior.hpp"
#include "lockstep/builder.hpp"
#include "lockstep/callback.hpp"
#include "lockstep/distributions.hpp"
#include "lockstep/spelling.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep {
namespace {

using ::testing::Contains;
using testing::get_exception_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

void expect_evidence(const Conjugate& conjugate, double tolerance) {
  const Evidence actual = compute_evidence(conjugate.model);
  EXPECT_THAT(actual.issues, IsEmpty());
  EXPECT_NEAR(actual.log_evidence.value, conjugate.log_evidence, tolerance);
  EXPECT_NEAR(actual.log_evidence.value, conjugate.log_evidence, 4.5 * actual.log_evidence.error + 1e-5);
}

TEST(Evidence, OfConjugateModels) {
  for (const int size : {1, 5, 25}) expect_evidence(make_poisson_rates(size), 0.01);
  expect_evidence(make_normal_hierarchy(25), 0.01);
}

TEST(SlowEvidence, OfAHundredParameters) {
  expect_evidence(make_poisson_rates(100), 0.05);
  expect_evidence(make_normal_hierarchy(100), 0.05);
}

TEST(Evidence, OfTwoModes) { expect_evidence(make_two_modes(5), 0.05); }

TEST(Evidence, IsTheSameHoweverAUniformPriorIsWritten) {
  for (const std::string body :
       {"p ~ uniform(0, 1); k ~ binomial(12, p);", "target += beta_lpdf(p | 1, 1); target += binomial_lpmf(k | 12, p);",
        "k ~ binomial(12, p);", "target += 7; k ~ binomial(12, p);"}) {
    const std::string program = "data { int k; } parameters { real<lower=0, upper=1> p; } model {" + body + "}";
    expect_evidence({make_model(program, Data().set("k", 3)), -std::log(13.0)}, 0.01);
  }
}

TEST(Evidence, BoundsAndOrderingsNormaliseThePrior) {
  const Model half =
      make_model("data { real y; } parameters { real<lower=0> x; } model { x ~ normal(0, 1); y ~ normal(x, 1); }",
                 Data().set("y", 0));
  expect_evidence({half, log_normal_density(0, 2)}, 0.01);
  // The half-normal prior of the GARCH model's omega adds a second factor of 2 to that of its triangle.
  for (const auto& [model, factor] : {std::pair(half, 2), {read_workload("mixture"), 2}, {read_workload("garch"), 4}}) {
    const Evidence actual = compute_evidence(model);
    EXPECT_THAT(actual.issues, IsEmpty());
    EXPECT_NEAR(actual.log_prior_integral.value, -std::log(factor), 0.01);
  }
}

TEST(Evidence, AFunnelPriorIsNormalisedExactly) {
  const Model model = make_model(
      "data { vector[8] y; } parameters { real mu; real<lower=0> tau; vector[8] theta; }"
      "model { mu ~ cauchy(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, 0.1); }",
      Data().set("y", {1, 4, -3, 2, 8, 0, -5, 6}));
  const Estimate integral = compute_evidence(model).log_prior_integral;
  EXPECT_NEAR(integral.value, -std::log(2), 1e-5);
  EXPECT_EQ(integral.error, 0);
}

TEST(Prior, AVagueHierarchyIsNormalisedExactly) {
  const Model model = make_model(
      "parameters { real mu; real<lower=0> v; vector[12] b; }"
      "model { mu ~ normal(0, 1000); v ~ inv_gamma(0.001, 0.001); b ~ normal(mu, sqrt(v)); }");
  const Estimate integral = analysis::Prior(model, analysis::Points(1, 14), {}).compute_integral().log_value;
  EXPECT_NEAR(integral.value, 0, 1e-5);
  EXPECT_EQ(integral.error, 0);
}

TEST(Prior, IsDrawnAncestorsFirst) {
  const Model model = make_model(
      "parameters { ordered[2] mu; real<lower=0> tau; real theta; real flat; real child; }"
      "model { mu ~ normal(0, 1); tau ~ normal(0, 2); theta ~ normal(mu[2], tau); child ~ normal(flat, 1); }");
  const analysis::Points draws =
      analysis::Prior(model, analysis::Points(1, 6), {}).draw_elements(std::vector<std::size_t>{3, 5});
  double mean = 0;
  double square = 0;
  for (const double theta : draws.get_column(0)) mean += theta / 1024, square += theta * theta / 1024;
  // The greater of two standard normals has the mean 1 / √π and the mean square 1.
  EXPECT_NEAR(mean, std::numbers::inv_sqrtpi, 0.3);
  EXPECT_NEAR(square, 1 + 4, 1.6);
  EXPECT_TRUE(std::isnan(draws[0][1]));
}

TEST(Evidence, ATruncationThatDependsOnAHyperparameterCounts) {
  // Only the prior, and not the posterior, reaches where the bound matters. P(x > 0) = Φ(5 / √26).
  const Model model = make_model(
      "data { real y; } parameters { real mu; real<lower=0> x; }"
      "model { mu ~ normal(5, 5); x ~ normal(mu, 1); y ~ normal(x, 0.1); }",
      Data().set("y", 12));
  expect_evidence({model, log_normal_density(7, 26.01) - std::log(std::erfc(-5 / std::sqrt(52)) / 2)}, 0.015);
}

TEST(Evidence, OfConstrainedVectors) {
  // Every outcome of a multinomial is equally likely under a flat prior: there are 66 ways to divide 10 among 3.
  expect_evidence({make_model("data { array[3] int k; } parameters { simplex[3] p; } model { k ~ multinomial(p); }",
                              Data().set("k", {1, 2, 7})),
                   -std::log(66)},
                  0.015);
  // A coordinate of a point on the sphere is uniform on [-1, 1].
  expect_evidence({make_model("data { real y; } parameters { unit_vector[3] u; } model { y ~ normal(u[1], 1); }",
                              Data().set("y", 0)),
                   std::log(std::erf(1 / std::sqrt(2)) / 2)},
                  0.02);
}

TEST(Evidence, OfACallbackLikelihood) {
  const Model model = callback_model(
      [](Builder& b) { b.prior(b.parameter("x"), normal(0, 1)); },
      on_point([](std::span<const double> x) { return log_normal_density(1 - x[0], 1); }), {.seconds_per_point = 2e-8});
  const Candidate c = sample_candidate(model);
  EXPECT_NEAR(evidence(model, c.run).log_evidence.value, log_normal_density(1, 2), 0.01);
  EXPECT_NEAR(find_mode(model)["x"].value, 0.5, 1e-4);
  EXPECT_THAT(goodness_of_fit(model, c.run).untestable_cause.value().kind, AnalysisIssueKind::kCannotSimulate);
}

TEST(Evidence, AnAmbiguousStatementIsNamed) {
  const Candidate c =
      sample_candidate(make_model("data { real y; }\nparameters { real x; }\nmodel { x ~ normal(0, 1);\n"
                                  "target += -0.5 * square(y - x) - 0.5 * log(2 * pi()); }",
                                  Data().set("y", 1)));
  EXPECT_THAT(get_exception_message<Error>([&] { evidence(c.model, c.run); }),
              HasSubstr(spell_option("likelihood_line", "4")));
  EXPECT_NEAR(evidence(c.model, c.run, {.split = {.likelihood_lines = {4}}}).log_evidence.value,
              log_normal_density(1, 2), 0.01);
}

TEST(Evidence, CountsTheNormaliserOfATruncatedLikelihood) {
  // The excess y - 3 is exponential, so the evidence is the integral of rate × exp(-3 rate).
  const Model model = make_model(
      "data { real y; } parameters { real<lower=0> rate; } model { rate ~ exponential(1); y ~ exponential(rate) T[3, "
      "]; }",
      Data().set("y", 5));
  expect_evidence({model, -2 * std::log(3)}, 0.01);
}

TEST(Evidence, FlagsAPriorThatDependsOnTheObservations) {
  for (const std::string program : {
           "parameters { real<lower=max(y)> t; }\nmodel { t ~ exponential(1); y ~ uniform(0, t); }",
           "transformed data { real centre = mean(y); } parameters { real m; }\nmodel { m ~ normal(centre, 1); y ~ "
           "normal(m, 1); }",
       }) {
    const Candidate c =
        sample_candidate(make_model("data { vector[3] y; }" + program, Data().set("y", {1, 2, 3})), 1, 1000);
    EXPECT_THAT(get_kinds(evidence(c.model, c.run).issues), Contains(AnalysisIssueKind::kPriorDependsOnObservations));
  }
}

TEST(Evidence, NotesThatTheObservationsAreTransformed) {
  const Evidence actual = compute_evidence(
      make_model("data { real y; } parameters { real m; } model { m ~ normal(0, 1); log(y) ~ normal(m, 1); }",
                 Data().set("y", 2)));
  EXPECT_NEAR(actual.log_evidence.value, log_normal_density(std::log(2), 2), 0.01);
  EXPECT_THAT(get_kinds(actual.notes), Contains(AnalysisIssueKind::kTransformedObservations));
}

TEST(Evidence, DoesNotUseDrawsOfADensityThatDiffersInATail) {
  const std::string start = "data { real y; } parameters { real m; } model { m ~ normal(0, 1); y ~ normal(m, 1);";
  const Data data = Data().set("y", 0);
  const lockstep::Run run = sample_candidate(make_model(start + "}", data)).run;
  // The posterior of the run has Φ(-1.5 √2) = 1.7% of its mass in the region that this model's likelihood excludes.
  const Model model = make_model(start + "\nif (m > 1.5) target += -1000; }", data);
  const Estimate actual = evidence(model, run, {.split = {.likelihood_lines = {2}}}).log_evidence;
  EXPECT_NEAR(actual.value, log_normal_density(0, 2) + std::log(std::erfc(-1.5) / 2), 4.5 * actual.error);
}

}  // namespace
}  // namespace lockstep
