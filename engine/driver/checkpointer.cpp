// Builds a checkpoint from the state of a warm-up or a sampler.
#include "driver/checkpointer.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

namespace lockstep::driver {
namespace {

ChainStatistics concatenate_activity(const ChainStatistics& first, const ChainStatistics& second) {
  if (first.step_count == 0 || second.step_count == 0) return first.step_count == 0 ? second : first;
  const std::uint64_t step_count = first.step_count + second.step_count;
  const double acceptance_sum = first.acceptance_rate * static_cast<double>(first.step_count) +
                                second.acceptance_rate * static_cast<double>(second.step_count);
  return {step_count, acceptance_sum / static_cast<double>(step_count),
          std::max(first.longest_rejection_run, second.longest_rejection_run),
          first.divergence_count + second.divergence_count};
}

}  // namespace

Checkpointer::Checkpointer(ExecutionContext& context, const target::Target& target, storage::Store* store,
                           storage::Destination* destination, storage::Checkpoint checkpoint,
                           PreviousTotals previous_totals)
    : context_(context),
      target_(target),
      store_(store),
      destination_(destination),
      checkpoint_(std::move(checkpoint)),
      previous_totals_(std::move(previous_totals)) {}

void Checkpointer::update(const mcmc::Warmup& warmup) {
  checkpoint_.state = encode_run_state({.chains = warmup.save(), .previous_totals = previous_totals_});
  update_history(warmup.get_history());
  is_warming_up_ = true;
}

// The file's history only grows, so a second warm-up continues the step count of the first.
void Checkpointer::update_history(const std::vector<WarmupRound>& rounds) {
  std::vector<WarmupRound>& history = checkpoint_.history;
  history.resize(std::min(history.size(), previous_totals_.warmup_round_count));
  const std::uint64_t previous_step_count = history.empty() ? 0 : history.back().step_count;
  for (const WarmupRound& round : rounds) history.emplace_back(round).step_count += previous_step_count;
}

// The issues of an earlier warm-up stay, since its draws do.
void Checkpointer::record_tuning(const SamplerReport& report) {
  storage::Status& status = checkpoint_.status;
  update_history(report.history);
  SamplerReport tuning = report;
  tuning.history = checkpoint_.history;
  for (WarmupIssue& issue : tuning.issues) issue.recorded_text = format_issue(issue);
  if (status.tuning) {
    tuning.issues.insert(tuning.issues.begin(), status.tuning->issues.begin(), status.tuning->issues.end());
    tuning.warmup_evaluation_count += status.tuning->warmup_evaluation_count;
  }
  status.metadata.sampler = to_string(tuning.kind);
  status.metadata.thin = tuning.thin;
  status.metadata.beta = tuning.beta;
  status.tuning = std::move(tuning);
}

void Checkpointer::update(mcmc::Sampler& sampler, Recorder& recorder,
                          const std::optional<StoppingRule>& stopping_rule) {
  recorder.flush();
  const RunState state{false, sampler.save(), stopping_rule, recorder.gather_rejection_runs(), previous_totals_};
  mcmc::Bytes encoded_state = encode_run_state(state);
  if (context_.is_root_rank()) update_nan_cause(sampler);
  if (std::exchange(is_warming_up_, false)) record_tuning(sampler.get_report());
  update_totals(sampler, state.rejection_runs);
  checkpoint_.status.draw_count = recorder.get_draw_count();
  checkpoint_.state = std::move(encoded_state);
}

// It requires that all blocks are current, as they are after `Sampler::save()`.
void Checkpointer::update_totals(const mcmc::Sampler& sampler, const std::vector<RejectionRunLengths>& rejection_runs) {
  storage::Status& status = checkpoint_.status;
  const std::size_t chain_count = sampler.get_chain_count();
  const bool has_parameters = target_.get_dimension() > 0;
  double acceptance_sum = 0;
  status.chain_statistics = previous_totals_.activity;
  status.chain_statistics.resize(chain_count);
  status.nan_rejection_count = previous_totals_.nan_count;
  for (std::size_t chain = 0; chain < chain_count; ++chain) {
    const std::size_t lane = chain % simd::kLanes;
    const mcmc::TransitionStatistics& total = sampler.get_block(chain / simd::kLanes).total_statistics;
    const auto longest_run = static_cast<std::uint64_t>(rejection_runs[chain / simd::kLanes].longest[lane]);
    const ChainStatistics activity{total.step_count, total.acceptance_sum[lane] / static_cast<double>(total.step_count),
                                   has_parameters ? longest_run * sampler.get_report().thin : 0,
                                   static_cast<std::uint64_t>(total.divergence_count[lane])};
    status.chain_statistics[chain] = concatenate_activity(status.chain_statistics[chain], activity);
    acceptance_sum += status.chain_statistics[chain].acceptance_rate;
    status.nan_rejection_count += static_cast<std::uint64_t>(total.nan_count[lane]);
  }
  status.metadata.acceptance = acceptance_sum / static_cast<double>(chain_count);
  status.metadata.evaluations =
      previous_totals_.evaluation_count + sampler.get_block(0).total_statistics.evaluation_count * chain_count;
}

void Checkpointer::update_nan_cause(mcmc::Sampler& sampler) {
  std::optional<std::vector<double>> position = sampler.find_nan_position();
  if (!position || position == nan_position_) return;
  if (std::string cause = target_.explain_non_finite_density(*position); !cause.empty())
    checkpoint_.status.nan_cause = std::move(cause);
  nan_position_ = std::move(position);
}

bool Checkpointer::can_commit() const {
  const bool has_initial_points = !checkpoint_.history.empty() || checkpoint_.status.tuning;
  return store_ != nullptr && (destination_ == nullptr || !destination_->will_replace() || has_initial_points);
}

void Checkpointer::write_checkpoint(bool is_last) {
  checkpoint_.status.metadata.seconds = context_.get_timer().get_phase_seconds();
  if (can_commit()) {
    store_->commit(checkpoint_, is_last);
    if (destination_ != nullptr) destination_->publish();
  }
  context_.get_timer().record_commit();
}

}  // namespace lockstep::driver
