// The global maximum of a target: simulated annealing across the lanes, then local optimisation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimise/annealing.hpp"
#include "target/target.hpp"

namespace lockstep::optimise {

/// The size of the search follows the counted work of one point, so that a cheap density gets a wider search.
struct SearchBudgetOptions {
  /// The search's own work for each point, and for each coordinate of it.
  double point_overhead = 1000;
  double coordinate_overhead = 30;
  /// A point is cheap below the first of these, and expensive from the second on.
  double max_cheap_point_work = 1e5;
  double min_expensive_point_work = 1e6;
  std::size_t cheap_population_size = 128;
  std::size_t moderate_population_size = 32;
  std::size_t expensive_population_size = 16;
  /// The work of annealing, which is about a tenth of a second.
  double annealing_work = 2e9;
  /// Fewer sweeps cannot follow the cooling schedule, and more no longer find better maxima.
  double min_sweep_count = 50;
  double max_sweeps_per_coordinate = 400;
  /// The local optimisations only rank the maxima, and refinement finishes the best. A path that is below a converged
  /// one is pruned after this many evaluations, or after the second number if a point is not cheap.
  std::size_t max_iteration_count = 500;
  double tolerance = 1e-7;
  std::size_t cheap_evaluations_before_pruning = 400;
  std::size_t evaluations_before_pruning = 60;
};

/// The scan of each coordinate for other maxima.
struct CoordinateScanOptions {
  /// The scan is skipped from this product of the dimension and a point's work on, where a round takes over 0.1 s.
  double max_work = 1e7;
  int max_round_count = 8;
  /// On each side, the offsets grow geometrically from 2 to about 1000 standard deviations.
  double first_offset = 2;
  double offset_growth_factor = 1.04;
  std::size_t blocks_per_side = 10;
  /// A smaller gain is the same maximum, found again within the tolerance of the local optimisation.
  double min_gain = 1e-6;
};

/// The repeated local optimisation in whitened coordinates.
struct RefinementOptions {
  int max_round_count = 12;
  /// Above this dimension the O(d³) eigendecomposition would dominate, so the whitening is diagonal.
  std::size_t max_dense_dimension = 200;
  /// Lane i > 0 starts at `perturbation_scale` times `perturbation_growth_factor`^i standard deviations from the best
  /// point, which spans 0.03 to 23.
  double perturbation_scale = 0.02;
  double perturbation_growth_factor = 1.6;
  /// Near the rounding error of a log density, because the position is only as precise as the square root of this.
  double tolerance = 1e-13;
  /// The search has converged when a round gains less than the first of these plus the second times the log density.
  double absolute_gain_tolerance = 1e-7;
  double relative_gain_tolerance = 1e-12;
};

/// The test for a log density that grows linearly, without a limit, in one coordinate.
struct UnboundednessOptions {
  /// Only the coordinates of largest magnitude are tested, and only above `min_magnitude`: a diverging optimisation
  /// ends far from 0.
  std::size_t max_coordinate_count = 16;
  double min_magnitude = 8;
  /// The distance between the three test points is the larger of a fixed and a relative one. They lie back towards 0,
  /// clear of the overflow that ended the optimisation.
  double min_spacing = 2;
  double relative_spacing = 8e-3;
  /// The growth is linear if the first difference exceeds `min_increase`, and the second agrees with it within
  /// `linearity_tolerance`. Towards a maximum on a bound, the differences decay exponentially.
  double min_increase = 1e-3;
  double linearity_tolerance = 0.03;
};

struct GlobalOptions {
  std::uint64_t seed = 0;
  /// If not empty, an unconstrained point that is one of the starts. Its NaN coordinates are drawn at random.
  std::vector<double> start;
  SearchBudgetOptions budget;
  AnnealingOptions annealing;
  CoordinateScanOptions scan;
  RefinementOptions refinement;
  UnboundednessOptions unboundedness;
};

struct Maximum {
  /// Unconstrained. A maximum on a bound is far from 0, where the density has stopped changing.
  std::vector<double> position;
  double log_density = 0;
  bool has_converged = false;
  /// A coordinate along which the density grows without limit, if there is one.
  std::optional<std::size_t> unbounded_coordinate;
  /// The number of points evaluated.
  std::uint64_t evaluation_count = 0;
};

/// Throws Error, with the target's explanation, if no start has a finite density.
Maximum find_maximum(const target::Target& target, const GlobalOptions& options = {});

}  // namespace lockstep::optimise
