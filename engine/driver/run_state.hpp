// The part of a checkpoint that only the release which wrote it can read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "driver/recorder.hpp"
#include "driver/stopping_rule.hpp"
#include "io/storage/record.hpp"
#include "mcmc/communicator.hpp"

namespace lockstep::driver {

/// The totals of the samplers that preceded the latest warm-up. They are zero unless the run has been tuned again.
struct PreviousTotals {
  /// Empty, or one for each chain.
  std::vector<ChainStatistics> activity;
  std::uint64_t nan_count = 0;
  std::uint64_t evaluation_count = 0;
  /// The number of entries at the start of the checkpoint's history that belong to earlier warm-ups.
  std::size_t warmup_round_count = 0;
};

struct RunState {
  /// Whether `chains` is from `Warmup::save()`, and not from `Sampler::save()`.
  bool is_warming_up = true;
  mcmc::Bytes chains;
  /// Empty during warm-up, and if the goal is a draw count.
  std::optional<StoppingRule> stopping_rule;
  /// One for each block after warm-up.
  std::vector<RejectionRunLengths> rejection_runs;
  PreviousTotals previous_totals;
};

mcmc::Bytes encode_run_state(const RunState& state);
/// Empty if another release wrote `bytes`. Throws Error if this one did, and they are damaged.
std::optional<RunState> decode_run_state(std::span<const std::byte> bytes);

}  // namespace lockstep::driver
