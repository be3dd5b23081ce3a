// The stopping rule on chains whose efficiency is known.
#include "driver/stopping_rule.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "driver/messages.hpp"

namespace lockstep::driver {
namespace {

using Decision = StoppingRule::Decision;

constexpr std::size_t kChainCount = 32;
constexpr DrawCost kCheapDraws{2000, 5000};
constexpr DrawCost kExpensiveDraws{1e7, 5000};

struct Outcome {
  Decision decision = Decision::kContinue;
  /// Of all chains together.
  double draw_count = 0;
  int check_count = 0;
  std::string message;
};

/// `get_ess` takes the draw count of all chains together. Every check also has `faults`.
Outcome simulate_run(double goal_ess, DrawCost cost, const std::function<double(double)>& get_ess,
                     const std::vector<Fault>& faults = {}, const StoppingOptions& options = {}) {
  StoppingRule rule(goal_ess, kChainCount, 0, cost, options);
  Outcome outcome;
  while (outcome.decision == Decision::kContinue && outcome.check_count < 1000) {
    Summary check{
        .faults = faults, .chains = kChainCount, .draws = rule.get_next_check_draw_count(), .slowest_parameter = "tau"};
    outcome.draw_count = static_cast<double>(check.draws * kChainCount);
    check.min_ess = get_ess(outcome.draw_count);
    check.max_r_hat = 1 + kChainCount / check.min_ess;
    if (!(check.min_ess >= goal_ess)) check.faults.push_back(Fault::kLowEss);
    if (!(check.max_r_hat < 1.01)) check.faults.push_back(Fault::kHighRHat);
    check.converged = check.faults.empty();
    outcome.decision = rule.evaluate_check(check, cost);
    outcome.message = describe_decision(outcome.decision, check, goal_ess).value_or("");
    ++outcome.check_count;
  }
  return outcome;
}

std::function<double(double)> make_linear_ess(double efficiency) {
  return [efficiency](double draw_count) { return efficiency * draw_count; };
}

TEST(StoppingRule, ReachesTheGoalInFewChecksWithLittleExcess) {
  for (const double goal_ess : {1e4, 1e6}) {
    for (const double efficiency : {1.0, 0.5, 0.1, 0.02}) {
      for (const DrawCost cost : {kCheapDraws, kExpensiveDraws}) {
        const Outcome outcome = simulate_run(goal_ess, cost, make_linear_ess(efficiency));
        EXPECT_EQ(outcome.decision, Decision::kConverged);
        EXPECT_LE(outcome.check_count, efficiency >= 0.1 ? 2 : 4);
        EXPECT_LE(outcome.draw_count * efficiency / goal_ess, cost.sampling > 1e6 ? 1.04 : 1.2);
      }
    }
  }
}

TEST(StoppingRule, ContinuesUntilRHatPassesWhenTheGoalIsSmall) {
  const Outcome outcome = simulate_run(200, kCheapDraws, make_linear_ess(0.2));
  EXPECT_EQ(outcome.decision, Decision::kConverged);
  EXPECT_LE(outcome.check_count, 3);
}

TEST(StoppingRule, StopsSoonWhenTheEssStopsGrowing) {
  for (const double ess : {40.0, kUndefined}) {
    const Outcome outcome = simulate_run(1e4, kCheapDraws, [=](double) { return ess; });
    EXPECT_EQ(outcome.decision, Decision::kStalled);
    EXPECT_LE(outcome.draw_count, 2e6);
    EXPECT_THAT(outcome.message, ::testing::HasSubstr("tau"));
  }
}

TEST(StoppingRule, StopsWhenTheGoalExceedsTheBudgetOrTheDrawLimit) {
  const Outcome over_budget = simulate_run(1e4, kCheapDraws, [](double draw_count) { return 30 + 2e-4 * draw_count; });
  EXPECT_EQ(over_budget.decision, Decision::kOverBudget);
  EXPECT_LE(over_budget.draw_count, 1e7);
  const Outcome limited = simulate_run(1e4, kCheapDraws, make_linear_ess(0.1), {}, {.max_draw_count = 1000});
  EXPECT_EQ(limited.decision, Decision::kOverBudget);
  EXPECT_EQ(limited.draw_count, 1000 * kChainCount);
}

TEST(StoppingRule, DoesNotSampleOnToDiluteAFault) {
  EXPECT_EQ(simulate_run(1e4, kCheapDraws, make_linear_ess(0.5), {Fault::kOutlierChain}).check_count, 2);
  const Outcome diverging = simulate_run(1e4, kCheapDraws, make_linear_ess(0.003), {Fault::kDivergences});
  EXPECT_EQ(diverging.decision, Decision::kUnrecoverable);
  EXPECT_LE(diverging.draw_count, 2e5);
}

TEST(StoppingRule, StopsAtTheFirstCheckAfterAFailedWarmup) {
  const Outcome outcome = simulate_run(1e4, kCheapDraws, make_linear_ess(0.01), {Fault::kWarmupFailed});
  EXPECT_EQ(outcome.decision, Decision::kUnrecoverable);
  EXPECT_EQ(outcome.check_count, 1);
}

TEST(StoppingRule, DoublesTheRunWhileAnUnsettledWarmupIsTheOnlyFault) {
  StoppingRule rule(1e4, kChainCount, 0, kCheapDraws);
  const Summary check{
      .faults = {Fault::kWarmupNotSettled}, .chains = kChainCount, .draws = 1000, .max_r_hat = 1.001, .min_ess = 2e4};
  EXPECT_EQ(rule.evaluate_check(check, kCheapDraws), Decision::kContinue);
  EXPECT_GE(rule.get_next_check_draw_count(), 2000);
}

}  // namespace
}  // namespace lockstep::driver
