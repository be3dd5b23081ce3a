// Points in a model's unconstrained coordinates from which a warm-up can start, and their log densities.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lockstep/run.hpp"
#include "model/model_core.hpp"
#include "target/target.hpp"

namespace lockstep::driver {

using Points = std::vector<std::vector<double>>;

/// Warm-up tunes on at most this many chains, so it has no use for more initial points.
inline constexpr std::size_t kMaxInitialPointCount = 64;

std::vector<double> evaluate_log_densities(const target::Target& target, const Points& points);

/// Whether two evaluations differ by no more than rounding. All values that are not finite count as one.
bool is_same_log_density(double expected, double actual);

/// Points whose coordinates are uniform on ±`radius`.
Points draw_uniform_points(std::size_t dimension, std::size_t point_count, double radius, std::uint64_t seed);

/// From one to `point_count` such points with a finite density. Throws Error if 100 attempts for each find none.
Points draw_initial_points(const target::Target& target, std::size_t point_count, double radius, std::uint64_t seed);

/// The last stored draws of the first kMaxInitialPointCount chains of a run.
struct LastDraws {
  /// A draw that has rounded onto a bound has no unconstrained coordinates, and is left out.
  Points points;
  /// The value of `lp` that the run stored with each point.
  std::vector<double> stored_log_densities;
};

/// Empty if `run` has no draws, or other parameters than `model`.
LastDraws read_last_draws(const Run& run, const model::ModelCore& model);

/// Whether the parameters' values determine the unconstrained coordinates. A unit vector, for one, loses its length.
bool has_invertible_constraints(const model::ModelCore& model);

/// Whether two lists of variables have the same names and shapes.
bool are_same_variables(std::span<const Variable> first, std::span<const Variable> second);

}  // namespace lockstep::driver
