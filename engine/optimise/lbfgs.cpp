// L-BFGS (Nocedal 1980) with an adapted diagonal as its initial inverse Hessian, so that the coordinates may have any
// scales. Decisions are made lane by lane, and vector operations run on all lanes at once.
#include "optimise/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::optimise {
namespace {

using simd::Lanes;
using simd::LaneVector;
using simd::Mask;

constexpr std::size_t kMaxHistorySize = 12;

/// Pairs beyond twice the dimension add no information.
std::size_t choose_history_size(std::size_t dimension, const LbfgsOptions& options) {
  const std::size_t size =
      dimension > options.max_dimension_for_full_history ? options.short_history_size : 2 * dimension;
  return std::clamp<std::size_t>(size, 1, kMaxHistorySize);
}

Lanes dot(const LaneVector& a, const LaneVector& b) { return simd::dot(a.data(), b.data(), a.size()); }

void copy_lanes(Mask lanes, const LaneVector& from, LaneVector& to) {
  if (lanes != 0) simd::blend(lanes, from.data(), to.data(), to.size());
}

/// out = x + a y
void add_scaled(const LaneVector& x, const Lanes& a, const LaneVector& y, LaneVector& out) {
  simd::add_scaled(x.data(), a, y.data(), out.data(), out.size());
}

}  // namespace

BlockLbfgs::BlockLbfgs(LaneVector position, double tolerance, const LbfgsOptions& options)
    : tolerance_(tolerance),
      options_(options),
      trial_(std::move(position)),
      position_(trial_),
      gradient_(trial_.size()),
      direction_(gradient_),
      candidate_(gradient_),
      candidate_gradient_(gradient_),
      history_(choose_history_size(trial_.size(), options), {gradient_, gradient_}),
      scratch_{gradient_, gradient_},
      variances_(gradient_),
      s_square_sums_(gradient_),
      y_square_sums_(gradient_) {}

void BlockLbfgs::start_lane(std::size_t lane, std::span<const double> point) {
  clear_history(Mask{1} << lane);
  states_[lane] = {.status = LbfgsState::Status::kRunning, .log_density = -std::numeric_limits<double>::infinity()};
  active_lanes_ |= Mask{1} << lane;
  for (std::size_t i = 0; i < point.size(); ++i) {
    trial_[i][lane] = position_[i][lane] = point[i];
    direction_[i][lane] = s_square_sums_[i][lane] = y_square_sums_[i][lane] = 0;
    variances_[i][lane] = 1;
  }
}

double BlockLbfgs::get_standard_deviation(std::size_t coordinate, std::size_t lane) const {
  return std::sqrt(variances_[coordinate][lane]);
}

Iterate BlockLbfgs::get_iterate(std::size_t lane) const {
  Iterate point{simd::get_lane(position_, lane), std::vector<double>(position_.size()), states_[lane].log_density};
  for (std::size_t i = 0; i < position_.size(); ++i) point.standard_deviations[i] = get_standard_deviation(i, lane);
  return point;
}

void BlockLbfgs::update(const Lanes& log_density, const LaneVector& gradient) {
  const Lanes slopes = dot(gradient, direction_);
  LaneActions actions;
  simd::for_each_lane(active_lanes_,
                      [&](std::size_t lane) { select_actions(lane, log_density[lane], slopes[lane], actions); });
  copy_lanes(actions.initialise, gradient, gradient_);
  copy_lanes(actions.store_candidate, trial_, candidate_);
  copy_lanes(actions.store_candidate, gradient, candidate_gradient_);
  clear_history(actions.restart);
  if (actions.accept_candidate != 0) update_curvature(actions.accept_candidate);
  accept_candidates(actions.accept_candidate);
  choose_directions(actions.initialise | actions.restart);

  Lanes steps{};
  simd::for_each_lane(active_lanes_, [&](std::size_t lane) { steps[lane] = states_[lane].line_search.step; });
  add_scaled(position_, steps, direction_, scratch_.s);
  copy_lanes(active_lanes_, scratch_.s, trial_);
}

// The slope is not finite if any element of the gradient is not.
void BlockLbfgs::select_actions(std::size_t lane, double log_density, double slope, LaneActions& actions) {
  LbfgsState& state = states_[lane];
  LineSearch& line_search = state.line_search;
  const Mask lane_mask = Mask{1} << lane;
  const bool is_finite = std::isfinite(log_density) && std::isfinite(slope);
  if (state.evaluation_count++ == 0) {
    if (std::isfinite(log_density)) state.log_density = log_density;
    if (!is_finite) return finish_lane(lane, LbfgsState::Status::kStalled);
    actions.initialise |= lane_mask;
    return;
  }
  ++line_search.trial_count;
  if (is_finite && line_search.is_improvement(log_density, options_.line_search)) {
    line_search.candidate_value = log_density;
    actions.store_candidate |= lane_mask;
    if (line_search.should_expand(slope, options_.line_search)) {
      line_search.step *= options_.line_search.expansion_factor;
      return;
    }
  }
  if (line_search.has_candidate()) {
    actions.accept_candidate |= lane_mask;
    return;
  }
  line_search.backtrack(is_finite ? log_density : -std::numeric_limits<double>::infinity(), options_.line_search);
  if (!line_search.is_exhausted(options_.line_search) && !is_step_below_rounding(lane)) return;
  const double negligible_gain = options_.negligible_gain_in_rounding_errors * line_search.get_rounding_error();
  if (line_search.initial_slope < std::max(tolerance_, negligible_gain))
    return finish_lane(lane, LbfgsState::Status::kConverged);
  if (++state.restart_count > options_.max_restart_count) return finish_lane(lane, LbfgsState::Status::kStalled);
  actions.restart |= lane_mask;
}

bool BlockLbfgs::is_step_below_rounding(std::size_t lane) const {
  for (std::size_t i = 0; i < position_.size(); ++i) {
    if (position_[i][lane] + states_[lane].line_search.step * direction_[i][lane] != position_[i][lane]) return false;
  }
  return true;
}

void BlockLbfgs::accept_candidates(Mask lanes) {
  copy_lanes(lanes, candidate_, position_);
  copy_lanes(lanes, candidate_gradient_, gradient_);
  Lanes gains{};
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    LbfgsState& state = states_[lane];
    gains[lane] = state.line_search.candidate_value - state.log_density;
    state.log_density = state.line_search.candidate_value;
    ++state.iteration_count;
    if (gains[lane] > tolerance_) state.restart_count = 0;
  });
  choose_directions(lanes);
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    LbfgsState& state = states_[lane];
    state.small_gain_count =
        gains[lane] < tolerance_ && state.line_search.initial_slope < tolerance_ ? state.small_gain_count + 1 : 0;
    if (state.small_gain_count >= options_.required_small_gain_count) finish_lane(lane, LbfgsState::Status::kConverged);
  });
}

void BlockLbfgs::update_curvature(Mask lanes) {
  add_scaled(candidate_, simd::broadcast(-1), position_, scratch_.s);
  add_scaled(gradient_, simd::broadcast(-1), candidate_gradient_, scratch_.y);
  const Lanes weight = scratch_.inverse_sy = simd::broadcast(1) / dot(scratch_.s, scratch_.y);
  const Mask concave_lanes = lanes & simd::get_finite_mask(weight) & simd::make_mask(std::greater<>(), weight, 0.0);
  clear_history(lanes & ~concave_lanes);

  // The variance |s| / |y|, over the recent steps, is exact for independent normals and the best diagonal otherwise.
  std::size_t max_pair_count = 0;
  simd::for_each_lane(concave_lanes, [&](std::size_t lane) {
    states_[lane].pair_count = std::min(states_[lane].pair_count + 1, history_.size());
    max_pair_count = std::max(max_pair_count, states_[lane].pair_count);
  });
  for (std::size_t i = 0; i < position_.size(); ++i) {
    const Lanes s_square_sum = options_.diagonal_decay * s_square_sums_[i] + scratch_.s[i] * weight * scratch_.s[i];
    const Lanes y_square_sum = options_.diagonal_decay * y_square_sums_[i] + scratch_.y[i] * weight * scratch_.y[i];
    const auto choose_if_valid = [](double estimate, double previous) {
      return estimate > 0 && estimate <= std::numeric_limits<double>::max() ? estimate : previous;
    };
    const Lanes variance = simd::map(choose_if_valid, simd::sqrt(s_square_sum / y_square_sum), variances_[i]);
    simd::blend(concave_lanes, &s_square_sum, &s_square_sums_[i], 1);
    simd::blend(concave_lanes, &y_square_sum, &y_square_sums_[i], 1);
    simd::blend(concave_lanes, &variance, &variances_[i], 1);
  }
  for (std::size_t k = max_pair_count; k-- > 0;) {
    const CurvaturePair& newer = k == 0 ? scratch_ : history_[k - 1];
    copy_lanes(concave_lanes, newer.s, history_[k].s);
    copy_lanes(concave_lanes, newer.y, history_[k].y);
    simd::blend(concave_lanes, &newer.inverse_sy, &history_[k].inverse_sy, 1);
  }
}

void BlockLbfgs::clear_history(Mask lanes) {
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    for (CurvaturePair& pair : std::span(history_).first(std::exchange(states_[lane].pair_count, 0))) {
      pair.inverse_sy[lane] = 0;
      for (std::size_t i = 0; i < position_.size(); ++i) pair.s[i][lane] = pair.y[i][lane] = 0;
    }
  });
}

void BlockLbfgs::choose_directions(Mask lanes) {
  if (lanes == 0) return;
  LaneVector& direction = scratch_.s = gradient_;
  multiply_by_inverse_hessian(lanes, direction);
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    const LbfgsState& state = states_[lane];
    if (state.pair_count > 0 || (state.iteration_count > 0 && state.restart_count < options_.max_restart_count)) return;
    // No scale is known, so the step moves every coordinate, which measures all scales at once.
    for (std::size_t i = 0; i < direction.size(); ++i)
      direction[i][lane] = gradient_[i][lane] == 0 ? 0 : std::copysign(options_.initial_step, gradient_[i][lane]);
  });
  copy_lanes(lanes, direction, direction_);

  const Lanes slopes = dot(gradient_, direction_);
  Mask non_ascent_lanes = 0;
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    LbfgsState& state = states_[lane];
    state.line_search = {.initial_value = state.log_density, .initial_slope = slopes[lane]};
    if (slopes[lane] > 0 && std::isfinite(slopes[lane])) return;
    if (state.pair_count == 0)
      return finish_lane(lane, slopes[lane] == 0 ? LbfgsState::Status::kConverged : LbfgsState::Status::kStalled);
    non_ascent_lanes |= Mask{1} << lane;
  });
  clear_history(non_ascent_lanes);
  choose_directions(non_ascent_lanes);
}

// The two-loop recursion.
void BlockLbfgs::multiply_by_inverse_hessian(Mask lanes, LaneVector& vector) {
  std::size_t pair_count = 0;
  simd::for_each_lane(lanes, [&](std::size_t lane) { pair_count = std::max(pair_count, states_[lane].pair_count); });
  std::array<Lanes, kMaxHistorySize> coefficients;
  for (std::size_t k = 0; k < pair_count; ++k) {
    coefficients[k] = dot(history_[k].s, vector) * history_[k].inverse_sy;
    add_scaled(vector, -1 * coefficients[k], history_[k].y, vector);
  }
  LaneVector& scaled_y = scratch_.y = history_[0].y;
  simd::multiply_elements(variances_.data(), scaled_y.data(), scaled_y.size());
  const auto compute_scale = [](double inverse_sy, double square) {
    return inverse_sy > 0 ? 1 / (inverse_sy * square) : 1;
  };
  simd::multiply_elements(variances_.data(), vector.data(), vector.size());
  simd::scale(simd::map(compute_scale, history_[0].inverse_sy, dot(scaled_y, history_[0].y)), vector.data(),
              vector.data(), vector.size());
  for (std::size_t k = pair_count; k-- > 0;)
    add_scaled(vector, coefficients[k] - dot(history_[k].y, vector) * history_[k].inverse_sy, history_[k].s, vector);
}

void BlockLbfgs::finish_lane(std::size_t lane, LbfgsState::Status status) {
  states_[lane].status = status;
  stop_lane(lane);
}

}  // namespace lockstep::optimise
