// The multi-start search for the posterior's modes, or else for regions in which to start the chains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "mcmc/communicator.hpp"
#include "mcmc/workspace.hpp"
#include "optimise/laplace.hpp"

namespace lockstep::mcmc {

struct ModeSearchResult {
  /// The regions with non-negligible mass. The first one supplies the initial metric.
  std::vector<optimise::NormalApproximation> regions;
  /// If false, the regions are points on the paths to a maximum that is far from the mass.
  bool are_regions_modes = false;
  /// Whether the search was still finding new modes when it ended.
  bool is_incomplete = false;
  /// The highest log density that any path reached.
  double max_log_density = -std::numeric_limits<double>::infinity();
  std::uint64_t evaluation_count = 0;

  bool is_multimodal() const { return are_regions_modes && regions.size() > 1; }
};

/// Maximises the target of `workspaces` from `initial_points` and from dispersed points. It is a collective call.
/// Throws Error if one of `initial_points`, or every dispersed point, has no finite density.
ModeSearchResult search_for_modes(std::span<const std::vector<double>> initial_points, std::uint64_t seed,
                                  WorkspacePool& workspaces, Communicator& communicator);

}  // namespace lockstep::mcmc
