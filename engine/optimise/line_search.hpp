// The search along one direction for a step that satisfies the Wolfe conditions.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace lockstep::optimise {

struct LineSearchOptions {
  /// The Wolfe constants c1 and c2, with the values that are usual for quasi-Newton methods.
  double sufficient_increase = 1e-4;
  double curvature_fraction = 0.9;
  /// The factor by which a step grows while the curvature condition fails.
  double expansion_factor = 4;
  /// Bounds on the factor by which backtracking shrinks a step, so that a poor interpolant still makes progress.
  double min_backtracking_factor = 0.1;
  double max_backtracking_factor = 0.5;
  /// After this many trials, a step below the lower bound shrinks by `fast_backtracking_factor`, because its scale is
  /// then wrong by orders of magnitude.
  int slow_backtracking_trial_count = 2;
  double fast_backtracking_factor = 0.02;
  /// With fast backtracking, this many trials span 40 orders of magnitude.
  int max_trial_count = 25;
};

struct LineSearch {
  /// The relative rounding error of a log density, which is a few units in the last place.
  static constexpr double kRelativeRoundingError = 1e-15;

  /// The log density and its directional derivative at step 0.
  double initial_value = 0;
  double initial_slope = 0;
  /// The step to try next.
  double step = 1;
  int trial_count = 0;
  bool has_backtracked = false;
  /// The log density at the best step with a sufficient increase.
  double candidate_value = -std::numeric_limits<double>::infinity();

  bool has_candidate() const { return std::isfinite(candidate_value); }

  bool is_improvement(double value, const LineSearchOptions& options) const {
    if (has_candidate()) return value >= candidate_value;
    return value >= initial_value + options.sufficient_increase * step * initial_slope;
  }

  bool should_expand(double slope, const LineSearchOptions& options) const {
    return slope > options.curvature_fraction * initial_slope && !has_backtracked &&
           trial_count < options.max_trial_count;
  }

  double get_rounding_error() const { return kRelativeRoundingError * std::abs(initial_value); }

  bool is_exhausted(const LineSearchOptions& options) const {
    return trial_count >= options.max_trial_count || !(step * initial_slope > get_rounding_error());
  }

  /// Moves `step` to the maximum of the parabola through the value and slope at 0 and `value` at the current step.
  void backtrack(double value, const LineSearchOptions& options) {
    has_backtracked = true;
    const double factor = 0.5 * step * initial_slope / (step * initial_slope - (value - initial_value));
    if (factor > options.min_backtracking_factor) {
      step *= std::min(factor, options.max_backtracking_factor);
    } else {
      step *= trial_count > options.slow_backtracking_trial_count ? options.fast_backtracking_factor
                                                                  : options.min_backtracking_factor;
    }
  }
};

}  // namespace lockstep::optimise
