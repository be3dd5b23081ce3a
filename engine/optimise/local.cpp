// Drives L-BFGS with an evaluator.
#include "optimise/local.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/cancellation.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::optimise {
namespace {

using simd::kLanes;
using simd::Lanes;

/// The central difference over `interval`. At the boundary of the support it is one-sided, and 0 if it points outwards.
double compute_difference_quotient(double above, double centre, double below, double interval) {
  if (!std::isfinite(above)) return std::min(0.0, 2 * (centre - below) / interval);
  return std::isfinite(below) ? (above - below) / interval : std::max(0.0, 2 * (above - centre) / interval);
}

class LbfgsDriver : public BlockLbfgs {
 public:
  LbfgsDriver(target::Evaluator& evaluator, const simd::LaneVector& position, const LocalOptions& options)
      : BlockLbfgs(position, options.tolerance, options.lbfgs),
        evaluator_(evaluator),
        local_options_(options),
        trial_gradient_(position.size()) {}

  /// Evaluates the trial point of each active lane, and updates those lanes.
  void advance_lanes() {
    core::check_cancellation();
    Lanes log_density{};
    evaluator_.evaluate(get_trial_points().data(), &log_density,
                        local_options_.has_gradient ? trial_gradient_.data() : nullptr, get_active_lanes());
    if (!local_options_.has_gradient) compute_gradient_by_differences(log_density);
    update(log_density, trial_gradient_);
    simd::for_each_lane(get_active_lanes(), [&](std::size_t lane) {
      if (get_state(lane).iteration_count >= local_options_.max_iteration_count) stop_lane(lane);
    });
  }

 private:
  /// Computes it only in the lanes whose trial point may be accepted, and leaves 0 in the others.
  void compute_gradient_by_differences(const Lanes& log_density) {
    simd::Mask lanes = 0;
    simd::for_each_lane(get_active_lanes() & simd::get_finite_mask(log_density), [&](std::size_t lane) {
      if (log_density[lane] >= get_state(lane).log_density) lanes |= simd::Mask{1} << lane;
    });
    displaced_points_ = get_trial_points();
    std::ranges::fill(trial_gradient_, Lanes{});
    for (std::size_t i = 0; i < displaced_points_.size() && lanes != 0; ++i) {
      core::check_cancellation();
      const Lanes x = displaced_points_[i];
      Lanes step = simd::broadcast(1);
      simd::for_each_lane(lanes, [&](std::size_t lane) {
        step[lane] = choose_difference_step(x[lane], get_standard_deviation(i, lane), log_density[lane]);
      });
      Lanes above{};
      Lanes below{};
      displaced_points_[i] = x + step;
      evaluator_.evaluate(displaced_points_.data(), &above, nullptr, lanes);
      displaced_points_[i] = x - step;
      evaluator_.evaluate(displaced_points_.data(), &below, nullptr, lanes);
      displaced_points_[i] = x;
      trial_gradient_[i] = simd::map(compute_difference_quotient, above, log_density, below, (x + step) - (x - step));
    }
  }

  /// The step must exceed the rounding errors of both the log density and the coordinate `x`.
  double choose_difference_step(double x, double standard_deviation, double log_density) const {
    const double relative_step = local_options_.difference_step;
    const double resolved_step = standard_deviation * relative_step * std::cbrt(1 + std::abs(log_density));
    return std::max(std::min(resolved_step, relative_step * (1 + std::abs(x))),
                    local_options_.min_relative_difference_step * std::abs(x));
  }

  target::Evaluator& evaluator_;
  const LocalOptions& local_options_;
  simd::LaneVector displaced_points_;
  simd::LaneVector trial_gradient_;
};

}  // namespace

void CountingEvaluator::evaluate(const Lanes* position, Lanes* log_density, Lanes* gradient, simd::Mask active) {
  ++call_count_;
  point_count_ += std::popcount(active);
  inner_.evaluate(position, log_density, gradient, active);
}

LocalResult maximise(target::Evaluator& evaluator, simd::LaneVector& position, simd::Mask active,
                     const LocalOptions& options) {
  CountingEvaluator counting_evaluator(evaluator);
  LbfgsDriver driver(counting_evaluator, position, options);
  simd::for_each_lane(active, [&](std::size_t lane) { driver.start_lane(lane, simd::get_lane(position, lane)); });
  while (driver.get_active_lanes() != 0) driver.advance_lanes();

  LocalResult result{.evaluation_count = counting_evaluator.get_call_count()};
  simd::for_each_lane(active, [&](std::size_t lane) {
    const LbfgsState& state = driver.get_state(lane);
    simd::set_lane(position, lane, driver.get_iterate(lane).position);
    result.log_density[lane] = state.log_density;
    if (state.status == LbfgsState::Status::kConverged) result.converged_lanes |= simd::Mask{1} << lane;
  });
  return result;
}

std::vector<OptimisationPath> maximise_from_starts(target::Evaluator& evaluator,
                                                   std::span<const std::vector<double>> starts,
                                                   const LocalOptions& options) {
  std::vector<OptimisationPath> paths(starts.size());
  if (starts.empty()) return paths;
  LbfgsDriver driver(evaluator, simd::broadcast(starts.front()), options);
  std::array<OptimisationPath*, kLanes> path_of_lane{};
  Lanes next_recorded_iteration{};
  double max_converged_log_density = -std::numeric_limits<double>::infinity();
  for (std::size_t next_start = 0; next_start < starts.size() || driver.get_active_lanes() != 0;) {
    for (std::size_t lane = 0; lane < kLanes && next_start < starts.size(); ++lane) {
      if (simd::has_lane(driver.get_active_lanes(), lane)) continue;
      path_of_lane[lane] = &paths[next_start];
      next_recorded_iteration[lane] = options.first_recorded_iteration;
      driver.start_lane(lane, starts[next_start++]);
    }
    const simd::Mask advanced_lanes = driver.get_active_lanes();
    driver.advance_lanes();
    simd::for_each_lane(advanced_lanes, [&](std::size_t lane) {
      const LbfgsState& state = driver.get_state(lane);
      OptimisationPath& path = *path_of_lane[lane];
      if (static_cast<double>(state.iteration_count) >= next_recorded_iteration[lane]) {
        path.iterates.push_back(driver.get_iterate(lane));
        next_recorded_iteration[lane] *= options.recording_growth_factor;
      }
      if (state.evaluation_count > options.min_evaluations_before_pruning &&
          state.log_density < max_converged_log_density - options.pruning_log_density_gap) {
        driver.stop_lane(lane);
      }
      if (simd::has_lane(driver.get_active_lanes(), lane)) return;
      path.final_iterate = driver.get_iterate(lane);
      path.has_converged = state.status == LbfgsState::Status::kConverged;
      if (path.has_converged)
        max_converged_log_density = std::max(max_converged_log_density, path.final_iterate.log_density);
    });
  }
  return paths;
}

}  // namespace lockstep::optimise
