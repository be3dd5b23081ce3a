// The integrator's exact laws, the schedule, and what a frozen sampler does on NaN, fatal errors and cancellation.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <vector>

#include "core/cancellation.hpp"
#include "harness.hpp"
#include "lockstep/error.hpp"
#include "mcmc/kernels/schedule.hpp"
#include "support/function_target.hpp"

namespace lockstep::mcmc {
namespace {

/// One block of chains on the target exp(−x⁴ / 4 − y² / 2), with a dense metric.
class QuarticBlock : public testing::Test {
 protected:
  QuarticBlock() {
    block_.random.draw_normal(block_.position.data(), 2);
    workspace_.evaluate(block_, block_.position, &block_.log_density, gradient_.data());
  }

  /// Moves the block along a trajectory with `velocity`, which it updates. Returns the change in the energy.
  simd::Lanes move_block(simd::LaneVector& velocity, double step_size, std::size_t step_count) {
    const simd::Lanes initial_energy = compute_energy(velocity);
    simd::LaneVector final_gradient(2);
    simd::LaneVector acceleration(2);
    PhasePoint end{workspace_.proposal, velocity, final_gradient};
    integrate_leapfrog({block_, metric_, workspace_, false}, gradient_, simd::broadcast(step_size), step_count,
                       acceleration, end);
    block_.position = end.position;
    block_.log_density = end.log_density;
    gradient_ = final_gradient;
    return compute_energy(velocity) - initial_energy;
  }

  simd::Lanes compute_energy(const simd::LaneVector& velocity) const {
    simd::LaneVector momentum(2);
    metric_.inverse_factor.apply(velocity.data(), momentum.data());
    return 0.5 * simd::sum_of_squares(momentum.data(), 2) - block_.log_density;
  }

  /// Returns the sum over the lanes of the absolute energy error of one unit of time, and moves back.
  double measure_energy_error(std::size_t step_count) {
    simd::LaneVector velocity = {simd::broadcast(0.7), simd::broadcast(-0.4)};
    const simd::Lanes error = move_block(velocity, 1.0 / step_count, step_count);
    move_block(velocity, -1.0 / step_count, step_count);
    return simd::sum(simd::abs(error));
  }

  const support::BlockTarget target_ =
      support::make_point_target(2, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
        gradient = {-std::pow(x[0], 3), -x[1]};
        return -std::pow(x[0], 4) / 4 - x[1] * x[1] / 2;
      });
  const optimise::Metric metric_ = optimise::Metric::make_dense(2, std::vector<double>{0.7, 0.2, 0.2, 1});
  Workspace workspace_{Parameterisation(target_), nullptr};
  ScheduledBlock block_{Block{.active_lanes = simd::kAllLanes,
                              .position = simd::LaneVector(2),
                              .random = simd::Random(1, 0, simd::StreamPurpose::kTransitions)}};
  simd::LaneVector gradient_ = simd::LaneVector(2);
};

TEST_F(QuarticBlock, LeapfrogIsReversible) {
  const simd::LaneVector start = block_.position;
  simd::LaneVector velocity = {simd::broadcast(0.7), simd::broadcast(-0.4)};
  move_block(velocity, 0.2, 7);
  EXPECT_GT(simd::sum(simd::abs(block_.position[0] - start[0])), 1);
  for (simd::Lanes& element : velocity) element = -1 * element;
  move_block(velocity, 0.2, 7);
  EXPECT_LT(simd::sum(simd::abs(block_.position[0] - start[0]) + simd::abs(block_.position[1] - start[1])), 1e-12);
  EXPECT_LT(simd::sum(simd::abs(velocity[0] + 0.7)), 1e-12);
}

TEST_F(QuarticBlock, LeapfrogHasSecondOrderEnergyError) {
  const double coarse_error = measure_energy_error(50);
  EXPECT_NEAR(coarse_error / measure_energy_error(100), 4, 0.02);
}

TEST_F(QuarticBlock, ScheduleRecomputesACachedGradientOnlyAfterAnotherKernel) {
  // Each trajectory has one leapfrog step, so it costs one evaluation, or two without the cache.
  const HmcKernel hmc{.step_size = 0.1};
  block_.reset_state(hmc);
  Schedule schedule;
  const std::size_t walk_index = schedule.add_kernel(RandomWalkKernel{});
  const std::size_t hmc_index = schedule.add_kernel(hmc);
  for (const std::size_t index : {walk_index, hmc_index, hmc_index}) schedule.append_step({index});

  block_.latest_statistics = {};
  schedule.run_steps(2, metric_, block_, workspace_);
  EXPECT_EQ(block_.latest_statistics.evaluation_count, 1 + 2);
  schedule.run_steps(4, metric_, block_, workspace_);
  EXPECT_EQ(block_.latest_statistics.evaluation_count, 2 * (1 + 2 + 1));
  EXPECT_EQ(block_.latest_statistics.step_count, 6);
  workspace_.evaluate(block_, block_.position, nullptr, gradient_.data());
  EXPECT_TRUE(block_.kernel_states.get<HmcKernel>().gradient == gradient_);
  EXPECT_THAT(schedule.describe(metric_), testing::HasSubstr("covariance (1 of 3 steps), and HMC with a dense metric"));
}

/// A standard normal in one dimension, with a fatal error of the model above 2.
class FatalErrorTarget final : public target::Target {
 public:
  std::size_t get_dimension() const override { return 1; }
  target::Traits get_traits() const override { return {.has_gradient = false}; }
  std::unique_ptr<target::Evaluator> make_evaluator() const override { return std::make_unique<FatalErrorEvaluator>(); }

 private:
  struct FatalErrorEvaluator final : target::Evaluator {
    void evaluate(const simd::Lanes* x, simd::Lanes* log_density, simd::Lanes* /*gradient*/,
                  simd::Mask active) override {
      if (is_enabled && (simd::make_mask(std::greater<>(), x[0], 2.0) & active) != 0) throw Error("x is above 2");
      *log_density = simd::map([](double value) { return value > 2 ? -INFINITY : -value * value / 2; }, x[0]);
    }
    void set_fatal_errors_enabled(bool enabled) override { is_enabled = enabled; }
    bool is_enabled = false;
  };
};

TEST(Sampler, ThrowsAFatalErrorOfTheModelOnlyAfterWarmup) {
  const FatalErrorTarget target;
  Communicator communicator;
  Sampler sampler = run_warmup(target, {});
  Sampler restored = Sampler::restore(target, {}, communicator, sampler.save());
  EXPECT_THROW(sampler.advance(0, 1000, [](const Block&) {}), Error);
  EXPECT_THROW(restored.advance(0, 1000, [](const Block&) {}), Error);
}

TEST(Sampler, KeepsTheFirstProposalWithANanDensity) {
  const auto target =
      support::make_point_target(1, false, [](const std::vector<double>& x, std::vector<double>& /*gradient*/) {
        return x[0] < -1 ? NAN : -x[0] * x[0] / 2;
      });
  Sampler sampler = run_warmup(target, {.options = {.kind = SamplerKind::metropolis}});
  EXPECT_FALSE(sampler.find_nan_position());
  sampler.advance(1, 20, [](const Block&) {});
  const std::vector<double> position = sampler.find_nan_position().value_or(std::vector<double>{0});
  EXPECT_LT(position.at(0), -1);

  Communicator communicator;
  Sampler restored = Sampler::restore(target, {}, communicator, sampler.save());
  restored.advance(1, 20, [](const Block&) {});
  EXPECT_EQ(restored.find_nan_position(), position);
}

TEST(Sampler, IsCancelledInsideOneDraw) {
  const support::BlockTarget target = support::make_normal_target(2);
  Sampler sampler = run_warmup(target, {.options = {.thin = 1'000'000'000}});
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  EXPECT_THROW(sampler.advance(0, 1, [](const Block&) {}), core::Cancelled);
  EXPECT_LT(sampler.get_block(0).latest_statistics.evaluation_count, 1000);
}

}  // namespace
}  // namespace lockstep::mcmc
