// Warm-up's phases and issues, and its response to distant starts, many chains, earlier runs and expensive densities.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "mcmc/warmup/phase.hpp"
#include "support/function_target.hpp"

namespace lockstep::mcmc {
namespace {

/// The log rate of 200 Poisson counts whose mean is 50.
support::BlockTarget make_log_rate_target(bool has_gradient) {
  return support::make_point_target(1, has_gradient, [](const std::vector<double>& x, std::vector<double>& gradient) {
    gradient[0] = 200 * (50 - std::exp(x[0]));
    return 200 * (50 * x[0] - std::exp(x[0]));
  });
}

TEST(Warmup, ToleratesOneDistantInitialPoint) {
  for (const bool has_gradient : {true, false}) {
    WarmupRequest request{
        .options = {.kind = SamplerKind::metropolis}, .chain_count = 64, .seed = 1, .initial_points = {64, {3.9}}};
    request.initial_points[5] = {30};
    const support::BlockTarget target = make_log_rate_target(has_gradient);
    const Sampler sampler = run_warmup(target, request);
    EXPECT_NEAR(sampler.get_report().beta, 2.5, 0.7);
    for (std::size_t b = 0; b < 4; ++b) {
      for (const double x : sampler.get_block(b).position[0]) EXPECT_NEAR(x, std::log(50), 0.06);
    }
  }
}

TEST(Warmup, FindsTheSameScaleInNoMoreStepsWithMoreChains) {
  const support::BlockTarget target = support::make_normal_target(20);
  for (const SamplerKind kind : {SamplerKind::metropolis, SamplerKind::hmc}) {
    const SamplerReport few = run_warmup(target, {.options = {.kind = kind}, .chain_count = 4, .seed = 1}).get_report();
    for (const std::size_t chains : {64, 1024}) {
      const SamplerReport many =
          run_warmup(target, {.options = {.kind = kind}, .chain_count = chains, .seed = 1}).get_report();
      EXPECT_NEAR(many.beta / few.beta, 1, 0.15);
      EXPECT_LE(many.warmup_evaluation_count / chains, few.warmup_evaluation_count / 4);
      EXPECT_LT(many.history.back().step_count, kind == SamplerKind::hmc ? 70 : 600);
    }
  }
}

TEST(Warmup, StartsFromAnEarlierRunsTuning) {
  const support::BlockTarget before = support::make_normal_target(3, 1);
  Sampler earlier = run_warmup(before, {.options = {.kind = SamplerKind::hmc}, .seed = 1});
  const std::vector<Statistic> statistics = {make_square_statistic(0, 0.5), make_square_statistic(2, 0.5)};
  const Measurement measured =
      measure_statistics(support::make_normal_target(3, 0.5),
                         {.chain_count = 256, .seed = 2, .earlier_checkpoint = earlier.save()}, statistics);
  EXPECT_EQ(measured.report.history.front().beta, earlier.get_report().beta);
  EXPECT_TRUE(is_unbiased(measured, statistics));
}

TEST(Warmup, UsesFewEvaluationsOfAnExpensiveDensityWithoutAGradient) {
  const support::BlockTarget expensive(6, {.has_gradient = false, .density_cost = 3e7},
                                       [](const simd::Lanes* x, simd::Lanes* log_density, auto*) {
                                         *log_density = -0.5 * x[0] * x[0];
                                         for (std::size_t i = 1; i < 6; ++i)
                                           *log_density += -50 * (x[i] - x[i - 1]) * (x[i] - x[i - 1]);
                                       });
  const SamplerReport report = run_warmup(expensive, {.seed = 1, .target_ess = 1000}).get_report();
  EXPECT_LT(report.warmup_evaluation_count, 15000);
  EXPECT_EQ(report.kind, SamplerKind::independence);
  EXPECT_EQ(report.thin, 1);
}

std::vector<std::string_view> list_phases(const WarmupRequest& request) {
  const support::BlockTarget target = support::make_normal_target(3);
  Communicator communicator;
  std::vector<std::string_view> phases;
  for (Warmup warmup(target, request, communicator); !warmup.is_done(); warmup.advance()) {
    if (phases.empty() || phases.back() != warmup.get_phase_name()) phases.push_back(warmup.get_phase_name());
  }
  return phases;
}

TEST(Phases, RunInTheRegularOrder) {
  EXPECT_THAT(list_phases({.chain_count = 100}),
              testing::ElementsAre("mode search", "metric adaptation", "step-size adaptation", "proposal selection",
                                   "chain decorrelation"));
  EXPECT_THAT(list_phases({.options = {.kind = SamplerKind::tempering}}),
              testing::ElementsAre("mode search", "metric adaptation", "step-size adaptation", "tempering adaptation"));
}

TEST(Phases, ReturnToEarlierOnesAndKeepTemperingWhenOutOfSteps) {
  using enum PhaseKind;
  EXPECT_EQ(select_next_phase(kStepSizeAdaptation, PhaseOutcome::kHigherDensityFound, false), kModeSearch);
  EXPECT_EQ(select_next_phase(kStepSizeAdaptation, PhaseOutcome::kMetricOutdated, false), kMetricAdaptation);
  EXPECT_EQ(select_next_phase(kFinished, PhaseOutcome::kFunnelSuspected, false), kNonCentring);
  EXPECT_EQ(select_next_phase(kNonCentring, PhaseOutcome::kCompleted, false), kModeSearch);
  EXPECT_EQ(select_next_phase(kStepSizeAdaptation, PhaseOutcome::kOutOfSteps, true), kTemperingAdaptation);
  EXPECT_EQ(select_next_phase(kTemperingAdaptation, PhaseOutcome::kOutOfSteps, false), kDecorrelation);
}

TEST(Warmup, StartsFromPreviousDrawsThatAreTypical) {
  const support::BlockTarget target = support::make_normal_target(1);
  WarmupRequest request{.options = {.kind = SamplerKind::hmc}, .chain_count = 3, .previous_draws = {{0.5}, {-1}, {2}}};
  request.options.warmup = 0;
  request.initial_points = {{7}};
  const Sampler sampler = run_warmup(target, request);
  for (std::size_t chain = 0; chain < 3; ++chain)
    EXPECT_EQ(sampler.get_block(0).position[0][chain], request.previous_draws[chain][0]);
}

TEST(Warmup, ReplacesPreviousDrawsThatAreAtypicalOrOutsideTheSupport) {
  const auto target =
      support::make_point_target(1, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
        gradient[0] = -x[0];
        return x[0] < -100 ? -INFINITY : -x[0] * x[0] / 2;
      });
  for (const double previous : {-1000.0, 1000.0}) {
    const Sampler sampler = run_warmup(target, {.previous_draws = {{previous}}});
    EXPECT_GT(sampler.get_report().history.front().log_density, -3);
    EXPECT_THAT(sampler.get_report().issues, testing::IsEmpty());
  }
}

TEST(Issues, NameTheCoordinateThatDrifts) {
  const auto target =
      support::make_point_target(2, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
        gradient = {-x[0], 0};
        return -x[0] * x[0] / 2;
      });
  const SamplerReport report = run_warmup(target, {.seed = 1}).get_report();
  ASSERT_EQ(report.issues.size(), 1);
  EXPECT_EQ(report.issues[0].kind, WarmupIssueKind::kUnboundedDrift);
  EXPECT_EQ(report.issues[0].coordinate, 1);
  EXPECT_EQ(report.issues[0].parameter, "x[2]");
  EXPECT_GT(report.issues[0].measured_value, 1e6);
  EXPECT_EQ(report.thin, 1);
}

TEST(Issues, ReportAFixedWarmupThatIsTooShortToSettle) {
  const support::BlockTarget target = support::make_normal_target(3);
  for (const std::size_t step_count : {0, 10}) {
    const SamplerReport report = run_warmup(target, {.options = {.warmup = step_count}}).get_report();
    ASSERT_EQ(report.issues.size(), 1);
    EXPECT_EQ(report.issues[0].kind, WarmupIssueKind::kNotSettled);
    EXPECT_EQ(report.issues[0].coordinate.has_value(), step_count > 0);
    EXPECT_TRUE(report.has_issue(IssueSeverity::kRequiresConfirmation));
  }
  EXPECT_THAT(run_warmup(target, {.options = {.warmup = 200}}).get_report().issues, testing::IsEmpty());
}

TEST(Issues, InvalidateAFixedStepSizeThatAcceptsNothingButNotOneThatAcceptsSeldom) {
  for (const SamplerKind kind : {SamplerKind::metropolis, SamplerKind::hmc}) {
    const SamplerReport report =
        run_warmup(support::make_normal_target(6), {.options = {.kind = kind, .beta = 100}}).get_report();
    ASSERT_EQ(report.issues.size(), 1);
    EXPECT_EQ(report.issues[0].kind, WarmupIssueKind::kNoAcceptance);
    EXPECT_EQ(report.thin, 1);
  }
  // In two dimensions the acceptance rate is 2 / β².
  EXPECT_THAT(run_warmup(support::make_normal_target(2), {.options = {.beta = 100}}).get_report().issues,
              testing::IsEmpty());
}

}  // namespace
}  // namespace lockstep::mcmc
