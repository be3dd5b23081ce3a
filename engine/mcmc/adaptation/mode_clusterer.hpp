// Clusters the end points of optimisation paths into regions, and estimates their masses by Laplace's approximation.
#pragma once

#include <cstddef>
#include <vector>

#include "optimise/laplace.hpp"
#include "optimise/local.hpp"
#include "target/target.hpp"

namespace lockstep::mcmc {

/// Log masses and log densities are compared by differences. A name that ends in "per_dimension" is multiplied by d.
struct ModeClusteringOptions {
  /// Up to this dimension, or half of it without gradients, the approximations are dense.
  std::size_t max_dense_dimension = 48;
  /// These limit the approximations that one batch of paths may cause: at most `max_dense_dimension`, above it, and of
  /// paths that did not converge.
  std::size_t max_fit_count = 48;
  std::size_t max_high_dimension_fit_count = 8;
  std::size_t max_unconverged_fit_count = 3;

  /// The error of an approximate log mass. A few steps of a chain make up for a difference of this size.
  double log_mass_tolerance = 2;
  double log_mass_tolerance_per_dimension = 0.25;
  /// A region is dropped if it is this far, plus the tolerance, below the heaviest: a mass ratio of 2e-5.
  double negligible_log_mass_ratio = 11;
  /// A lower maximum may hold the mass if it is broader. It is fitted if a factor of 1,000 in each direction suffices.
  double max_log_density_gap = 15;
  double max_log_density_gap_per_dimension = 7;
  /// Chains enter the typical set from outside much faster than they leave a funnel, so the earliest iterate within
  /// this many tolerances of the heaviest one is chosen.
  double early_iterate_tolerance_count = 3;

  /// Two maxima are one mode if the log density between them stays within this of the lower one.
  double max_valley_depth = 2;
  /// The points between them are the fractions (k / 17) to this power, and so are denser near the new maximum.
  double valley_grid_exponent = 1.5;
  /// Between a narrow and a broad region at one point, the barrier grows as the squared log ratio of their volumes,
  /// over d. Above this value they stay separate.
  double max_squared_log_volume_ratio_per_dimension = 8;
};

struct Region {
  optimise::NormalApproximation approximation;
  /// If false, it is a point on the path to a maximum that is far from the mass.
  bool is_mode = false;
  /// The number of paths that ended in it.
  std::size_t path_count = 1;

  double get_log_mass() const { return approximation.get_log_mass(); }
};

class ModeClusterer {
 public:
  static constexpr ModeClusteringOptions kOptions{};

  /// `evaluator` belongs to `target`, and must outlive the object.
  ModeClusterer(const target::Target& target, target::Evaluator& evaluator);

  void add_paths(std::vector<optimise::OptimisationPath> paths);
  /// Returns the modes with non-negligible mass, heaviest first, or, if there is none, similar regions, broadest first.
  /// Requires that a path has been added.
  std::vector<Region> get_significant_regions() const;

 private:
  double get_tolerance() const;
  /// Returns a mode whose centre is within one standard deviation of `position`, or null.
  Region* find_mode_at(const std::vector<double>& position);
  bool may_hold_mass(const optimise::OptimisationPath& path) const;
  Region fit_region(const optimise::OptimisationPath& path);
  bool are_connected(const optimise::NormalApproximation& from, const optimise::NormalApproximation& to);
  void add_or_merge_region(Region added);

  target::Evaluator& evaluator_;
  bool has_gradient_;
  std::size_t dimension_;
  std::vector<Region> regions_;
};

}  // namespace lockstep::mcmc
