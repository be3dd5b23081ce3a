// Sampling a bare target, as the analyses do.
#include "driver/sample_target.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/cancellation.hpp"
#include "lockstep/stan.hpp"
#include "model/model_core.hpp"

namespace lockstep::driver {
namespace {

const target::Target& get_lognormal_target() {
  static const Model model =
      StanProgram::from_source("parameters { real<lower=0> x; } model { x ~ lognormal(3, 2); }").model();
  return model.get_core().get_target();
}

TEST(SampleTarget, StoresTheUnconstrainedCoordinatesAndTheLogDensity) {
  const Result result = sample_target(get_lognormal_target(), {.seed = 1});
  EXPECT_TRUE(result.summary.converged);
  EXPECT_GE(result.summary.min_ess, 8000);
  ASSERT_EQ(result.run.elements().size(), 2);
  const ElementSummary& log_x = result.summary.variables.at(0);
  EXPECT_NEAR(log_x.mean, 3, 5 * log_x.mcse_mean);
  const double z = (result.run.view().front() - 3) / 2;
  EXPECT_NEAR(result.run.values("lp").front(), -0.5 * z * z - std::log(2 * std::sqrt(2 * M_PI)), 1e-9);
}

TEST(SampleTarget, StopsAtTheDrawLimitAndThenNeedsOnlyTheDefaultEss) {
  const Result result = sample_target(get_lognormal_target(), {.seed = 1, .ess = 1e5, .max_draw_count = 1500});
  EXPECT_EQ(result.run.draws(), 1500);
  EXPECT_TRUE(result.summary.converged);
}

TEST(SampleTarget, IsCancelledByTheCallersPoller) {
  const target::Target& target = get_lognormal_target();
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  EXPECT_THROW(sample_target(target, {}), core::Cancelled);
}

}  // namespace
}  // namespace lockstep::driver
