// The phase that fits and tests independence proposals, and keeps them if they reduce the work per effective draw.
#pragma once

#include <cstddef>

#include "mcmc/adaptation/importance_weights.hpp"
#include "mcmc/warmup/context.hpp"
#include "mcmc/warmup/phase.hpp"

namespace lockstep::mcmc {

struct ProposalSelectionOptions {
  /// The first trial window, which is twice as long with a flow. Each later one is twice this, then four times.
  std::size_t first_window_length = 32;
  std::size_t max_window_count = 4;
  /// A fit needs more draws than a metric does.
  std::size_t max_record_count = 256;
  /// Above this dimension, the noise in the fit of a flow cancels its gain.
  std::size_t max_flow_dimension = 150;
  /// The latent distribution of a flow is close to normal.
  double latent_degrees_of_freedom = 32;
  /// The defensive proposal has infinite variance.
  double max_defensive_degrees_of_freedom = 2;
  /// A step is charged this fraction of the work of storing its parameters, since only some steps are stored.
  double stored_step_fraction = 0.3;

  /// Independence steps get about this many times the work of the local step, and less if the proposal fits badly.
  double independence_work_ratio = 10;
  /// It keeps a local step in every 32.
  double max_independence_step_count = 31;

  /// Above this variance of the log weights, so few proposals are accepted that a trial is pointless.
  double max_log_weight_variance = 2.5;
  /// From this tail index the weights have infinite variance.
  double max_pareto_k = 0.5;
  /// Estimates for an independence proposal are optimistic, so its autocorrelation time is multiplied by this.
  double autocorrelation_time_margin = 1.25;
  /// Before a trial, the work of the local steps is allowed for by this factor.
  double predicted_work_factor = 1.1;

  /// The counted work of a refit for each point is a polynomial in d with these coefficients.
  double fit_work_constant = 1e4;
  double fit_work_linear = 1000;
  double fit_work_quadratic = 15;
  /// A refit is expected to change the autocorrelation time τ to `expected_time_offset` + `expected_time_factor` τ.
  double expected_time_offset = 0.6;
  double expected_time_factor = 0.5;
  /// A refit and its trial may take this fraction of the work that they are expected to save.
  double max_refit_fraction_of_saving = 0.5;
  /// The first flow is fitted to few draws, so its refit may also take this much work, a few milliseconds, and this
  /// fraction of the work of the whole run.
  double flow_refit_work = 1e8;
  double flow_refit_fraction_of_run = 0.25;
};

class ProposalSelectionPhase final : public Phase {
 public:
  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;
  PhaseOutcome assess_window(WarmupContext& context) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  static constexpr ProposalSelectionOptions kOptions{};

  static bool is_trial_allowed(const WarmupContext& context);
  /// Fits a proposal to the latest window. Opens a trial of it, unless it is predicted to lose.
  PhaseOutcome fit_and_open_trial(WarmupContext& context) const;
  /// Sets the context's independence steps, and returns the importance diagnostics of the fit.
  ImportanceDiagnostics fit_proposal(WarmupContext& context) const;
  DefensiveKernel make_defensive_kernel(const Mixture& fitted) const;
  bool beats_local_kernel(const WarmupContext& context, Performance candidate) const;
  bool is_refit_worthwhile(const WarmupContext& context, bool has_finite_variance) const;
  PhaseOutcome discard_proposal(WarmupContext& context) const;

  /// The trial windows that have been completed.
  std::size_t window_count_ = 0;
  /// The performance of the local kernel alone.
  Performance local_performance_;
  /// The approximation that each fit starts from.
  Mixture initial_mixture_;
};

}  // namespace lockstep::mcmc
