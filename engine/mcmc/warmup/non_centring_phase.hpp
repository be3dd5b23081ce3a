// The phase that moves warm-up to partially non-centred coordinates, when a hierarchy hinders HMC. It runs no window.
#pragma once

#include <cstddef>
#include <optional>

#include "mcmc/warmup/metric_phase.hpp"
#include "mcmc/warmup/mode_search_phase.hpp"

namespace lockstep::mcmc {

struct NonCentringOptions {
  /// Metric adaptation converges within this many windows on a posterior without a funnel.
  std::size_t slow_metric_window_count = 5;
};

class NonCentringPhase final : public Phase {
 public:
  NonCentringPhase(ModeSearchPhase& search_phase, const MetricAdaptationPhase& metric_phase)
      : search_phase_(search_phase), metric_phase_(metric_phase) {}

  /// Whether to enter this phase instead of running the window that `next_phase` has opened.
  bool is_warranted(const WarmupContext& context, PhaseKind next_phase);
  /// Replaces `context` by one in the new coordinates, which keeps only the history and the evaluation count.
  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;

 private:
  static constexpr NonCentringOptions kOptions{};

  ModeSearchPhase& search_phase_;
  const MetricAdaptationPhase& metric_phase_;
  /// A cache, since finding these coordinates traces the model.
  std::optional<target::Hierarchy::GroupLevelCoordinates> group_level_;
};

}  // namespace lockstep::mcmc
