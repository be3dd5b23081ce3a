// The phase that copies the chains of warm-up into all the chains of the run, and lets the copies decorrelate.
#pragma once

#include <cstddef>

#include "mcmc/warmup/phase.hpp"

namespace lockstep::mcmc {

struct DecorrelationOptions {
  /// After five autocorrelation times, two copies have less than 1e-4 of their variance in common.
  double autocorrelation_time_count = 5;
  /// These steps are added, since an estimate of a short time is imprecise.
  double extra_step_count = 4;
  /// It bounds the work on chains that do not mix.
  double max_step_count = 1e4;
  /// The independence steps per local step of a proposal that a short warm-up could not test.
  std::size_t untested_independence_step_count = 3;
};

class DecorrelationPhase final : public Phase {
 public:
  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;

 private:
  static constexpr DecorrelationOptions kOptions{};
};

}  // namespace lockstep::mcmc
