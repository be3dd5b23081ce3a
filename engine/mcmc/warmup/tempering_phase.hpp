// The phase that adds tempering, and tunes its levels in windows of doubling length.
#pragma once

#include <cstddef>

#include "mcmc/warmup/context.hpp"
#include "mcmc/warmup/phase.hpp"

namespace lockstep::mcmc {

struct TemperingPhaseOptions {
  /// One step for each update of the proposal scales.
  std::size_t first_window_length = 16;
  /// The levels are respaced after each window but the last, which measures the final ones.
  std::size_t window_count = 4;
};

class TemperingAdaptationPhase final : public Phase {
 public:
  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;
  void adapt_after_round(WarmupContext& context, const TransitionStatistics& round) override;
  PhaseOutcome assess_window(WarmupContext& context) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  static constexpr TemperingPhaseOptions kOptions{};

  PhaseOutcome open_window(WarmupContext& context) const;

  std::size_t window_count_ = 0;
};

}  // namespace lockstep::mcmc
