// The text of warm-up's issues.
#include <fmt/core.h>

#include "lockstep/sampler.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

std::string format_divergences(const WarmupIssue& issue, std::string_view finding) {
  return fmt::format(
      "Trajectories {1} {2:.2g}, most where {0} is extreme: the posterior has a funnel or a discontinuity. If {0} is "
      "the scale of other parameters, write them as {0} times standard normals (non-centred).",
      issue.parameter, finding, issue.measured_value);
}

std::string format_unsettled_warmup(const WarmupIssue& issue) {
  if (!issue.coordinate) {
    return fmt::format("Warm-up ended before it had settled: it was too short to test. Increase or omit {}.",
                       spell_option("warmup"));
  }
  return fmt::format(
      "Warm-up ended before it had settled: {0} mixes slowest, with an autocorrelation time of {1:.3g} steps. A longer "
      "warm-up, a tighter prior on {0} or another parameterisation may help.",
      issue.parameter, issue.measured_value);
}

}  // namespace

std::string format_issue(const WarmupIssue& issue) {
  switch (issue.kind) {
    case WarmupIssueKind::kUnboundedDrift:
      return fmt::format(
          "{0} drifts without limit, so the posterior is improper or the data do not identify it. Give {0} a proper "
          "prior.",
          issue.parameter);
    case WarmupIssueKind::kIncompleteModeSearch:
      return fmt::format(
          "The posterior has at least {:.0f} separate modes, which differ most in {}, and the search was still finding "
          "more. If they are relabellings of one another, declare an `ordered` parameter; otherwise narrow the priors.",
          issue.measured_value, issue.parameter);
    case WarmupIssueKind::kPersistentDivergences: return format_divergences(issue, "diverge even at step size");
    case WarmupIssueKind::kResolvedDivergences:
      return format_divergences(issue, "diverged until the step size was reduced to");
    case WarmupIssueKind::kNotSettled: return format_unsettled_warmup(issue);
    case WarmupIssueKind::kLightProposalTails:
      return fmt::format(
          "The independence proposal has lighter tails than the posterior (Pareto k = {:.2f}), so chains may remain in "
          "a tail for many steps.",
          issue.measured_value);
    case WarmupIssueKind::kNoAcceptance:
      return fmt::format(
          "The acceptance rate in warm-up was below 1 in {:.0f}. Reduce {}, or omit it to have it tuned.",
          issue.measured_value, spell_option("beta"));
    case WarmupIssueKind::kRecordedFailure:
    case WarmupIssueKind::kRecordedWarning: break;
  }
  return issue.recorded_text;
}

}  // namespace lockstep
