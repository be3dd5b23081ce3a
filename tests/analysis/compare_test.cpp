// Bayes factors against closed forms, and the comparisons that have no meaning.
#include <gmock/gmock.h>

#include <numeric>

#include "analysis/conjugate.hpp"
#include "model/model_core.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep {
namespace {

using ::testing::ElementsAre;
using testing::get_exception_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// By Gram-Schmidt: log of (400⁻ᵖ) π^(-ν/2) |XᵀX|^(-1/2) Γ(ν/2) RSS^(-ν/2), with p coefficients and ν = N - p.
double compute_polynomial_log_evidence(const Data& data, int order) {
  using Vector = std::vector<double>;
  const auto dot = [](const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<Vector> basis;
  const auto orthogonalise = [&](Vector v) {
    for (const Vector& b : basis) {
      const double projection = dot(v, b) / dot(b, b);
      for (std::size_t i = 0; i < v.size(); ++i) v[i] -= projection * b[i];
    }
    return v;
  };
  double result = 0;
  for (int k = 0; k <= order; ++k) {
    Vector column = data.at("x").values;
    for (double& x : column) x = std::pow(x, k);
    basis.push_back(orthogonalise(column));
    result -= std::log(400) + std::log(dot(basis.back(), basis.back())) / 2;
  }
  const Vector residuals = orthogonalise(data.at("y").values);
  const double half = (static_cast<double>(residuals.size()) - order - 1) / 2;
  return result + std::lgamma(half) - half * std::log(std::numbers::pi * dot(residuals, residuals));
}

TEST(SlowCompare, ASharedImproperPriorCancels) {
  Data data = read_workload_data("polynomial");
  std::vector<Candidate> orders;
  for (int order = 0; order <= 4; ++order)
    orders.push_back(sample_candidate(read_workload("polynomial", data.set("order", order)), order));
  const Evidence single = evidence(orders[4].model, orders[4].run);
  EXPECT_TRUE(std::isnan(single.log_evidence.value));
  EXPECT_THAT(single.improper_parameters, ElementsAre("sigma2"));

  const Comparison comparison = compare(orders);
  for (int order = 0; order <= 4; ++order) {
    const Comparison::Row& row = comparison.models[order];
    EXPECT_NEAR(row.log_bayes_factor.value - comparison.models[3].log_bayes_factor.value,
                compute_polynomial_log_evidence(data, order) - compute_polynomial_log_evidence(data, 3), 0.015);
    EXPECT_TRUE(std::isnan(row.fit.p_value_corrected.value));
    EXPECT_THAT(row.fit.untestable_cause.value().names, ElementsAre("sigma2"));
  }
}

Candidate sample_normal_mean(const std::string& parameters, const std::string& model, double y = 0.5) {
  static std::uint64_t seed = 0;
  return sample_candidate(
      make_model("data { real y; } parameters {" + parameters + "} model {" + model + "}", Data().set("y", y)), ++seed,
      2000);
}

TEST(Compare, RefusesDifferentObservationsAndUnsharedImproperPriors) {
  const Candidate proper = sample_normal_mean("real m;", "m ~ normal(0, 1); y ~ normal(m, 1);");
  const Candidate flat = sample_normal_mean("real m;", "y ~ normal(m, 1);");
  const auto get_error_message = [](const Candidate& a, const Candidate& b) {
    return get_exception_message<Error>([&] { compare(std::vector{a, b}); });
  };
  EXPECT_THAT(get_error_message(proper, sample_normal_mean("real m;", "m ~ normal(0, 1); y ~ normal(m, 1);", 0.6)),
              HasSubstr("different observations"));
  EXPECT_THAT(get_error_message(proper, sample_normal_mean("real m;", "m ~ normal(0, 1); log(y) ~ normal(m, 1);")),
              HasSubstr("different observations"));
  EXPECT_THAT(get_error_message(proper, flat), HasSubstr("the prior of m in"));
  EXPECT_THAT(get_error_message(flat, sample_normal_mean("real m;", "target += m; y ~ normal(m, 1);")),
              HasSubstr("does not share it"));
}

TEST(Compare, AModelMayHaveNoParameters) {
  const Comparison comparison =
      compare(std::vector{sample_normal_mean("", "y ~ normal(0, 1);", 2),
                          sample_normal_mean("real a;", "a ~ normal(0, 1); y ~ normal(a, 1);", 2)});
  EXPECT_NEAR(comparison.models[0].log_evidence.value, log_normal_density(2, 1), 1e-12);
  const Estimate p = comparison.models[0].fit.p_value_corrected;
  EXPECT_NEAR(p.value, std::erfc(std::sqrt(2)), 4 * p.error);
  EXPECT_THAT(comparison.issues, IsEmpty());
}

TEST(Compare, PrefersTheSimplerUnlessTheOddsAreClear) {
  std::vector pair{
      sample_normal_mean("real a; real b;", "a ~ normal(0, 1); b ~ normal(0, 1); y ~ normal(a + b, 1);", 2),
      sample_normal_mean("real a;", "a ~ normal(0, 1); y ~ normal(a, 1);", 2)};
  const double odds = std::exp(log_normal_density(2, 3) - log_normal_density(2, 2));
  const Comparison equal_priors = compare(pair);
  EXPECT_NEAR(equal_priors.models[0].probability.value, odds / (1 + odds), 0.005);
  EXPECT_EQ(equal_priors.preferred_index, 1);
  EXPECT_THAT(to_table(equal_priors), HasSubstr("the simpler"));
  pair[0].prior = 30;
  const Comparison unequal_priors = compare(pair);
  EXPECT_NEAR(unequal_priors.models[0].probability.value, 30 * odds / (1 + 30 * odds), 0.002);
  EXPECT_EQ(unequal_priors.preferred_index, 0);
  EXPECT_THAT(to_table(unequal_priors), HasSubstr(" is strongly preferred"));
}

AnalysisOptions make_quick_options() { return {.simulations = 100}; }

/// A model of the positive `y` with the one parameter `m`. Its likelihood is on line 2.
Candidate sample_positive_model(const std::string& likelihood, const std::string& transformed_data = "") {
  return sample_candidate(make_model("data { vector[4] y; } transformed data {" + transformed_data +
                                         "} parameters { real m; } model { m ~ normal(0, 1);\n" + likelihood + " }",
                                     Data().set("y", {0.5, 1.5, 2, 3})),
                          1, 1000);
}

const std::string kMixture = "target += log_mix(0.5, normal_lpdf(z[i] | m, 1), normal_lpdf(z[i] | m, 2));";

TEST(Compare, RefusesTransformedOrOmittedObservationsUnderAnyLikelihood) {
  const Candidate plain = sample_positive_model("y ~ normal(m, 1);");
  const Candidate mixture = sample_positive_model("for (i in 1:4) " + kMixture, "vector[4] z = y;");
  EXPECT_THAT(compare(std::vector{plain, mixture}, make_quick_options()).issues, IsEmpty());
  for (const Candidate& other : {
           sample_positive_model("log(y) ~ normal(m, 1);"),
           sample_positive_model("y[1:3] ~ normal(m, 1);"),
           sample_positive_model("for (i in 1:3) y[i] ~ normal(m, 1) T[0, ];"),
           sample_positive_model("for (i in 1:4) " + kMixture, "vector[4] z = y / 10;"),
           sample_positive_model("y[1:3] ~ normal(m, 1); target += normal_lccdf(y[4] | m, 1);"),
       }) {
    for (const Candidate& reference : {plain, mixture}) {
      EXPECT_THAT(get_exception_message<Error>([&] {
                    compare(std::vector{reference, other});
                  }),
                  HasSubstr("different observations"))
          << other.model.get_core().get_source().text;
    }
  }
}

TEST(Compare, AcceptsATruncatedModelOfTheSameObservations) {
  const Candidate plain = sample_positive_model("y ~ normal(0, 1);");
  const Candidate truncated = sample_positive_model("for (i in 1:4) y[i] ~ normal(0, 1) T[0, ];");
  const Comparison comparison = compare(std::vector{plain, truncated}, make_quick_options());
  EXPECT_THAT(comparison.issues, IsEmpty());
  EXPECT_NEAR(comparison.models[0].log_bayes_factor.value, -4 * std::log(2), 0.01);
}

TEST(Compare, AcceptsAHurdleModelThatBranchesOnTheZeros) {
  const auto sample_counts = [](const std::string& body) {
    return sample_candidate(
        make_model("data { array[4] int k; } parameters { real<lower=0, upper=1> p; } model {" + body + "}",
                   Data().set("k", {0, 2, 0, 1})));
  };
  const Comparison comparison = compare(
      std::vector{sample_counts("k ~ poisson(1);"),
                  sample_counts(
                      "for (n in k) if (n == 0) 1 ~ bernoulli(p); else { 0 ~ bernoulli(p); n ~ poisson(1) T[1, ]; }")},
      make_quick_options());
  // The hurdle has the factor B(3, 3) = 1/30 for its pattern of zeros, and truncates two counts.
  const double expected = -std::log(30) - 2 * std::log1p(-std::exp(-1)) + 2;
  EXPECT_NEAR(comparison.models[1].log_bayes_factor.value - comparison.models[0].log_bayes_factor.value, expected,
              0.01);
}

const std::string kFormula = "target += -0.5 * dot_self(y - m) - 2 * log(2 * pi());";

TEST(Compare, FlagsAFormulaBesideTransformedObservations) {
  const Candidate formula = sample_positive_model(kFormula);
  const Candidate plain = sample_positive_model("y ~ normal(m, 1);");
  const Candidate logarithm = sample_positive_model("log(y) ~ normal(m, 1);");
  const AnalysisOptions options{.split = {.likelihood_lines = {2}}, .simulations = 100};
  const Comparison same = compare(std::vector{formula, plain}, options);
  EXPECT_THAT(same.issues, IsEmpty());
  EXPECT_NEAR(same.log_odds, 0, 0.01);
  EXPECT_THAT(get_kinds(compare(std::vector{formula, logarithm}, options).issues),
              ElementsAre(AnalysisIssueKind::kObservationsMayDiffer));
  EXPECT_THROW(compare(std::vector{formula, plain, logarithm}, options), Error);
}

TEST(Compare, FlagsFormulasOfDifferentScalars) {
  const auto sample_formula = [](double y) {
    return sample_normal_mean("real m;", "m ~ normal(0, 1);\ntarget += -0.5 * square(y - m);", y);
  };
  const AnalysisOptions options{.split = {.likelihood_lines = {2}}};
  EXPECT_THAT(get_kinds(compare(std::vector{sample_formula(1), sample_formula(2)}, options).issues),
              ElementsAre(AnalysisIssueKind::kObservationsMayDiffer));
}

TEST(Compare, AppliesALineOnlyToTheProgramInWhichItIsAmbiguous) {
  // As likelihood, the second program's prior would be divided by the width of its bounds.
  const std::vector candidates{
      sample_normal_mean("real m;", "m ~ normal(0, 1);\ntarget += -0.5 * square(y - m) - 0.5 * log(2 * pi());"),
      sample_normal_mean("real<lower=-10, upper=10> m;", "y ~ normal(m, 1);\nm ~ normal(0, 1);")};
  const Comparison comparison = compare(candidates, {.split = {.likelihood_lines = {2}}});
  for (const Comparison::Row& row : comparison.models) {
    EXPECT_NEAR(row.log_evidence.value, log_normal_density(0.5, 2), 0.02);
  }
  EXPECT_THROW(compare(candidates, {.split = {.prior_lines = {1}, .likelihood_lines = {2}}}), InvalidOptionError);
  EXPECT_THROW(compare(candidates, {.split = {.prior_lines = {2}, .likelihood_lines = {2}}}), InvalidOptionError);
}

}  // namespace
}  // namespace lockstep
