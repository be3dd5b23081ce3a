// The mode of a model in its unconstrained coordinates.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/sample.hpp"

namespace lockstep::analysis {

struct UnconstrainedMode {
  std::vector<double> position;
  /// Set if the density is unbounded or the search did not converge.
  std::optional<AnalysisIssue> issue;
};

/// Searches for the mode with the best point of `posterior` as an additional initial point.
UnconstrainedMode find_unconstrained_mode(const model::ModelCore& core, const Sample& posterior, std::uint64_t seed);

}  // namespace lockstep::analysis
