// The statistical test that all samplers share: it compares the means of statistics with their known expectations.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "mcmc/warmup.hpp"
#include "target/target.hpp"

namespace lockstep::mcmc {

struct Statistic {
  std::string name;
  std::function<simd::Lanes(const simd::LaneVector& position)> evaluate;
  double expectation = 0;
};

Statistic make_mean_statistic(std::size_t coordinate, double expectation);
Statistic make_square_statistic(std::size_t coordinate, double expectation);
Statistic make_cdf_statistic(std::size_t coordinate, double threshold, double expectation);

struct Measurement {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
  /// For each statistic, its error in Monte Carlo standard errors.
  std::vector<double> z_scores;
  /// The z-score of their sum, which detects a bias that is too small to detect in any one statistic.
  double pooled_z_score = 0;
  /// The minimum over the statistics.
  double effective_draw_count = 0;
  /// Summed over the blocks.
  TransitionStatistics transitions;
  SamplerReport report;
};

/// Runs all of warm-up in one process.
Sampler run_warmup(const target::Target& target, const WarmupRequest& request);

/// Samples until each statistic has `request.ess` effective draws. Chains are independent, so the standard errors come
/// from the scatter of the chains' means and rest on no estimate of autocorrelation. Use 256 chains or more.
Measurement measure_statistics(const target::Target& target, const WarmupRequest& request,
                               const std::vector<Statistic>& statistics);

/// Its false-alarm probability for a correct sampler is 1e-6.
testing::AssertionResult is_unbiased(const Measurement& measurement, const std::vector<Statistic>& statistics);

}  // namespace lockstep::mcmc
