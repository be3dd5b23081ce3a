// The transitions between the phases of warm-up.
#include "mcmc/warmup/phase.hpp"

#include "mcmc/warmup/context.hpp"

namespace lockstep::mcmc {

PhaseKind select_next_phase(PhaseKind phase, PhaseOutcome outcome, bool needs_tempering) {
  using enum PhaseKind;
  // These outcomes interrupt the regular order, in any phase.
  switch (outcome) {
    case PhaseOutcome::kRunning: return phase;
    case PhaseOutcome::kHigherDensityFound: return kModeSearch;
    case PhaseOutcome::kSupportBoundaryFound:
    case PhaseOutcome::kMetricOutdated: return kMetricAdaptation;
    case PhaseOutcome::kFunnelSuspected: return kNonCentring;
    case PhaseOutcome::kOutOfSteps: return needs_tempering ? kTemperingAdaptation : kDecorrelation;
    case PhaseOutcome::kCompleted: break;
  }
  // The regular order.
  switch (phase) {
    case kNonCentring: return kModeSearch;
    case kModeSearch: return kMetricAdaptation;
    case kMetricAdaptation: return kStepSizeAdaptation;
    case kStepSizeAdaptation: return needs_tempering ? kTemperingAdaptation : kProposalSelection;
    case kTemperingAdaptation:
    case kProposalSelection: return kDecorrelation;
    case kDecorrelation:
    case kFinished: break;
  }
  return kFinished;
}

std::span<const std::string_view> get_enumerator_names(PhaseKind /*kind*/) {
  static constexpr std::string_view kNames[] = {
      "mode search",        "metric adaptation",   "step-size adaptation", "tempering adaptation",
      "proposal selection", "chain decorrelation", "non-centring",         "finished"};
  return kNames;
}

void Phase::adapt_after_round(WarmupContext& context, const TransitionStatistics& round) {
  context.tuning.get_local_adapter().adapt_step_size(TransitionRates(round).acceptance_inside_support);
}

}  // namespace lockstep::mcmc
