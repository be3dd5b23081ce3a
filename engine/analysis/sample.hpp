// Draws in unconstrained coordinates: those of a run, or new ones from any density.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/points.hpp"
#include "lockstep/analysis.hpp"

namespace lockstep::analysis {

struct Sample {
  Points points;
  std::size_t chain_count = 0;
  std::vector<double> log_densities;
  /// For a sample from `draw_sample`, why it has not converged.
  std::optional<std::string> convergence_failure;

  /// The point of highest density.
  std::span<const double> get_best_point() const;
};

/// At most `max_count` evenly spaced draws of `run`, with their stored densities. Throws Error if the run has no draws,
/// or other parameters than `model`.
Sample read_sample(const Model& model, const Run& run, std::size_t max_count);

/// A kRunNotConverged issue, unless `run` has converged.
std::optional<AnalysisIssue> check_convergence(const Run& run);

/// Samples `target` in memory with the default sampler.
Sample draw_sample(const target::Target& target, const Points& initial_points, std::uint64_t seed);

}  // namespace lockstep::analysis
