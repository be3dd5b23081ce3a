// The text of the analyses' issues.
#include <fmt/core.h>

#include <algorithm>

#include "format/text/names.hpp"
#include "lockstep/analysis.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

std::string describe_analysis_issue(const AnalysisIssue& issue) {
  using Kind = AnalysisIssueKind;
  constexpr std::string_view kFittedScaleConsequence =
      "so it grows to cover any misfit and the p-value is the same for any data. Compare models by their evidence "
      "instead.";
  switch (issue.kind) {
    case Kind::kRunNotConverged:
      return fmt::format("The draws of {} have not converged. {}", issue.names.at(0), issue.cause);
    case Kind::kResamplingNotConverged:
      return "The posterior had to be sampled again, and those draws have not converged. " + issue.cause;
    case Kind::kPriorNotConverged:
      return "The prior had to be sampled to normalise it, and that failed; it may be improper. " + issue.cause;
    case Kind::kUnreliableBridge:
      return fmt::format(
          "The draws are too few, or too far from normal, for bridge sampling: the error of the evidence may be much "
          "larger than stated. Extend the run with {} and a larger {}.",
          spell_operation("resume"), spell_option("ess"));
    case Kind::kPriorDependsOnObservations:
      return "The evidence and the p-values assume a prior that is fixed before the observations. " + issue.cause;
    case Kind::kTransformedObservations:
      return "Some variates are computed from the data. The evidence is the density of the computed values, without "
             "the Jacobian of that computation.";
    case Kind::kUnboundedDensity:
      return fmt::format(
          "The density grows without limit along {}, so it has no mode. This is usual for a hierarchical scale: use "
          "the posterior's draws instead, or write the model in non-centred form.",
          issue.names.at(0));
    case Kind::kModeSearchNotConverged:
      return fmt::format("The search for the mode did not converge. Try {}, or rescale the parameters.",
                         spell_option("init"));
    case Kind::kModeNotUnique:
      return fmt::format(
          "The mode is not unique: the density is as high where {} is {:.6g}. Give it a prior, or remove a parameter "
          "that the data do not determine.",
          issue.names.at(0), issue.values.at(0));
    case Kind::kCannotSimulate: return "Data cannot be simulated from this model: " + issue.cause;
    case Kind::kNoObservations: return "The model has no observations: no distribution has data as its variate.";
    case Kind::kSaturatedModel:
      return fmt::format(
          "The model has {:.0f} parameters for {:.0f} observation{}, and can fit each of them whatever its value.",
          issue.values.at(0), issue.values.at(1), issue.values.at(1) == 1 ? "" : "s");
    case Kind::kSingleTrials:
      return "Each observation is a single trial, like a Bernoulli one. For such data the p-value is near 0.5 however "
             "bad the model is; group the trials into counts.";
    case Kind::kFittedNoise:
      return fmt::format("The noise is fitted too ({}), {}", issue.names.at(0), kFittedScaleConsequence);
    case Kind::kFittedSpread:
      return fmt::format("The fitted parameters set the spread of the data too, {}", kFittedScaleConsequence);
    case Kind::kNonFiniteSimulation: return "Some data simulated at the mode have no finite likelihood.";
    case Kind::kObservationsUnchecked:
      return fmt::format("It could not be checked that {} and {} describe the same observations.", issue.names.at(0),
                         issue.names.at(1));
    case Kind::kObservationsMayDiffer:
      return fmt::format(
          "{} and {} may describe different observations: one likelihood is a formula, and their data differ or the "
          "other models a function or a subset of the data. Write both likelihoods as distributions of the data.",
          issue.names.at(0), issue.names.at(1));
    case Kind::kSharedImproperPrior: break;
  }
  return fmt::format("The models share an improper prior of {}, which cancels in their Bayes factors.",
                     format::format_name_list(issue.names));
}

}  // namespace

std::string format_issue(const AnalysisIssue& issue) {
  return (issue.model_name ? *issue.model_name + ": " : "") + describe_analysis_issue(issue);
}

std::vector<std::string> format_issues(std::span<const AnalysisIssue> issues) {
  std::vector<std::string> sentences(issues.size());
  std::ranges::transform(issues, sentences.begin(), [](const AnalysisIssue& issue) { return format_issue(issue); });
  return sentences;
}

}  // namespace lockstep
