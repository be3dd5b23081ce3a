// The two integrals whose ratio is the evidence.
#pragma once

#include <vector>

#include "analysis/prior.hpp"

namespace lockstep::analysis {

struct EvidenceIntegrals {
  PriorIntegral prior;
  /// The log of the integral of prior × likelihood over that of the prior. Under an improper prior, only its difference
  /// from that of a model with the same improper factors has a meaning.
  Estimate log_ratio;
  std::vector<AnalysisIssue> issues;
};

/// `options` must be resolved for `run`, and `observations` must be those of its split.
EvidenceIntegrals compute_integrals(const Model& model, const Run& run, const model::Observations& observations,
                                    const AnalysisOptions& options);

}  // namespace lockstep::analysis
