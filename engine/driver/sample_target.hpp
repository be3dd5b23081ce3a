// Samples a density that has no model, such as a prior, as one step of an analysis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lockstep/sample.hpp"
#include "target/target.hpp"

namespace lockstep::driver {

struct TargetSamplingOptions {
  /// Unconstrained points for the search to start from, besides its own.
  std::vector<std::vector<double>> initial_points;
  std::uint64_t seed = 0;
  std::size_t chain_count = 32;
  /// The run stops at this ESS, or at `max_draw_count` draws of each chain.
  double ess = 8000;
  std::size_t max_draw_count = 4096;
};

/// Runs the default sampler in memory, on as many threads as the caller's arena has. The run's elements are the
/// unconstrained coordinates, and then `lp`. Its verdict needs only the default ESS of SummaryOptions.
/// Throws core::Cancelled if the caller's active poller is cancelled.
Result sample_target(const target::Target& target, const TargetSamplingOptions& options);

}  // namespace lockstep::driver
