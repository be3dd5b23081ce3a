// Small models, and a bit-for-bit comparison of runs.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "lockstep/sample.hpp"
#include "lockstep/stan.hpp"

namespace lockstep::driver {

/// It has a constraint, a transformed parameter and random generated quantities.
inline const StanProgram& get_small_program() {
  static const StanProgram program = StanProgram::from_source(R"(
    data { int N; vector[N] y; }
    transformed data { real shift = normal_rng(0, 0.01); }
    parameters { real mu; real<lower=0> sigma; }
    transformed parameters { real variance = square(sigma); }
    model { mu ~ normal(shift, 10); sigma ~ lognormal(0, 1); y ~ normal(mu, sigma); }
    generated quantities { real u = uniform_rng(0, 1); int k = poisson_rng(3); })");
  return program;
}

inline Data make_small_data() { return Data().set("N", 8).set("y", {1.2, 0.3, -0.4, 2.2, 1.0, 0.7, 1.9, -0.1}); }

inline ::testing::AssertionResult have_same_draws(const Run& actual, const Run& expected) {
  if (actual.draws() != expected.draws() || actual.view().size() != expected.view().size()) {
    return ::testing::AssertionFailure() << actual.draws() << " draws against " << expected.draws();
  }
  if (std::memcmp(actual.view().data(), expected.view().data(), actual.view().size_bytes()) != 0) {
    return ::testing::AssertionFailure() << "the draws differ";
  }
  for (const SampleStat stat : {SampleStat::kAcceptanceRate, SampleStat::kDiverging}) {
    if (actual.values(stat) != expected.values(stat))
      return ::testing::AssertionFailure() << "the sampler's statistics differ";
  }
  for (std::size_t chain = 0; chain < actual.chains(); ++chain) {
    const ChainStatistics& actual_activity = actual.get_chain_statistics().at(chain);
    const ChainStatistics& expected_activity = expected.get_chain_statistics().at(chain);
    if (actual_activity.step_count != expected_activity.step_count ||
        actual_activity.longest_rejection_run != expected_activity.longest_rejection_run ||
        actual_activity.acceptance_rate != expected_activity.acceptance_rate) {
      return ::testing::AssertionFailure() << "the activity of chain " << chain << " differs";
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace lockstep::driver
