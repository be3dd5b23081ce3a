// An independent L-BFGS maximisation in each lane, by reverse communication: the caller evaluates the trial points.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "optimise/line_search.hpp"
#include "simd/lanes.hpp"

namespace lockstep::optimise {

/// A point of an optimisation, with the estimate of each coordinate's standard deviation there.
struct Iterate {
  std::vector<double> position;
  std::vector<double> standard_deviations;
  double log_density = 0;
};

struct LbfgsOptions {
  LineSearchOptions line_search;
  /// Above this dimension the two-loop recursion costs as much as a typical gradient, so the history is shorter.
  std::size_t max_dimension_for_full_history = 100;
  std::size_t short_history_size = 6;
  /// The weight of the past in the estimate of the diagonal. About three recent steps count, so it follows a funnel.
  double diagonal_decay = 0.7;
  /// The step in each coordinate while no scale is known. Unconstrained parameters are usually of order 1.
  double initial_step = 0.25;
  /// One small gain can be an accident of a poor direction, so convergence needs this many in a row.
  int required_small_gain_count = 2;
  /// A failed line search restarts along the scaled gradient. The last restart also discards the scales.
  int max_restart_count = 2;
  /// A line search that fails has converged if it expected to gain less than this many rounding errors.
  double negligible_gain_in_rounding_errors = 1e4;
};

/// The scalar state of one lane.
struct LbfgsState {
  enum class Status : std::uint8_t { kRunning, kConverged, kStalled };

  Status status = Status::kStalled;
  std::size_t iteration_count = 0;
  std::size_t evaluation_count = 0;
  /// At the best point so far. It is −inf if the initial point has no finite density.
  double log_density = 0;
  LineSearch line_search;
  std::size_t pair_count = 0;
  int small_gain_count = 0;
  int restart_count = 0;
};

/// The lanes share no information.
class BlockLbfgs {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
 public:
  /// A lane that is never started keeps its part of `position` as its trial point. A gain is small if both its
  /// expected and its actual size are below `tolerance`.
  BlockLbfgs(simd::LaneVector position, double tolerance, const LbfgsOptions& options);

  void start_lane(std::size_t lane, std::span<const double> point);
  void stop_lane(std::size_t lane) { active_lanes_ &= ~(simd::Mask{1} << lane); }
  simd::Mask get_active_lanes() const { return active_lanes_; }

  const simd::LaneVector& get_trial_points() const { return trial_; }
  /// Takes the values at the trial points, and computes the next trial points.
  void update(const simd::Lanes& log_density, const simd::LaneVector& gradient);

  const LbfgsState& get_state(std::size_t lane) const { return states_[lane]; }
  Iterate get_iterate(std::size_t lane) const;
  double get_standard_deviation(std::size_t coordinate, std::size_t lane) const;

 private:
  /// A step s, and the decrease y of the gradient over it. All is 0 in a lane that has no such pair.
  struct CurvaturePair {
    simd::LaneVector s;
    simd::LaneVector y;
    simd::Lanes inverse_sy{};
  };
  /// The lanes that take each action after an evaluation.
  struct LaneActions {
    simd::Mask initialise = 0;
    simd::Mask store_candidate = 0;
    simd::Mask accept_candidate = 0;
    simd::Mask restart = 0;
  };

  void select_actions(std::size_t lane, double log_density, double slope, LaneActions& actions);
  bool is_step_below_rounding(std::size_t lane) const;
  void accept_candidates(simd::Mask lanes);
  void update_curvature(simd::Mask lanes);
  void clear_history(simd::Mask lanes);
  void choose_directions(simd::Mask lanes);
  void multiply_by_inverse_hessian(simd::Mask lanes, simd::LaneVector& vector);
  void finish_lane(std::size_t lane, LbfgsState::Status status);

  double tolerance_;
  LbfgsOptions options_;
  simd::Mask active_lanes_ = 0;
  std::array<LbfgsState, simd::kLanes> states_{};

  simd::LaneVector trial_;
  simd::LaneVector position_;
  simd::LaneVector gradient_;
  simd::LaneVector direction_;
  /// The best point of the line search, and its gradient.
  simd::LaneVector candidate_;
  simd::LaneVector candidate_gradient_;

  /// Newest first.
  std::vector<CurvaturePair> history_;
  CurvaturePair scratch_;
  /// The diagonal of the initial inverse Hessian, and the decaying sums of s² / (s · y) and y² / (s · y) that give it.
  simd::LaneVector variances_;
  simd::LaneVector s_square_sums_;
  simd::LaneVector y_square_sums_;
};

}  // namespace lockstep::optimise
