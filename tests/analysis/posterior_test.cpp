// Limits from a sampled run, and the posterior and the evidence after sequential updates.
#include <gtest/gtest.h>

#include <cmath>

#include "analysis/stan_models.hpp"

namespace lockstep {
namespace {

TEST(Limits, OfAnExperimentThatCountedNothing) {
  const auto run =
      sample_candidate(
          make_model("data { int n; } parameters { real<lower=0> s; } model { n ~ poisson(s); }", Data().set("n", 0)))
          .run;
  for (const auto& [level, limit] : {std::pair(0.9, 2.3026), {0.95, 2.9957}}) {
    const Intervals actual = run.summary({.level = level})["s"].intervals.value();
    EXPECT_NEAR(actual.upper_limit.value, limit, 4 * actual.upper_limit.error);
    EXPECT_LT(actual.upper_limit.error, 0.06);
    EXPECT_EQ(actual.mode.value, 0);
    EXPECT_EQ(actual.smallest.at(0).low.value, 0);
  }
}

// With a Gamma(3, 1) prior the posterior is Gamma(3 + Σk, 1 + N).
TEST(Update, GivesThePosteriorOfAllTheDataTogether) {
  const StanProgram program = StanProgram::from_source(
      "data { int N; array[N] int k; } parameters { real<lower=0> rate; } model { rate ~ gamma(3, 1); k ~ "
      "poisson(rate); }");
  SampleOptions options;
  options.seed = 1;
  Result result = sample(program, Data::from_table("k\n4\n6\n"), options);
  result = update(result.run, Data::from_table("k\n4\n6\n1\n"), options);
  result = update(result.run, Data::from_table("k\n4\n"), options);
  const ElementSummary& rate = result.summary["rate"];
  EXPECT_TRUE(result.summary.converged);
  EXPECT_NEAR(rate.mean, 28.0 / 7, 4 * rate.mcse_mean);
  EXPECT_NEAR(rate.sd, std::sqrt(28.0) / 7, 0.025);

  const double log_factorials = 3 * std::lgamma(5) + 2 * std::lgamma(7);
  EXPECT_NEAR(evidence(load_model(result.run), result.run).log_evidence.value,
              std::lgamma(28) - std::lgamma(3) - 28 * std::log(7) - log_factorials, 0.01);
}

}  // namespace
}  // namespace lockstep
