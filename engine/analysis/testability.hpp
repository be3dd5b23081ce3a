// Detects the models whose fit a p-value cannot test.
#pragma once

#include <optional>
#include <span>

#include "lockstep/analysis.hpp"
#include "model/model_core.hpp"

namespace lockstep::analysis {

/// `point` is any typical point in unconstrained coordinates.
std::optional<AnalysisIssue> find_untestable_cause(const Model& model, const model::Observations& observations,
                                                   std::span<const double> point);

}  // namespace lockstep::analysis
