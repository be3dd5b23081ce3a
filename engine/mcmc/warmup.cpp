// The loop of warm-up, which runs rounds and applies the transitions of warmup/phase.cpp.
#include "mcmc/warmup.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"
#include "mcmc/warmup/decorrelation_phase.hpp"
#include "mcmc/warmup/freeze.hpp"
#include "mcmc/warmup/metric_phase.hpp"
#include "mcmc/warmup/mode_search_phase.hpp"
#include "mcmc/warmup/non_centring_phase.hpp"
#include "mcmc/warmup/proposal_phase.hpp"
#include "mcmc/warmup/step_size_phase.hpp"
#include "mcmc/warmup/tempering_phase.hpp"

namespace lockstep::mcmc {
namespace {

void validate_request(const target::Target& target, const WarmupRequest& request) {
  validate(request.options);
  if (request.chain_count == 0) throw InvalidOptionError("chains", "0", "be at least 1");
  if (request.options.kind == SamplerKind::hmc && !target.get_traits().has_gradient) {
    throw UsageError(fmt::format("{} is hmc, but the model has no gradient", spell_option("sampler")));
  }
  for (const Points* points : {&request.initial_points, &request.previous_draws}) {
    for (const std::vector<double>& point : *points) {
      if (point.size() == target.get_dimension()) continue;
      throw UsageError(fmt::format("an initial point has {} coordinates, but the model has {}", point.size(),
                                   target.get_dimension()));
    }
  }
}

}  // namespace

class Warmup::StateMachine {
 public:
  StateMachine(const target::Target& target, WarmupRequest request, Communicator& communicator)
      : request_(std::move(request)),
        context_(Parameterisation(target), request_, communicator),
        phase_kind_(target.get_dimension() == 0 ? PhaseKind::kFinished : PhaseKind::kModeSearch) {
    validate_request(target, request_);
  }

  void inherit_earlier_run() { mode_search_.inherit_earlier_run(context_); }
  PhaseKind get_phase_kind() const { return phase_kind_; }
  WarmupContext& get_context() { return context_; }
  bool is_consistent() const { return is_consistent_; }

  void advance() {
    if (phase_kind_ == PhaseKind::kFinished) return;
    // The first call runs the mode search. Every later one finds a window open.
    const bool has_window = phase_kind_ != PhaseKind::kModeSearch;
    if (has_window) {
      const TransitionStatistics round = context_.run_round();
      if (context_.ensemble.is_window_adaptive()) get_phase().adapt_after_round(context_, round);
      if (!context_.ensemble.is_window_complete()) return;
    }
    is_consistent_ = false;
    PhaseOutcome outcome = has_window ? assess_window() : start_phase(PhaseOutcome::kCompleted);
    while ((outcome = check_for_funnel(outcome)) != PhaseOutcome::kRunning) {
      const bool needs_tempering = context_.tuning.requires_tempering && !context_.tuning.tempering;
      phase_kind_ = select_next_phase(phase_kind_, outcome, needs_tempering);
      outcome = start_phase(outcome);
    }
    is_consistent_ = true;
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("context", context_);
    archive.field("phase", phase_kind_);
    for (std::size_t index = 0; index < phases_.size(); ++index)
      archive.field(get_enumerator_names(phase_kind_)[index], *phases_[index]);
  }

 private:
  Phase& get_phase() { return *phases_[static_cast<std::size_t>(phase_kind_)]; }

  PhaseOutcome start_phase(PhaseOutcome cause) {
    return phase_kind_ == PhaseKind::kFinished ? PhaseOutcome::kRunning : get_phase().start(context_, cause);
  }

  /// A missed mode matters while only the local kernel is being tuned. Later phases are not restarted for one.
  PhaseOutcome assess_window() {
    const bool tunes_local_kernel =
        phase_kind_ == PhaseKind::kMetricAdaptation || phase_kind_ == PhaseKind::kStepSizeAdaptation;
    if (tunes_local_kernel && mode_search_.find_higher_density_point(context_))
      return PhaseOutcome::kHigherDensityFound;
    return get_phase().assess_window(context_);
  }

  /// Non-centring may preempt any window that has not started, and the end of a warm-up without decorrelation.
  PhaseOutcome check_for_funnel(PhaseOutcome outcome) {
    const bool is_between_windows = outcome == PhaseOutcome::kRunning && context_.ensemble.is_window_unstarted();
    return is_between_windows && non_centring_.is_warranted(context_, phase_kind_) ? PhaseOutcome::kFunnelSuspected
                                                                                   : outcome;
  }

  const WarmupRequest request_;
  WarmupContext context_;
  PhaseKind phase_kind_;
  /// False during a transition, when the state is between two that can be saved.
  bool is_consistent_ = true;

  ModeSearchPhase mode_search_;
  MetricAdaptationPhase metric_adaptation_;
  StepSizeAdaptationPhase step_size_adaptation_{metric_adaptation_};
  TemperingAdaptationPhase tempering_adaptation_;
  ProposalSelectionPhase proposal_selection_;
  DecorrelationPhase decorrelation_;
  NonCentringPhase non_centring_{mode_search_, metric_adaptation_};
  /// In the order of PhaseKind.
  const std::array<Phase*, static_cast<std::size_t>(PhaseKind::kFinished)> phases_ = {
      &mode_search_,        &metric_adaptation_, &step_size_adaptation_, &tempering_adaptation_,
      &proposal_selection_, &decorrelation_,     &non_centring_};
};

Warmup::Warmup(const target::Target& target, const WarmupRequest& request, Communicator& communicator)
    : machine_(std::make_unique<StateMachine>(target, request, communicator)) {
  if (!is_done()) machine_->inherit_earlier_run();
}

Warmup Warmup::restore(const target::Target& target, const WarmupRequest& request, Communicator& communicator,
                       std::span<const std::byte> checkpoint) {
  auto machine = std::make_unique<StateMachine>(target, request, communicator);
  decode_document(kWarmupCheckpoint, checkpoint, *machine);
  return Warmup(std::move(machine));
}

Warmup::Warmup(std::unique_ptr<StateMachine> machine) : machine_(std::move(machine)) {}
Warmup::Warmup(Warmup&&) noexcept = default;
Warmup& Warmup::operator=(Warmup&&) noexcept = default;
Warmup::~Warmup() = default;

bool Warmup::is_done() const { return machine_->get_phase_kind() == PhaseKind::kFinished; }

void Warmup::advance() { machine_->advance(); }

std::string_view Warmup::get_phase_name() const {
  const PhaseKind kind = machine_->get_phase_kind();
  return get_enumerator_names(kind)[static_cast<std::size_t>(kind)];
}

const std::vector<WarmupRound>& Warmup::get_history() const { return machine_->get_context().report.history; }

bool Warmup::can_save() const { return machine_->is_consistent(); }

Bytes Warmup::save() const { return encode_document(kWarmupCheckpoint, *machine_); }

Sampler Warmup::finish() && { return freeze_sampler(std::move(machine_->get_context())); }

}  // namespace lockstep::mcmc
