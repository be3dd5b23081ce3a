// The operations on warm-up's shared state.
#include "mcmc/warmup/context.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace lockstep::mcmc {

WarmupContext::WarmupContext(Parameterisation parameterisation, const WarmupRequest& request,
                             Communicator& communicator)
    : workspaces_(std::make_unique<WorkspacePool>(std::move(parameterisation), request.options.custom_proposal)),
      request_(&request),
      communicator_(&communicator) {}

SamplerKind WarmupContext::get_requested_sampler() const {
  // A random walk is inefficient at such a rate, and HMC is efficient from it.
  constexpr double kMinHmcTargetAcceptance = 0.6;
  const SamplerOptions& options = get_options();
  if (options.kind != SamplerKind::automatic) return options.kind;
  if (options.proposal || options.custom_proposal || options.beta) return SamplerKind::metropolis;
  if (!options.target_acceptance) return SamplerKind::automatic;
  const bool implies_hmc =
      *options.target_acceptance >= kMinHmcTargetAcceptance && get_target().get_traits().has_gradient;
  return implies_hmc ? SamplerKind::hmc : SamplerKind::metropolis;
}

ScheduledBlock WarmupContext::make_block(std::size_t block_index) const {
  return {Block{.active_lanes = simd::kAllLanes,
                .position = simd::LaneVector(get_dimension()),
                .random = simd::Random(request_->seed, block_index, simd::StreamPurpose::kTransitions)}};
}

std::size_t WarmupContext::get_remaining_step_count() const {
  return get_options().warmup ? *get_options().warmup - get_step_count() : std::numeric_limits<std::size_t>::max();
}

bool WarmupContext::open_window(WindowPlan plan) {
  plan.step_count = std::min(plan.step_count, get_remaining_step_count());
  return ensemble.open_window(plan);
}

TransitionStatistics WarmupContext::run_round() {
  const Ensemble::RoundResult round = ensemble.run_round(tuning.make_schedule(), tuning.metric,
                                                         performance.work_per_step, *workspaces_, *communicator_);
  int active_count = 0;
  for (const Block& block : ensemble.blocks) active_count += std::popcount(block.active_lanes);
  const double active_fraction = active_count / static_cast<double>(ensemble.get_lane_count());
  report.warmup_evaluation_count += round.evaluation_count;
  report.history.push_back({get_step_count() + round.step_count, tuning.get_local_adapter().get_step_size(),
                            TransitionRates(round.statistics).acceptance / active_fraction,
                            ensemble.compute_median_log_density()});
  return round.statistics;
}

void WarmupContext::measure_window() {
  statistics = compute_window_statistics(ensemble.window);
  performance = {statistics.autocorrelation_time, ensemble.window.get_rates().work_per_step};
}

void WarmupContext::set_local_adapter(Tuning::AnyLocalAdapter adapter) {
  tuning.set_local_adapter(std::move(adapter), ensemble.blocks);
  performance.work_per_step = get_local_traits().work_per_step;
}

Thinning WarmupContext::choose_thinning(const Performance& candidate) const {
  // A draw stores the parameters, the derived values and the log density.
  return mcmc::choose_thinning(candidate, get_dimension() + request_->derived_value_count + 1);
}

void WarmupContext::add_issue(WarmupIssueKind kind, std::size_t coordinate, double measured_value) {
  report.issues.push_back({kind, coordinate, get_target().get_coordinate_name(coordinate), measured_value});
}

void WarmupContext::visit_fields(serialisation::Archive& archive) {
  const target::Target& model = get_parameterisation().get_model();
  visit_dimension(archive, model.get_dimension());
  std::vector<target::GaussianSite> sites = get_parameterisation().get_sites();
  archive.field("sites", sites);
  if (archive.is_reading()) *this = WarmupContext(Parameterisation(model, std::move(sites)), *request_, *communicator_);
  archive.field("ensemble", ensemble);
  archive.field("tuning", tuning);
  archive.field("statistics", statistics);
  archive.field("performance", performance);
  visit_report(archive, report);
}

}  // namespace lockstep::mcmc
