// The verdict on a set of draws. Nothing else in the engine decides whether a run has converged.
#pragma once

#include <optional>
#include <vector>

#include "diagnostics/issue.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

struct Assessment {
  /// Complete except for `warnings`.
  Summary summary;
  /// One for each of `summary.faults`.
  std::vector<Failure> failures;
  /// Divergences that are too few to change the verdict.
  std::optional<DivergenceIssue> tolerated_divergences;
  /// Only of a converged run.
  std::vector<DerivedIssue> derived_issues;
};

/// The numerical part of `summarise`.
Assessment assess_draws(const Draws& draws, const RunRecord& record, const SummaryOptions& options);

}  // namespace lockstep::diagnostics
