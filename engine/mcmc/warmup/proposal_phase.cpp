// Fits, trials and the comparison with the local kernel alone.
#include "mcmc/warmup/proposal_phase.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "mcmc/adaptation/flow_fit.hpp"
#include "mcmc/adaptation/mixture_fit.hpp"
#include "mcmc/warmup/window_fits.hpp"
#include "target/cost_model.hpp"

namespace lockstep::mcmc {
namespace {

bool is_independence_requested(const WarmupContext& context) {
  return context.get_requested_sampler() == SamplerKind::independence;
}

/// The counted work of an independence step without its mixture, but with `flow`.
double get_independence_step_work(const WarmupContext& context, const NormalisingFlow& flow) {
  return context.get_target().get_traits().density_cost +
         target::CostModel::get_transition_cost(context.get_dimension()) + flow.get_work();
}

Mixture make_standard_student_t(std::size_t dimension, double degrees_of_freedom) {
  Mixture mixture{
      {{1, std::vector<double>(dimension), optimise::Metric::make_diagonal(std::vector<double>(dimension, 1))}},
      degrees_of_freedom};
  mixture.normalise();
  return mixture;
}

ImportanceDiagnostics diagnose_kernel(const IndependenceKernel& kernel, DrawSet draws) {
  ProposalScratch scratch(draws.positions.dimension);
  for (std::size_t f = 0; f < draws.log_densities.size(); ++f)
    draws.log_densities[f] = draws.log_densities[f] - kernel.flow.apply_inverse(draws.positions[f], scratch);
  return compute_importance_diagnostics(compute_log_weights(draws, kernel.mixture));
}

}  // namespace

PhaseOutcome ProposalSelectionPhase::start(WarmupContext& context, PhaseOutcome /*cause*/) {
  if (!is_independence_requested(context) && !is_trial_allowed(context)) return PhaseOutcome::kCompleted;
  window_count_ = 0;
  local_performance_ = context.performance;
  initial_mixture_ = approximate_posterior(context);
  return fit_and_open_trial(context);
}

PhaseOutcome ProposalSelectionPhase::assess_window(WarmupContext& context) {
  ++window_count_;
  const IndependenceSteps& steps = context.tuning.independence.value();
  const ImportanceDiagnostics diagnostics = diagnose_kernel(steps.kernel, context.ensemble.window);
  context.measure_window();
  // The weights predict the time in the tails. The local steps alone bound it.
  const double local_time = local_performance_.autocorrelation_time * static_cast<double>(steps.step_count + 1);
  double& time = context.performance.autocorrelation_time;
  time = std::max(time, std::min(diagnostics.autocorrelation_time, local_time));

  const bool has_finite_variance = diagnostics.pareto_k < kOptions.max_pareto_k;
  if (is_refit_worthwhile(context, has_finite_variance)) return fit_and_open_trial(context);
  if (!is_independence_requested(context) && !(has_finite_variance && beats_local_kernel(context, context.performance)))
    return discard_proposal(context);
  if (!has_finite_variance) {
    context.report.issues.push_back(
        {.kind = WarmupIssueKind::kLightProposalTails, .measured_value = diagnostics.pareto_k});
  }
  return PhaseOutcome::kCompleted;
}

bool ProposalSelectionPhase::is_trial_allowed(const WarmupContext& context) {
  return context.get_requested_sampler() == SamplerKind::automatic && !context.is_run_invalid() &&
         context.get_remaining_step_count() >= kOptions.first_window_length &&
         simd::sum(context.ensemble.window.statistics.divergence_count) == 0 &&
         context.tuning.get_local_adapter().admits_independence_kernel(context.performance,
                                                                       context.get_target().get_traits());
}

PhaseOutcome ProposalSelectionPhase::fit_and_open_trial(WarmupContext& context) const {
  // These diagnostics are optimistic, since the proposal was fitted to the same draws.
  const ImportanceDiagnostics diagnostics = fit_proposal(context);
  const IndependenceKernel& kernel = context.tuning.independence.value().kernel;
  const double step_work = get_independence_step_work(context, kernel.flow) + kernel.mixture.get_density_work();
  const Performance predicted{diagnostics.autocorrelation_time, kOptions.predicted_work_factor * step_work};
  const bool is_promising =
      diagnostics.log_weight_variance < kOptions.max_log_weight_variance && beats_local_kernel(context, predicted);
  if (!is_promising && !is_independence_requested(context)) return discard_proposal(context);

  const std::size_t doubling_count = std::max<std::size_t>(window_count_, kernel.flow.is_identity() ? 0 : 1);
  const WindowPlan plan{.step_count = kOptions.first_window_length << doubling_count,
                        .max_record_count = kOptions.max_record_count};
  return context.open_window(plan) ? PhaseOutcome::kRunning : PhaseOutcome::kOutOfSteps;
}

ImportanceDiagnostics ProposalSelectionPhase::fit_proposal(WarmupContext& context) const {
  const std::size_t d = context.get_dimension();
  const Window& window = context.ensemble.window;
  const double storage_work =
      kOptions.stored_step_fraction * target::CostModel::kStoreAndDiagnoseValue * static_cast<double>(d);
  MixtureFitInputs inputs{.effective_draw_count = context.statistics.effective_draw_count,
                          .other_work = get_independence_step_work(context, {}) + storage_work,
                          .max_added_component_count = window_count_ + 1};
  FlowFit fit;
  if (initial_mixture_.size() == 1 && d <= kOptions.max_flow_dimension)
    fit = fit_flow(window, initial_mixture_.components[0], inputs.effective_draw_count, inputs.other_work);
  inputs.other_work += fit.flow.get_work();
  const bool has_flow = !fit.flow.is_identity();
  const DrawSet& draws = has_flow ? fit.latent_draws : static_cast<const DrawSet&>(window);
  Mixture mixture = fit_mixture(
      draws, has_flow ? make_standard_student_t(d, kOptions.latent_degrees_of_freedom) : initial_mixture_, inputs);
  const ImportanceDiagnostics diagnostics = compute_importance_diagnostics(compute_log_weights(draws, mixture));

  const double step_count = kOptions.independence_work_ratio * local_performance_.work_per_step /
                            get_independence_step_work(context, fit.flow) /
                            std::max(1.0, 2 * diagnostics.log_weight_variance);
  DefensiveKernel defensive_kernel = make_defensive_kernel(mixture);
  const IndependenceSteps& steps = context.tuning.independence.emplace(
      IndependenceSteps{{std::move(fit.flow), std::move(mixture)},
                        std::move(defensive_kernel),
                        static_cast<std::size_t>(std::clamp(step_count, 1.0, kOptions.max_independence_step_count))});
  for (ScheduledBlock& block : context.ensemble.blocks) block.reset_state(steps.kernel);
  return diagnostics;
}

DefensiveKernel ProposalSelectionPhase::make_defensive_kernel(const Mixture& fitted) const {
  DefensiveKernel kernel{.mixture = initial_mixture_};
  kernel.mixture.degrees_of_freedom = std::min(kOptions.max_defensive_degrees_of_freedom, fitted.degrees_of_freedom);
  // The factor 1 + 1 / d multiplies the volume by 2 to e in any dimension.
  for (MixtureComponent& component : kernel.mixture.components)
    component.scale = component.scale.make_scaled(1 + 1 / static_cast<double>(component.mean.size()));
  kernel.mixture.normalise();
  return kernel;
}

bool ProposalSelectionPhase::beats_local_kernel(const WarmupContext& context, Performance candidate) const {
  candidate.autocorrelation_time *= kOptions.autocorrelation_time_margin;
  return context.choose_thinning(candidate).work_per_effective_draw <
         context.choose_thinning(local_performance_).work_per_effective_draw;
}

bool ProposalSelectionPhase::is_refit_worthwhile(const WarmupContext& context, bool has_finite_variance) const {
  const std::size_t trial_length = kOptions.first_window_length << window_count_;
  if (window_count_ >= kOptions.max_window_count || context.get_remaining_step_count() < trial_length) return false;

  const Performance& current = context.performance;
  const Performance expected{
      kOptions.expected_time_offset + kOptions.expected_time_factor * current.autocorrelation_time,
      current.work_per_step};
  const double current_work = context.choose_thinning(current).work_per_effective_draw;
  const double local_work = context.choose_thinning(local_performance_).work_per_effective_draw;
  const double saving = (has_finite_variance ? std::min(current_work, local_work) : local_work) -
                        context.choose_thinning(expected).work_per_effective_draw;
  const double ess = context.get_request().target_ess;
  double budget = kOptions.max_refit_fraction_of_saving * ess * saving;
  if (window_count_ == 1 && !context.tuning.independence.value().kernel.flow.is_identity())
    budget += kOptions.flow_refit_work + kOptions.flow_refit_fraction_of_run * ess * current_work;

  const auto d = static_cast<double>(context.get_dimension());
  const double fit_work =
      context.ensemble.window.positions.get_point_count() *
      (kOptions.fit_work_constant + (kOptions.fit_work_linear + kOptions.fit_work_quadratic * d) * d);
  const double trial_work =
      current.work_per_step * static_cast<double>(trial_length * context.ensemble.get_lane_count());
  return fit_work + trial_work < budget;
}

PhaseOutcome ProposalSelectionPhase::discard_proposal(WarmupContext& context) const {
  context.tuning.independence.reset();
  for (ScheduledBlock& block : context.ensemble.blocks) block.kernel_states.get<IndependenceKernel>() = {};
  context.performance = local_performance_;
  return PhaseOutcome::kCompleted;
}

void ProposalSelectionPhase::visit_fields(serialisation::Archive& archive) {
  archive.field("window_count", window_count_);
  archive.field("local_performance", local_performance_);
  archive.field("initial_mixture", initial_mixture_);
}

}  // namespace lockstep::mcmc
