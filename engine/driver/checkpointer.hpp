// Keeps the latest point from which a run can be continued, and commits it to the store.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "driver/execution_context.hpp"
#include "driver/recorder.hpp"
#include "driver/run_state.hpp"
#include "io/storage/destination.hpp"
#include "io/storage/store.hpp"
#include "mcmc/warmup.hpp"

namespace lockstep::driver {

class Checkpointer {
 public:
  /// `store` is null except on the root rank, and `destination` except for a new file. `checkpoint` is the stored one,
  /// or holds only the status of a new run.
  Checkpointer(ExecutionContext& context, const target::Target& target, storage::Store* store,
               storage::Destination* destination, storage::Checkpoint checkpoint, PreviousTotals previous_totals);

  storage::Status& get_status() { return checkpoint_.status; }

  void update(const mcmc::Warmup& warmup);
  /// Collective. If it throws, the checkpoint is unchanged.
  void update(mcmc::Sampler& sampler, Recorder& recorder, const std::optional<StoppingRule>& stopping_rule);

  /// A new file must not replace an older one before its run has found initial points. Until then, nothing is
  /// committed.
  bool can_commit() const;
  void commit() { write_checkpoint(false); }
  /// After this commit, the store can only be read.
  void commit_and_close() { write_checkpoint(true); }

 private:
  void update_history(const std::vector<WarmupRound>& rounds);
  void record_tuning(const SamplerReport& report);
  void update_totals(const mcmc::Sampler& sampler, const std::vector<RejectionRunLengths>& rejection_runs);
  void update_nan_cause(mcmc::Sampler& sampler);
  void write_checkpoint(bool is_last);

  ExecutionContext& context_;
  const target::Target& target_;
  storage::Store* store_;
  storage::Destination* destination_;
  storage::Checkpoint checkpoint_;
  PreviousTotals previous_totals_;
  /// Whether the latest update was from a warm-up.
  bool is_warming_up_ = false;
  /// The position that the status's `nan_cause` describes.
  std::optional<std::vector<double>> nan_position_;
};

}  // namespace lockstep::driver
