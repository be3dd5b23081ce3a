// The loop of a run. A stop request normally takes effect between two rounds or batches. One that takes too long is
// cancelled, and the run falls back to its latest checkpoint, from which the same draws follow.
#include "driver/campaign.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "core/cancellation.hpp"
#include "driver/messages.hpp"
#include "driver/run_options.hpp"
#include "format/text/issues.hpp"
#include "lockstep/error.hpp"
#include "target/cost_model.hpp"

namespace lockstep::driver {
namespace {

using Seconds = RunMetadata::Seconds;

/// A check that is expected to pass includes the derived quantities, and then serves as the final summary, unless they
/// outnumber the parameters by more than this factor.
constexpr std::size_t kMaxCheckedDerivedPerParameter = 4;

/// Calls `action` while another exception is being handled. That first failure is the one to report, and the file
/// stays as its last commit left it.
void call_ignoring_errors(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

Campaign::Campaign(ExecutionContext& context, RunContext run, storage::Checkpoint checkpoint,
                   PreviousTotals previous_totals)
    : context_(context),
      run_(std::move(run)),
      checkpointer_(context, run_.target, run_.store.get(), run_.destination, std::move(checkpoint),
                    std::move(previous_totals)),
      progress_reporter_(context.is_root_rank() ? context.get_options().hooks.progress : nullptr, context.get_timer()) {
}

Result Campaign::run_from_warmup(mcmc::Warmup warmup) {
  return run_and_finish([&] { return warm_up_and_sample(warmup); });
}

Result Campaign::run_from_sampler(mcmc::Sampler sampler, const std::optional<StoppingRule>& stopping_rule,
                                  std::vector<RejectionRunLengths> rejection_runs) {
  stopping_rule_ = stopping_rule;
  return run_and_finish([&] { return start_sampling(sampler, std::move(rejection_runs)); });
}

Result Campaign::run_with_retuning(mcmc::Warmup warmup) {
  return run_and_finish([&] {
    if (is_goal_already_met()) return StopReason::kGoalReached;
    const std::string warning = describe_retuning(run_.stored_draw_count);
    report_warning(warning);
    // The draws that follow cannot be reproduced from the seed alone, so the run keeps a record.
    if (run_.stored_draw_count > 0) checkpointer_.get_status().warnings.push_back(warning);
    return warm_up_and_sample(warmup);
  });
}

Result Campaign::run_and_finish(const std::function<StopReason()>& work) {
  // Only the sections that are marked below may be cancelled: never a commit, or an update of the checkpoint.
  const core::CancellationScope no_cancellation(nullptr);
  for (const std::string& warning : checkpointer_.get_status().warnings) report_warning(warning);
  try {
    return finish(context_.run_to_stop(work));
  } catch (...) {
    if (keeps_file_on_error_) call_ignoring_errors([&] { checkpointer_.commit_and_close(); });
    throw;
  }
}

Campaign::ControlMessage Campaign::broadcast_control_message() {
  const RunTimer& timer = context_.get_timer();
  ControlMessage message{.stop_reason = context_.get_stop_monitor().poll(),
                         .must_commit = timer.is_commit_due(),
                         .batch_draw_count = timer.get_batch_draw_count()};
  // A draw that outlasts the grace period may be cancelled, and must then be the only one that is lost.
  message.must_update_checkpoint =
      message.stop_reason || message.must_commit || timer.get_seconds_per_draw() > kGraceSeconds;
  return context_.broadcast(message);
}

void Campaign::report_warning(const std::string& warning) const {
  const Hooks& hooks = context_.get_options().hooks;
  if (context_.is_root_rank() && hooks.warning) hooks.warning(warning);
}

StopReason Campaign::warm_up_and_sample(mcmc::Warmup& warmup) {
  if (const std::optional<StopReason> stop_reason = warm_up(warmup)) return *stop_reason;
  mcmc::Sampler sampler = std::move(warmup).finish();
  const Hooks& hooks = context_.get_options().hooks;
  if (context_.is_root_rank() && hooks.message) hooks.message(sampler.get_report().reason);
  return start_sampling(sampler, {});
}

std::optional<StopReason> Campaign::warm_up(mcmc::Warmup& warmup) {
  context_.get_timer().enter_phase(&Seconds::warmup);
  checkpointer_.update(warmup);
  while (!warmup.is_done()) {
    const ControlMessage message = broadcast_control_message();
    if (message.must_update_checkpoint) checkpointer_.update(warmup);
    if (message.stop_reason) return message.stop_reason;
    if (message.must_commit) checkpointer_.commit();
    advance_warmup(warmup);
    progress_reporter_.report_warmup(warmup);
  }
  return {};
}

void Campaign::advance_warmup(mcmc::Warmup& warmup) {
  try {
    const CancellableSection section(context_.get_stop_monitor(), 0);
    warmup.advance();
  } catch (const core::Cancelled&) {
    if (warmup.can_save()) checkpointer_.update(warmup);
    throw;
  } catch (const Error&) {
    keeps_file_on_error_ = !warmup.get_history().empty();
    throw;
  }
}

StopReason Campaign::start_sampling(mcmc::Sampler& sampler, std::vector<RejectionRunLengths> rejection_runs) {
  context_.get_timer().enter_phase(&Seconds::sampling);
  storage::Status& status = checkpointer_.get_status();
  // Without parameters, the draws of the generated quantities are independent, and need no check.
  if (status.goal_ess && run_.target.get_dimension() == 0) {
    status.goal_draw_count =
        static_cast<std::size_t>(std::ceil(*status.goal_ess / static_cast<double>(sampler.get_chain_count())));
    status.goal_ess.reset();
  }
  if (status.goal_ess && !stopping_rule_) {
    stopping_rule_.emplace(*status.goal_ess, sampler.get_chain_count(), run_.stored_draw_count, get_draw_cost(sampler),
                           run_.stopping_options);
  }

  Recorder recorder(sampler, run_.map, run_.header, context_, run_.store.get(), status.draw_count,
                    std::move(rejection_runs));
  checkpointer_.update(sampler, recorder, stopping_rule_);
  for (const WarmupIssue& issue : status.tuning.value().issues) report_warning(format_issue(issue));
  try {
    return sample_to_goal(sampler, recorder);
  } catch (...) {
    // The draws of all complete batches are valid, though the checkpoint is older. Other ranks cannot supply theirs.
    if (context_.get_rank_count() == 1) call_ignoring_errors([&] { recorder.flush(); });
    throw;
  }
}

StopReason Campaign::sample_to_goal(mcmc::Sampler& sampler, Recorder& recorder) {
  // Stored draws beyond the checkpoint are made again in one batch: writing a part of a slab would erase the rest.
  run_batch(recorder, run_.stored_draw_count);
  const std::size_t goal_draw_count = checkpointer_.get_status().goal_draw_count.value_or(0);
  while (true) {
    const std::size_t end_draw_count = stopping_rule_ ? stopping_rule_->get_next_check_draw_count() : goal_draw_count;
    if (recorder.get_draw_count() >= end_draw_count) {
      checkpointer_.update(sampler, recorder, stopping_rule_);
      if (!stopping_rule_) return StopReason::kGoalReached;
      if (const auto stop_reason = check_convergence(*stopping_rule_, get_draw_cost(sampler))) return *stop_reason;
      checkpointer_.update(sampler, recorder, stopping_rule_);
      continue;
    }
    if (run_.store) run_.store->reserve_draws(end_draw_count);
    const ControlMessage message = broadcast_control_message();
    if (message.must_update_checkpoint) checkpointer_.update(sampler, recorder, stopping_rule_);
    if (message.stop_reason) return *message.stop_reason;
    if (message.must_commit) checkpointer_.commit();
    run_batch(recorder, std::min(end_draw_count, recorder.get_draw_count() + message.batch_draw_count));
    progress_reporter_.report_sampling(sampler, recorder.get_draw_count(),
                                       stopping_rule_ ? stopping_rule_->get_expected_draw_count() : goal_draw_count);
  }
}

void Campaign::run_batch(Recorder& recorder, std::size_t end_draw_count) {
  const std::size_t start_draw_count = recorder.get_draw_count();
  if (end_draw_count <= start_draw_count) return;
  RunTimer& timer = context_.get_timer();
  const double start_time = timer.get_elapsed_seconds();
  const CancellableSection section(context_.get_stop_monitor(), kGraceSeconds);
  recorder.advance_to(end_draw_count);
  timer.record_batch(end_draw_count - start_draw_count, timer.get_elapsed_seconds() - start_time);
}

bool Campaign::is_goal_already_met() {
  const storage::Status& status = checkpointer_.get_status();
  if (run_.stored_draw_count == 0) return false;
  if (!status.goal_ess) return status.goal_draw_count <= run_.stored_draw_count;
  if (context_.is_root_rank()) {
    const CancellableSection section(context_.get_stop_monitor(), 0);
    last_check_ = summarise_draws(*status.goal_ess, false);
  }
  return context_.broadcast(last_check_ && last_check_->converged ? 1 : 0) != 0;
}

std::optional<StopReason> Campaign::check_convergence(StoppingRule& stopping_rule, DrawCost cost) {
  if (context_.is_root_rank()) {
    if (context_.get_timer().is_commit_due()) checkpointer_.commit();
    const ElementCounts counts = count_elements(run_.header);
    const bool includes_derived = stopping_rule.get_expected_draw_count() > 0 &&
                                  counts.derived_count <= kMaxCheckedDerivedPerParameter * counts.parameter_count;
    const CancellableSection section(context_.get_stop_monitor(), 0);
    last_check_ = summarise_draws(checkpointer_.get_status().goal_ess.value(), includes_derived);
    progress_reporter_.record_check(*last_check_);
    last_decision_ = stopping_rule.evaluate_check(*last_check_, cost);
  }
  stopping_rule = context_.broadcast(stopping_rule);
  const StoppingRule::Decision decision = context_.broadcast(last_decision_);
  if (decision == StoppingRule::Decision::kContinue) return {};
  return decision == StoppingRule::Decision::kConverged ? StopReason::kGoalReached : StopReason::kNotConverging;
}

DrawCost Campaign::get_draw_cost(const mcmc::Sampler& sampler) const {
  using target::CostModel;
  const ElementCounts counts = count_elements(run_.header);
  // The sampler's statistics take about as much storage as two values, and a check also diagnoses the log density.
  const auto stored_value_count = static_cast<double>(counts.parameter_count + counts.derived_count + 2);
  const auto checked_value_count = static_cast<double>(counts.parameter_count + 1);
  return {sampler.get_work_per_draw() + run_.map.get_cost() + CostModel::kStoreValue * stored_value_count,
          CostModel::kDiagnoseValue * checked_value_count};
}

Summary Campaign::summarise_draws(double min_ess, bool includes_derived) {
  progress_reporter_.report_checking();
  // A short run is first committed after its last check, and the disk works meanwhile.
  if (run_.destination != nullptr) run_.destination->start_background_sync();
  context_.get_timer().enter_phase(&Seconds::diagnostics);
  Summary summary = summarise(Run(run_.store), storage::make_run_record(run_.header, checkpointer_.get_status()),
                              {.min_ess = min_ess, .include_derived = includes_derived});
  context_.get_timer().enter_phase(&Seconds::sampling);
  return summary;
}

Summary Campaign::make_final_summary(StopReason stop_reason) {
  const std::optional<double> goal_ess = checkpointer_.get_status().goal_ess;
  const bool ended_at_check = goal_ess && stop_reason != StopReason::kTimeLimit;
  if (ended_at_check && last_check_ && last_check_->variables.size() >= run_.store->get_contents().variable_row_count) {
    return std::move(*last_check_);
  }
  // The summary may take long, and whoever set a time limit may be about to kill the process.
  if (stop_reason == StopReason::kTimeLimit || context_.get_timer().is_commit_due()) checkpointer_.commit();
  const CancellableSection section(context_.get_options().hooks.cancelled);
  const double default_min_ess = SummaryOptions().min_ess;
  return summarise_draws(ended_at_check ? *goal_ess : std::min(goal_ess.value_or(default_min_ess), default_min_ess),
                         true);
}

Result Campaign::finish(StopReason stop_reason) {
  const auto make_empty_run = [this] { return Run(storage::create_in_memory({run_.header})); };
  if (!context_.is_root_rank()) return {make_empty_run(), {}, stop_reason, false};

  storage::Status& status = checkpointer_.get_status();
  const std::size_t draw_count = run_.store->get_contents().draw_count;
  Summary summary{.warnings = format::describe_record(storage::make_run_record(run_.header, status)),
                  .chains = run_.header.settings.chain_count,
                  .draws = draw_count};
  try {
    if (draw_count > 0 && stop_reason != StopReason::kCancelled) summary = make_final_summary(stop_reason);
  } catch (const core::Cancelled&) {
    stop_reason = StopReason::kCancelled;
  }
  if (stop_reason == StopReason::kNotConverging) {
    const auto warning = describe_decision(last_decision_, summary, status.goal_ess.value());
    if (warning) summary.warnings.insert(summary.warnings.begin(), *warning);
  } else if (stop_reason == StopReason::kTimeLimit) {
    summary.warnings.push_back(describe_time_limit(status.tuning ? RunPhase::kSampling : RunPhase::kWarmup));
  }

  status.is_finished = stop_reason == StopReason::kGoalReached || stop_reason == StopReason::kNotConverging;
  keeps_file_on_error_ = false;  // a commit that fails is not repeated
  checkpointer_.commit_and_close();
  summary.run = status.metadata;
  summary.run.seconds = context_.get_timer().get_phase_seconds();
  return {checkpointer_.can_commit() ? Run(run_.store) : make_empty_run(), std::move(summary), stop_reason};
}

}  // namespace lockstep::driver
