// Simulated annealing of a population, with one member in each lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "target/target.hpp"

namespace lockstep::optimise {

struct AnnealingOptions {
  /// Over the whole run the temperature falls by at least this factor, on a geometric schedule.
  double total_cooling_factor = 1e-4;
  /// The number of sweeps between two measurements of the population's spread, each of which sorts it.
  std::size_t adaptation_interval = 8;
  /// The spread is the distance from the best log density to this quantile, counted from the best. Members that are
  /// trapped far below do not affect it.
  double spread_quantile = 0.375;
  /// Added to the adapted temperature, so that it stays positive when the population has collapsed.
  double min_adapted_temperature = 1e-3;
  /// The mean and standard deviation of the log of a step's scale. The steps then span two orders of magnitude.
  double log_scale_mean = -1;
  double log_scale_standard_deviation = 1.5;
};

/// Anneals `population` over `sweep_count` Metropolis steps of each member, and returns the best point that each member
/// visited. The size of `population` is a multiple of 16, and its log densities are finite.
std::vector<std::vector<double>> anneal(target::Evaluator& evaluator,
                                        const std::vector<std::vector<double>>& population, std::size_t sweep_count,
                                        std::uint64_t seed, const AnnealingOptions& options);

}  // namespace lockstep::optimise
