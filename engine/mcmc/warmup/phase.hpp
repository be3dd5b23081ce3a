// Warm-up as a state machine. A phase runs windows and reports an outcome; only `select_next_phase` chooses a phase.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "mcmc/block.hpp"

namespace lockstep::mcmc {

class WarmupContext;

enum class PhaseKind : std::uint8_t {
  kModeSearch,
  kMetricAdaptation,
  kStepSizeAdaptation,
  kTemperingAdaptation,
  kProposalSelection,
  kDecorrelation,
  kNonCentring,
  kFinished,
};

/// The names are shown as progress, and stored in checkpoints.
std::span<const std::string_view> get_enumerator_names(PhaseKind kind);

enum class PhaseOutcome : std::uint8_t {
  /// The phase has opened a window.
  kRunning,
  kCompleted,
  /// A warm-up of fixed length has too few steps left for the phase's next window.
  kOutOfSteps,
  /// A chain has reached a higher density than any known mode.
  kHigherDensityFound,
  /// Many trajectories leave the support, and a random walk can replace them.
  kSupportBoundaryFound,
  /// The chains mix much more slowly than when the metric was fitted.
  kMetricOutdated,
  /// HMC has difficulty with a model that has a hierarchy.
  kFunnelSuspected,
};

/// Returns the phase that follows `outcome` of `phase`. `needs_tempering` states that tempering is required, but has no
/// levels yet.
PhaseKind select_next_phase(PhaseKind phase, PhaseOutcome outcome, bool needs_tempering);

class Phase {
 public:
  virtual ~Phase() = default;

  /// Enters the phase. `cause` is the outcome that led to it.
  virtual PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) = 0;
  /// Called after each round of an adaptive window, with its statistics. The default adapts the local step size.
  virtual void adapt_after_round(WarmupContext& context, const TransitionStatistics& round);
  /// Called when the window that the phase opened is complete.
  virtual PhaseOutcome assess_window(WarmupContext& /*context*/) { return PhaseOutcome::kCompleted; }
  virtual void visit_fields(serialisation::Archive& /*archive*/) {}
};

}  // namespace lockstep::mcmc
