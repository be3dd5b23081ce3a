// The loop of a run: warm-up, sampling and convergence checks, with a commit every few seconds.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/checkpointer.hpp"
#include "driver/execution_context.hpp"
#include "driver/progress_reporter.hpp"
#include "driver/recorder.hpp"
#include "driver/run_state.hpp"
#include "io/storage/destination.hpp"
#include "io/storage/store.hpp"
#include "mcmc/warmup.hpp"
#include "target/map.hpp"

namespace lockstep::driver {

/// What one invocation of a run samples, and where it stores the draws. Every rank has its own.
struct RunContext {
  const target::Target& target;
  /// From the unconstrained coordinates to the elements of the header's variables.
  const target::Map& map;
  const storage::Header& header;
  /// Null except on the root rank.
  std::shared_ptr<storage::Store> store;
  /// Null except on the root rank of a run with a new file.
  storage::Destination* destination = nullptr;
  /// The number of draws of each chain in the store at the start. It exceeds the checkpoint's if the previous
  /// invocation failed or was cancelled within a batch.
  std::size_t stored_draw_count = 0;
  StoppingOptions stopping_options;
};

/// Every rank makes the same calls: one of the three that return a Result, once.
class Campaign {
 public:
  /// `checkpoint.status` holds the goal.
  Campaign(ExecutionContext& context, RunContext run, storage::Checkpoint checkpoint,
           PreviousTotals previous_totals = {});

  Result run_from_warmup(mcmc::Warmup warmup);
  /// Without a `stopping_rule`, a new one starts.
  Result run_from_sampler(mcmc::Sampler sampler, const std::optional<StoppingRule>& stopping_rule,
                          std::vector<RejectionRunLengths> rejection_runs);
  /// Tunes a new sampler for a run whose checkpoint cannot be continued, unless its stored draws meet the goal.
  Result run_with_retuning(mcmc::Warmup warmup);

 private:
  /// The root rank's decisions for the next round of warm-up or batch of draws.
  struct ControlMessage {
    std::optional<StopReason> stop_reason;
    bool must_commit = false;
    /// Whether the checkpoint in memory is to be updated, with or without a commit.
    bool must_update_checkpoint = false;
    std::size_t batch_draw_count = 1;
  };

  Result run_and_finish(const std::function<StopReason()>& work);
  ControlMessage broadcast_control_message();
  void report_warning(const std::string& warning) const;

  StopReason warm_up_and_sample(mcmc::Warmup& warmup);
  std::optional<StopReason> warm_up(mcmc::Warmup& warmup);
  void advance_warmup(mcmc::Warmup& warmup);

  StopReason start_sampling(mcmc::Sampler& sampler, std::vector<RejectionRunLengths> rejection_runs);
  StopReason sample_to_goal(mcmc::Sampler& sampler, Recorder& recorder);
  void run_batch(Recorder& recorder, std::size_t end_draw_count);

  bool is_goal_already_met();
  std::optional<StopReason> check_convergence(StoppingRule& stopping_rule, DrawCost cost);
  DrawCost get_draw_cost(const mcmc::Sampler& sampler) const;
  Summary summarise_draws(double min_ess, bool includes_derived);
  Summary make_final_summary(StopReason stop_reason);
  Result finish(StopReason stop_reason);

  ExecutionContext& context_;
  RunContext run_;
  Checkpointer checkpointer_;
  ProgressReporter progress_reporter_;
  /// Empty if the goal is a draw count.
  std::optional<StoppingRule> stopping_rule_;
  /// These two are on the root rank only.
  std::optional<Summary> last_check_;
  StoppingRule::Decision last_decision_ = StoppingRule::Decision::kContinue;
  /// False while a failure should leave no file, so that the corrected command is not refused for an existing output.
  bool keeps_file_on_error_ = true;
};

}  // namespace lockstep::driver
