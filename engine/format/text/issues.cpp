// The warnings of a summary: a sentence for each typed issue, with its measured values and a remedy.
#include "format/text/issues.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>
#include <variant>

#include "diagnostics/verdict.hpp"
#include "format/text/numbers.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace format {
namespace {

namespace dg = diagnostics;

std::string format_names(const dg::FailedElements& elements) {
  return elements.worst_name + (elements.count > 1 ? fmt::format(" (the worst of {})", elements.count) : "");
}

// A finding is a clause without a remedy.

std::string describe_finding(const dg::NonFiniteIssue& issue) {
  return fmt::format("{} is NaN or infinite in {} of the draws", format_names(issue.elements), issue.draw_count);
}

std::string describe_finding(const dg::HighRHatIssue& issue) {
  return fmt::format("R-hat of {} is {} and should be under {}", format_names(issue.elements),
                     issue.r_hat < 1000 ? fmt::format("{:.3f}", issue.r_hat) : "over 1000", issue.max_r_hat);
}

std::string describe_finding(const dg::LowEssIssue& issue) {
  return fmt::format("{} ESS of {} is {:.0f} and should be at least {:.0f}", issue.is_tail_ess ? "tail" : "bulk",
                     format_names(issue.elements), std::floor(issue.ess), issue.min_ess);
}

std::string describe_finding(const dg::DriftIssue& issue) {
  return fmt::format("the {} of {} is {} in all draws, but {} in the second halves of the chains",
                     issue.is_sd ? "sd" : "mean", issue.element_name,
                     round_to_error(issue.value, issue.second_half.error), format_estimate(issue.second_half));
}

std::string describe_finding(const dg::DivergenceIssue& issue) {
  const double fraction = static_cast<double>(issue.divergence_count) / static_cast<double>(issue.step_count);
  return fmt::format("{} of {} steps diverged ({:.2g}%)", issue.divergence_count, issue.step_count, 100 * fraction);
}

template <class... Issues>
std::string describe_any_finding(const std::variant<Issues...>& issue) {
  return std::visit([](const auto& alternative) { return describe_finding(alternative); }, issue);
}

std::string describe_symptom(const dg::OutlierChain& outlier) {
  using Symptom = dg::OutlierChain::Symptom;
  switch (outlier.symptom) {
    case Symptom::kConstant: return "never moved";
    case Symptom::kLowVariance: return "has a much lower variance than the others";
    case Symptom::kLocation: return "has a different location from the others";
    case Symptom::kScale: return "has a different scale from the others";
    case Symptom::kRejectionRun:
      return fmt::format("was stuck for {:.0f} of its {:.0f} steps", outlier.measured, outlier.reference);
    case Symptom::kAcceptance: break;
  }
  return fmt::format("accepts {:.0f}% of its proposals and the others {:.0f}%", 100 * outlier.measured,
                     100 * outlier.reference);
}

std::string describe_failure(const dg::FailedWarmupIssue& issue) { return format_issue(issue.cause); }

std::string describe_failure(const dg::NoElementsIssue& /*issue*/) {
  return "The run has no parameter or derived quantity with any element, so there is nothing to diagnose.";
}

std::string describe_failure(const dg::ShortChainsIssue& issue) {
  return fmt::format("The chains are too short to diagnose: each has {} draws, and needs {}.", issue.draw_count,
                     issue.min_draw_count);
}

std::string describe_failure(const dg::NonFiniteIssue& issue) {
  return describe_finding(issue) + ". Check that the posterior is proper.";
}

std::string describe_failure(const dg::ConstantIssue& issue) {
  const std::size_t count = issue.elements.count;
  return fmt::format(
      "{}{} never moved: every draw is {:.6g}, within rounding. Check its prior and its scale, or try a smaller {} or "
      "other initial values.{}",
      issue.elements.worst_name, count > 1 ? fmt::format(" (the first of {})", count) : "", issue.value,
      spell_option("beta"),
      issue.are_constraints_known ? ""
                                  : " The file does not record which elements are constant by construction; if this "
                                    "one is, remove it from the posterior.");
}

std::string describe_failure(const dg::HighRHatIssue& issue) {
  return "The chains disagree: " + describe_finding(issue) +
         ". Run longer; if it stays high, look for several modes or a parameter that the data do not determine.";
}

std::string describe_failure(const dg::LowEssIssue& issue) {
  return "The " + describe_finding(issue) + ". Run longer.";
}

std::string describe_failure(const dg::OutlierChainIssue& issue) {
  return fmt::format(
      "Chain {} {}{}. It may be in another mode, or in a region too narrow for its steps: try {}, or reparameterise "
      "the model.",
      issue.outlier.chain + 1, describe_symptom(issue.outlier), issue.element_name ? " in " + *issue.element_name : "",
      spell_option("sampler", "tempering"));
}

std::string describe_failure(const dg::DivergenceIssue& issue) {
  return fmt::format(
      "{}, so the chains may be missing a narrow part of the posterior, such as the neck of a funnel. Write "
      "hierarchical effects in non-centred form, or raise {}.",
      describe_finding(issue), spell_option("target_acceptance"));
}

std::string describe_failure(const dg::UnsettledWarmupIssue& issue) {
  return fmt::format(
      "The draws do not show that the chains are stationary after a warm-up that had not settled: {}. Run longer, or "
      "repeat the run with a longer {}.",
      describe_any_finding(issue.cause), spell_option("warmup"));
}

/// Appends the warnings of `record` that are not failures.
void append_record_warnings(const RunRecord& record, std::vector<std::string>& warnings) {
  warnings.insert(warnings.end(), record.model_warnings.begin(), record.model_warnings.end());
  for (const WarmupIssue& issue : record.warmup_issues) {
    if (get_severity(issue.kind) != IssueSeverity::kInvalidatesRun) warnings.push_back(format_issue(issue));
  }
  if (record.nan_rejection_count == 0) return;
  warnings.push_back(fmt::format(
      "{} proposals were rejected because the density was NaN there. The draws are from the rest of the parameter "
      "space; if that is not intended, declare bounds or correct the expression.{}",
      record.nan_rejection_count, record.nan_cause ? " The first was at " + *record.nan_cause : ""));
}

}  // namespace

std::vector<std::string> describe_record(const RunRecord& record) {
  std::vector<std::string> warnings;
  for (const WarmupIssue& issue : record.warmup_issues) {
    if (get_severity(issue.kind) == IssueSeverity::kInvalidatesRun) warnings.push_back(format_issue(issue));
  }
  append_record_warnings(record, warnings);
  return warnings;
}

}  // namespace format

Summary summarise(const Draws& draws, const RunRecord& record, const SummaryOptions& options) {
  diagnostics::Assessment assessment = diagnostics::assess_draws(draws, record, options);
  std::vector<std::string>& warnings = assessment.summary.warnings;
  for (const diagnostics::Failure& failure : assessment.failures) {
    warnings.push_back(std::visit([](const auto& issue) { return format::describe_failure(issue); }, failure));
  }
  if (const auto& issue = assessment.tolerated_divergences) {
    warnings.push_back(
        fmt::format("{}, within the {}% allowed.", format::describe_finding(*issue), 100 * issue->max_fraction));
  }
  for (const diagnostics::DerivedIssue& issue : assessment.derived_issues) {
    warnings.push_back("Among derived quantities, " + format::describe_any_finding(issue) + ".");
  }
  format::append_record_warnings(record, warnings);
  return std::move(assessment.summary);
}

}  // namespace lockstep
