// Modes, intervals and limits against closed forms.
#include <gmock/gmock.h>

#include <array>

#include "diagnostics/synthetic_draws.hpp"
#include "lockstep/error.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {
namespace {

template <class Generate>
Intervals compute_intervals(Generate generate, double level, unsigned seed = 1) {
  SyntheticDraws draws(16, 1000, seed);
  draws.add_element(generate);
  return summarise(draws, {}, {.level = level}).variables[0].intervals.value();
}

void expect_within_error(const Estimate& estimate, double expected, double max_error) {
  EXPECT_NEAR(estimate.value, expected, 4 * estimate.error);
  EXPECT_LT(estimate.error, max_error);
}

TEST(Marginal, StartsAtABoundOfTheSupport) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Intervals exponential = compute_intervals(std::exponential_distribution<>(), 0.9, seed);
    EXPECT_EQ(exponential.mode.value, 0);
    EXPECT_EQ(exponential.smallest.at(0).low.value, 0);
    expect_within_error(exponential.smallest[0].high, 2.3026, 0.04);
    expect_within_error(exponential.upper_limit, 2.3026, 0.04);
    expect_within_error(exponential.lower_limit, 0.10536, 0.005);
  }
  const auto mirrored = [](auto& random) { return 7.5 - std::exponential_distribution<>()(random); };
  EXPECT_EQ(compute_intervals(mirrored, 0.9).mode.value, 7.5);
}

TEST(Marginal, TheSmallestSetHasAnIntervalForEachMode) {
  for (const double distance : {6.0, 1e6}) {
    const auto mixture = [=](auto& random) {
      return std::normal_distribution<>(random() % 2 ? distance : -distance)(random);
    };
    const auto intervals = compute_intervals(mixture, 0.6827).smallest;
    ASSERT_EQ(intervals.size(), 2);
    expect_within_error(intervals[0].low, -distance - 1, 0.06);
    expect_within_error(intervals[0].high, -distance + 1, 0.06);
    expect_within_error(intervals[1].low, distance - 1, 0.06);
    expect_within_error(intervals[1].high, distance + 1, 0.06);
  }
}

TEST(Marginal, NoiseDoesNotSplitTheSmallestSet) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(compute_intervals(std::uniform_real_distribution<>(), 0.68, seed).smallest.size(), 1);
  }
  EXPECT_EQ(compute_intervals(std::poisson_distribution<>(200), 0.68).smallest.size(), 1);
  expect_within_error(compute_intervals(std::cauchy_distribution<>(), 0.9).smallest.at(0).high, 6.314, 0.5);
}

TEST(Marginal, OfADiscreteQuantity) {
  const Intervals intervals = compute_intervals(std::poisson_distribution<>(2.5), 0.8);
  EXPECT_EQ(intervals.mode.value, 2);
  EXPECT_EQ(intervals.smallest.at(0).low.value, 1);
  EXPECT_EQ(intervals.smallest.at(0).high.value, 4);
}

// For Gamma(5, 1) the smallest 90% interval is [1.5087, 8.3554].
TEST(Marginal, ReportedErrorsMatchTheActualErrors) {
  constexpr int kSeedCount = 60;
  std::array<double, 5> mean_squares{};
  for (unsigned seed = 0; seed < kSeedCount; ++seed) {
    const Intervals actual = compute_intervals(std::gamma_distribution<>(5), 0.9, seed);
    const std::array<std::pair<Estimate, double>, 5> checks{{{actual.mode, 4},
                                                             {actual.smallest.at(0).low, 1.5087},
                                                             {actual.smallest[0].high, 8.3554},
                                                             {actual.central.low, 1.97015},
                                                             {actual.upper_limit, 7.99359}}};
    for (std::size_t i = 0; i < checks.size(); ++i) {
      mean_squares[i] += std::pow((checks[i].first.value - checks[i].second) / checks[i].first.error, 2) / kSeedCount;
    }
  }
  for (const double square : mean_squares) EXPECT_NEAR(std::sqrt(square), 1, 0.4);
}

TEST(Summary, FindsCorrelationsAndChecksTheLevel) {
  SyntheticDraws draws(4, 5000);
  const std::vector<double> x = draws.add_autoregressive(0);
  draws.add_element([](auto&) { return 1.0; });
  auto& y = draws.add_autoregressive(0);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = 1e6 + 0.8 * y[i] - 0.6 * x[i];
  const Summary summary = summarise(draws, {}, {.include_correlation = true});
  EXPECT_THAT(summary.correlated_names, testing::ElementsAre("x[1]", "x[3]"));
  EXPECT_NEAR(summary.correlation[1], -0.6, 0.02);
  EXPECT_THROW(summarise(draws, {}, {.level = 90}), UsageError);
}

}  // namespace
}  // namespace lockstep::diagnostics
