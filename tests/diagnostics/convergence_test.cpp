// R-hat and ESS of draws whose behaviour is known. tests/python compares them with ArviZ.
#include "diagnostics/exact.hpp"

#include <gmock/gmock.h>

#include "diagnostics/lags.hpp"
#include "diagnostics/ranks.hpp"
#include "diagnostics/synthetic_draws.hpp"

namespace lockstep::diagnostics {
namespace {

using testing::Contains;

TEST(NormalScores, EqualTheQuantileFunction) {
  for (const std::size_t size : {2, 7, 1000, 100001}) {
    const NormalScores scores(size);
    for (std::size_t end = 1; end < 2 * size; ++end) {
      const double rank = (static_cast<double>(end) + 1) / 2;
      ASSERT_NEAR(scores.get_tie_score(0, end),
                  compute_normal_quantile((rank - 0.375) / (static_cast<double>(size) + 0.25)), 1e-9);
    }
  }
}

TEST(Ranks, EqualThoseComputedByCounting) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    // Ties, both zeros, and values that differ only in their last bits.
    std::vector<double> x(2 + 2 * (random() % 100));
    for (double& value : x)
      value = (static_cast<int>(random() % 7) - 3) * (1 + 1e-15 * static_cast<double>(random() % 4));
    x[0] = -0.0;
    const NormalScores table(x.size());
    Ranks ranks;
    ranks.assign(x);
    const auto expect_scores_of = [&](const std::vector<double>& y) {
      for (std::size_t i = 0; i < y.size(); ++i) {
        const auto below = std::count_if(y.begin(), y.end(), [&](double other) { return other < y[i]; });
        ASSERT_EQ(ranks.get_score(i), table.get_tie_score(below, below + std::count(y.begin(), y.end(), y[i])));
      }
    };
    ranks.score_values(table);
    expect_scores_of(x);
    const double median = (ranks.get_sorted_values()[x.size() / 2 - 1] + ranks.get_sorted_values()[x.size() / 2]) / 2;
    for (double& value : x) value = std::abs(value - median);
    ranks.score_distances(table);
    expect_scores_of(x);
  }
}

TEST(Lags, TheFourierTransformEqualsTheDirectSums) {
  PaddedSeries series{3, 101, 101 + PaddedSeries::kPadding};
  series.values.resize(series.count * series.stride);
  for (std::size_t i = 0; i < 303; ++i) series[i / 101][i % 101] = std::sin(static_cast<double>(i * i));
  const std::vector<double> all = sum_all_lags(series);
  std::vector<double> direct(104);
  for (std::size_t lag = 0; lag < 101; lag += kLagsPerPass) sum_lags(series, lag, &direct[lag]);
  for (std::size_t lag = 0; lag < 101; ++lag) EXPECT_NEAR(all[lag], direct[lag], 1e-11);
}

TEST(Ess, FollowsTheAutoregressiveLaw) {
  for (const auto& [phi, relative_ess] : {std::pair(0.9, 0.0526), {-0.3, 1.857}, {0.0, 1.0}, {0.995, 0.0025}}) {
    SyntheticDraws draws(8, phi > 0.99 ? 100001 : 20001);
    const auto& x = draws.add_autoregressive(phi);
    const auto size = static_cast<double>(x.size());
    const ElementSummary summary = summarise_values(x, 8);
    EXPECT_NEAR(summary.ess_bulk / size / relative_ess, 1, 0.15);
    EXPECT_NEAR(compute_ess_of_mean(x, 8) / size / relative_ess, 1, 0.15);
    EXPECT_NEAR(summary.mcse_mean * std::sqrt(size * relative_ess), 1, 0.1);
  }
  SyntheticDraws antithetic(4, 1000);
  EXPECT_NEAR(summarise_values(antithetic.add_autoregressive(-0.95), 4).ess_bulk, 4000 * std::log10(4000), 1e-6);
}

TEST(Diagnostics, DoNotDependOnScaleOrOffset) {
  SyntheticDraws draws(4, 501);
  const std::vector<double> x = draws.add_autoregressive(0.5);
  const ElementSummary original = summarise_values(x, 4);
  for (const auto& [scale, offset] : {std::pair(1e-40, 0.0), {1e30, 0.0}, {1e200, 0.0}, {1.0, 1e9}}) {
    std::vector<double> y = x;
    for (double& value : y) value = value * scale + offset;
    const ElementSummary transformed = summarise_values(y, 4);
    EXPECT_NEAR(transformed.r_hat, original.r_hat, 1e-5);
    EXPECT_NEAR(transformed.ess_bulk / original.ess_bulk, 1, 1e-5);
    EXPECT_NEAR(transformed.ess_tail / original.ess_tail, 1, 1e-5);
    EXPECT_NEAR(transformed.mcse_mean / scale / original.mcse_mean, 1, 1e-5);
  }
}

TEST(Streaming, AgreesWithTheExactMethod) {
  SyntheticDraws draws(16, 40001);
  for (const double phi : {-0.3, 0.5, 0.98}) draws.add_autoregressive(phi);
  for (double& x : draws.add_autoregressive(0.7)) x = 1e9 + std::exp(2 * x);
  draws.add_element(std::poisson_distribution<>(3));
  draws.add_constant(2);
  const std::vector<Variable> variables{{.shape = {6}, .fixed_elements = std::vector<std::size_t>{5}}};
  const RunRecord record{.variables = variables};
  const Summary exact = summarise(draws, record, {.level = 0.9});
  const Summary streamed = summarise(draws, record, {.level = 0.9, .memory = 1 << 20});
  EXPECT_TRUE(streamed.converged);
  EXPECT_TRUE(streamed.variables.back().is_constant);
  for (std::size_t i = 0; i < 5; ++i) {
    const ElementSummary& a = exact.variables[i];
    const ElementSummary& b = streamed.variables[i];
    SCOPED_TRACE(a.name);
    EXPECT_NEAR(b.r_hat, a.r_hat, 1e-4);
    EXPECT_NEAR(b.ess_bulk / a.ess_bulk, 1, 0.05);
    EXPECT_NEAR(b.ess_tail / a.ess_tail, 1, 0.05);
    EXPECT_NEAR(b.mcse_mean / a.mcse_mean, 1, 0.05);
    EXPECT_NEAR(b.mean, a.mean, 0.05 * a.mcse_mean);
    EXPECT_NEAR(b.sd / a.sd, 1, 1e-4);
    EXPECT_NEAR(b.median, a.median, 0.25 * a.mcse_median);
    EXPECT_NEAR(b.q95, a.q95, 0.25 * a.intervals->central.high.error);
  }
  auto& x = draws.add_autoregressive(0);
  std::fill_n(x.begin(), 40001, 0.5);
  EXPECT_THAT(summarise(draws, record, {.memory = 1 << 20}).faults, Contains(Fault::kOutlierChain));
}

}  // namespace
}  // namespace lockstep::diagnostics
