// The verdict on synthetic draws with known defects.
#include <gmock/gmock.h>

#include <limits>

#include "core/cancellation.hpp"
#include "diagnostics/synthetic_draws.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Role = Element::Role;
using Indexes = std::vector<std::size_t>;

/// Budgets that select the exact method and the streaming method.
constexpr std::size_t kMemoryBudgets[] = {std::size_t{1} << 29, 1};

TEST(Verdict, IsNotAffectedByTies) {
  SyntheticDraws draws(8, 2000);
  draws.add_element(std::bernoulli_distribution(0.2));
  draws.add_element(std::bernoulli_distribution(0.5));
  auto& repeated = draws.add_autoregressive(0);
  for (std::size_t i = 0; i < repeated.size(); ++i) repeated[i] = repeated[i / 4 * 4];
  const Summary summary = summarise(draws);
  EXPECT_TRUE(summary.converged);
  EXPECT_LT(summary.max_r_hat, 1.005);
  EXPECT_NEAR(summary["x[1]"].ess_tail / 16000, 1, 0.1);
  EXPECT_NEAR(summary["x[3]"].ess_bulk / 4000, 1, 0.15);
}

TEST(Verdict, FailsForShortChainsAndSplitsASingleChain) {
  for (std::size_t length = 0; length <= 7; ++length) {
    SyntheticDraws draws(1000, length);
    draws.add_autoregressive(0);
    const Summary summary = summarise(draws, {}, {.level = 0.9});
    EXPECT_FALSE(summary.converged);
    EXPECT_THAT(summary.warnings, Contains(HasSubstr("too short")));
    EXPECT_EQ(std::isnan(summary.variables[0].r_hat), length < 4);
  }
  SyntheticDraws one(1, 2001);
  auto& x = one.add_autoregressive(0);
  EXPECT_TRUE(summarise(one).converged);
  for (std::size_t i = 0; i < 1000; ++i) x[i] += 1;
  EXPECT_GT(summarise(one).max_r_hat, 1.1);
}

TEST(Verdict, FindsOneOutlierAmongAnyNumberOfChains) {
  for (const std::size_t chain_count : {8, 32, 1024}) {
    for (const auto corrupt : {+[](double) { return 0.5; }, +[](double x) { return 0.5 + 1e-3 * x; },
                               +[](double x) { return x + 8; }, +[](double x) { return 10 * x; }}) {
      SyntheticDraws draws(chain_count, 300);
      auto& x = draws.add_autoregressive(0.2);
      EXPECT_TRUE(summarise(draws).converged);
      std::transform(&x[1500], &x[1800], &x[1500], corrupt);
      const Summary summary = summarise(draws);
      EXPECT_FALSE(summary.converged) << chain_count << " chains, " << corrupt(1);
      if (chain_count < 1024) continue;
      EXPECT_THAT(summary.warnings, Contains(HasSubstr("Chain 6 ")));
    }
  }
}

TEST(Verdict, FindsNoOutlierAmongStationaryChains) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SyntheticDraws draws(std::size_t{2} << (seed % 8), 400, seed);
    for (const double phi : {-0.5, 0.0, 0.5, 0.8}) draws.add_autoregressive(phi);
    draws.add_element(std::cauchy_distribution<>());
    draws.add_element(std::bernoulli_distribution(0.02));
    EXPECT_THAT(summarise(draws).faults, testing::Not(Contains(Fault::kOutlierChain))) << seed;
  }
}

TEST(Verdict, FailsForANaNAndForChainsAtDifferentConstants) {
  SyntheticDraws draws(4, 1000);
  auto& x = draws.add_autoregressive(0);
  draws.add_constant(0, Role::kDerived);
  draws.add_constant(0, Role::kLogDensity);
  EXPECT_THAT(summarise(draws).warnings, IsEmpty());
  x[17] = NAN;
  EXPECT_THAT(summarise(draws).faults, Contains(Fault::kNotFinite));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::floor(static_cast<double>(i) / 1000) / 3;
  EXPECT_THAT(summarise(draws).faults, Contains(Fault::kHighRHat));
}

TEST(Verdict, DerivedQuantitiesOnlyWarn) {
  SyntheticDraws draws(4, 1000);
  draws.add_autoregressive(0);
  draws.add_autoregressive(0.999, Role::kDerived);
  const Summary summary = summarise(draws);
  EXPECT_TRUE(summary.converged);
  EXPECT_THAT(summary.warnings, Contains(HasSubstr("R-hat of x[2]")));
  EXPECT_EQ(summarise(draws, {}, {.include_derived = false}).variables.size(), 1);
}

TEST(Verdict, ChecksAcceptanceRejectionRunsAndDivergences) {
  SyntheticDraws draws(32, 1000);
  draws.add_autoregressive(0);
  const auto get_first_warning = [&](const ChainStatistics& third) {
    std::vector<ChainStatistics> activity(32, {1000, 0.3, 15, 0});
    activity[2] = third;
    const Summary summary = summarise(draws, {.chain_statistics = activity});
    return summary.converged ? "" : summary.warnings[0];
  };
  EXPECT_EQ(get_first_warning({1000, 0.26, 60, 3}), "");
  EXPECT_THAT(get_first_warning({1000, 0.2, 400, 0}), HasSubstr("Chain 3 was stuck"));
  EXPECT_THAT(get_first_warning({1000, 0.05, 60, 0}), HasSubstr("Chain 3 accepts 5%"));
  EXPECT_THAT(get_first_warning({1000, 0.3, 15, 40}), HasSubstr("40 of 32000 steps diverged"));
}

TEST(Verdict, FailsForOneParameterThatNeverMoved) {
  for (const std::size_t memory : kMemoryBudgets) {
    for (const double value : {0.0, 1.0, -3.5, 1.4732e33, 1e-300}) {
      // No noise, the rounding of a sum, that of an exponential, and that of single precision.
      for (const double noise : {0.0, 2.3e-16, 1e-13, 1.2e-7}) {
        SyntheticDraws draws(4, 500);
        draws.add_autoregressive(0);
        draws.add_element([=](auto& random) { return value * (1 + noise * static_cast<double>(random() % 3)); });
        const Summary summary = summarise(draws, {}, {.memory = memory});
        ASSERT_THAT(summary.faults, ElementsAre(Fault::kConstant)) << value << ", " << noise;
        EXPECT_THAT(summary.warnings[0], HasSubstr("x[2] never moved"));
      }
    }
  }
}

TEST(Verdict, ANarrowPosteriorIsNotAConstant) {
  for (const std::size_t memory : kMemoryBudgets) {
    SyntheticDraws draws(4, 1000);
    draws.add_element(std::normal_distribution<>(1e9, 1e-3));
    draws.add_element(std::normal_distribution<>(0, 1e-200));
    EXPECT_THAT(summarise(draws, {}, {.memory = memory}).faults, IsEmpty());
  }
}

TEST(Verdict, FailsForAParameterThatMovedInOnlySomeChains) {
  const std::vector<Variable> recorded{{.fixed_elements = Indexes{}}};
  for (const std::size_t memory : kMemoryBudgets) {
    for (const std::size_t constant_chain_count : {1, 5, 7}) {
      // The other chains take so few values that the test of the variance treats the element as discrete.
      SyntheticDraws draws(8, 1000);
      auto& x = draws.add_element(std::bernoulli_distribution(0.004));
      std::fill_n(x.begin(), constant_chain_count * 1000, 0);
      EXPECT_THAT(summarise(draws, {}, {.memory = memory}).faults, IsEmpty()) << "an indicator may be constant";
      EXPECT_THAT(summarise(draws, {.variables = recorded}, {.memory = memory}).warnings,
                  ElementsAre(HasSubstr("Chain 1 never moved in x[1]")));
      for (double& value : x) value += 0.5;
      EXPECT_THAT(summarise(draws, {}, {.memory = memory}).faults, ElementsAre(Fault::kOutlierChain));
    }
  }
}

constexpr double kMoving = std::numeric_limits<double>::quiet_NaN();

/// The verdict on a moving scalar and on `variable`, whose elements are constant at `values` or kMoving.
bool converges_with(const Variable& variable, const std::vector<double>& values) {
  SyntheticDraws draws(4, 500);
  draws.add_autoregressive(0);
  for (const double value : values) std::isnan(value) ? draws.add_autoregressive(0) : draws.add_constant(value);
  const std::vector<Variable> variables{{}, variable};
  return summarise(draws, {.variables = variables}).converged;
}

TEST(Verdict, ExemptsOnlyTheElementsThatTheRunRecordsAsFixed) {
  EXPECT_TRUE(converges_with({.shape = {2, 2}, .fixed_elements = Indexes{0, 1}}, {1, 0, kMoving, kMoving}));
  EXPECT_FALSE(converges_with({.shape = {2, 2}, .fixed_elements = Indexes{0, 1}}, {1, 0, 0, kMoving}));
  EXPECT_FALSE(converges_with({.shape = {2, 2}, .fixed_elements = Indexes{}}, {1, 0, kMoving, kMoving}));
  EXPECT_FALSE(converges_with({.shape = {1}, .fixed_elements = Indexes{}}, {1}));
}

TEST(Verdict, InfersFixedElementsOnlyFromTheShapesOfConstrainedTypes) {
  constexpr double m = kMoving;
  EXPECT_TRUE(converges_with({.shape = {2, 2}}, {1, m, m, 1}));
  EXPECT_TRUE(converges_with({.shape = {3, 3}}, {1, 0, 0, m, m, 0, m, m, m}));
  EXPECT_TRUE(converges_with({.shape = {3, 2}}, {m, 0, m, m, m, m}));
  EXPECT_TRUE(converges_with({.shape = {2, 2, 2}}, {1, m, m, 1, 1, m, m, 1}));
  EXPECT_TRUE(converges_with({.shape = {2, 1}}, {1, 1}));
  EXPECT_TRUE(converges_with({.shape = {1}}, {0}));
  EXPECT_TRUE(converges_with({.shape = {2}, .lower = {3, 0}, .upper = {3, 9}}, {3, m}));

  EXPECT_FALSE(converges_with({}, {1}));
  EXPECT_FALSE(converges_with({.shape = {1}}, {2}));
  EXPECT_FALSE(converges_with({.shape = {2}}, {0, m}));
  EXPECT_FALSE(converges_with({.shape = {2, 1}}, {1, m}));
  EXPECT_FALSE(converges_with({.shape = {2, 2}}, {1, m, m, m}));
  EXPECT_FALSE(converges_with({.shape = {2, 2}}, {1, 0, 0, 1}));
  EXPECT_FALSE(converges_with({.shape = {2, 2}}, {m, 0.5, m, m}));
  EXPECT_FALSE(converges_with({.shape = {3, 3}}, {m, 0, m, m, m, m, m, m, m}));

  SyntheticDraws initial_values(4, 500);
  initial_values.add_constant(0);
  const std::vector<Variable> variables{{.shape = {1}}};
  EXPECT_THAT(summarise(initial_values, {.variables = variables}).faults, ElementsAre(Fault::kConstant));
}

Summary summarise_after(WarmupIssueKind kind, const Draws& draws, const SummaryOptions& options = {}) {
  const std::vector<WarmupIssue> issues{{.kind = kind, .coordinate = 0, .parameter = "tau"}};
  return summarise(draws, {.warmup_issues = issues}, options);
}

TEST(Verdict, FollowsTheSeverityOfAWarmupIssue) {
  SyntheticDraws draws(4, 1000);
  draws.add_autoregressive(0);
  const Summary failed = summarise_after(WarmupIssueKind::kUnboundedDrift, draws);
  EXPECT_THAT(failed.faults, ElementsAre(Fault::kWarmupFailed));
  EXPECT_THAT(failed.warnings, ElementsAre(HasSubstr("tau drifts")));
  const Summary warned = summarise_after(WarmupIssueKind::kResolvedDivergences, draws);
  EXPECT_TRUE(warned.converged);
  EXPECT_THAT(warned.warnings, ElementsAre(HasSubstr("tau is extreme")));
}

TEST(Verdict, StationaryDrawsClearAnUnsettledWarmup) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SyntheticDraws draws(std::size_t{1} << (seed % 5), 2000, seed);
    draws.add_autoregressive(0.3);
    draws.add_element(std::exponential_distribution<>());
    draws.add_autoregressive(0, Role::kLogDensity);
    EXPECT_THAT(summarise_after(WarmupIssueKind::kNotSettled, draws).faults, IsEmpty()) << seed;
  }
}

TEST(Verdict, ATransientThatRanksMissDoesNotClearAnUnsettledWarmup) {
  for (const std::size_t memory : kMemoryBudgets) {
    for (const double sign_of_odd_chains : {1, -1}) {
      SyntheticDraws draws(8, 2000);
      auto& x = draws.add_autoregressive(0);
      for (std::size_t chain = 0; chain < 8; ++chain) {
        std::fill_n(&x[chain * 2000], 3, chain % 2 == 1 ? sign_of_odd_chains * 100 : 100);
      }
      ASSERT_TRUE(summarise(draws, {}, {.memory = memory}).converged);
      const Summary summary = summarise_after(WarmupIssueKind::kNotSettled, draws, {.memory = memory});
      ASSERT_THAT(summary.faults, ElementsAre(Fault::kWarmupNotSettled));
      EXPECT_THAT(summary.warnings[0], HasSubstr(sign_of_odd_chains > 0 ? "mean of x[1]" : "sd of x[1]"));
    }
  }
}

TEST(Verdict, ASlowLogDensityOrALowEssDoesNotClearAnUnsettledWarmup) {
  SyntheticDraws slow(8, 1000);
  slow.add_autoregressive(0);
  slow.add_autoregressive(0.99, Role::kLogDensity);
  ASSERT_TRUE(summarise(slow).converged);
  EXPECT_THAT(summarise_after(WarmupIssueKind::kNotSettled, slow).faults, ElementsAre(Fault::kWarmupNotSettled));

  SyntheticDraws brief(1, 300);
  brief.add_autoregressive(0);
  ASSERT_TRUE(summarise(brief, {}, {.min_ess = 50}).converged);
  EXPECT_THAT(summarise_after(WarmupIssueKind::kNotSettled, brief, {.min_ess = 50}).faults,
              ElementsAre(Fault::kWarmupNotSettled));
}

TEST(Verdict, FailsWithoutElementsOrChains) {
  const SummaryOptions options{.level = 0.9, .include_correlation = true};
  const SyntheticDraws no_elements(4, std::numeric_limits<std::size_t>::max());
  EXPECT_THAT(summarise(no_elements, {}, options).faults, ElementsAre(Fault::kNoElements));
  SyntheticDraws only_log_density(4, 1000);
  only_log_density.add_autoregressive(0, Role::kLogDensity);
  EXPECT_THAT(summarise(only_log_density, {}, options).faults, ElementsAre(Fault::kNoElements));
  EXPECT_TRUE(summarise(only_log_density, {.metadata = {.seed = 1}}, options).converged)
      << "a model without parameters";
  SyntheticDraws no_chains(0, 1000);
  no_chains.add_autoregressive(0);
  EXPECT_THAT(summarise(no_chains, {}, options).faults, ElementsAre(Fault::kTooShort));
}

TEST(Summary, CanBeCancelled) {
  SyntheticDraws draws(4, 1000);
  draws.add_autoregressive(0);
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  for (const std::size_t memory : kMemoryBudgets) {
    EXPECT_THROW(summarise(draws, {}, {.memory = memory}), core::Cancelled);
  }
}

}  // namespace
}  // namespace lockstep::diagnostics
