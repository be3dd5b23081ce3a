// The options of an analysis as they apply to each of its runs.
#pragma once

#include <span>
#include <vector>

#include "lockstep/analysis.hpp"

namespace lockstep::analysis {

/// Validates `options`, mixes in the seed of `run`, and adds the split that `run` has stored.
AnalysisOptions resolve_options(AnalysisOptions options, const Run& run);

/// The resolved options of each candidate. A line of `options.split` at which the programs differ applies only to the
/// programs that are ambiguous without it. Throws InvalidOptionError if there is no such program.
std::vector<AnalysisOptions> resolve_options(const AnalysisOptions& options, std::span<const Candidate> candidates);

}  // namespace lockstep::analysis
