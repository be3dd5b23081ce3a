// All that depends on the clock: the duration of each phase, the times of commits, and the size of a batch of draws.
// None of it changes a draw.
#pragma once

#include <chrono>
#include <cstddef>

#include "lockstep/sample.hpp"

namespace lockstep::driver {

class RunTimer {
 public:
  using Phase = double RunMetadata::Seconds::*;

  /// The timer starts in the phase `setup`.
  explicit RunTimer(const RunOptions& options);

  /// Includes the durations of the run's earlier invocations in `get_phase_seconds()`.
  void add_phase_seconds(const RunMetadata::Seconds& earlier);
  void enter_phase(Phase phase);
  RunMetadata::Seconds get_phase_seconds();
  /// The time since the start of this invocation.
  double get_elapsed_seconds() const;

  bool is_commit_due() const { return get_elapsed_seconds() >= next_commit_time_; }
  void record_commit() { next_commit_time_ = get_elapsed_seconds() + commit_interval_; }

  /// The number of draws of each chain in the next batch. The threads synchronise only between batches.
  std::size_t get_batch_draw_count() const { return batch_draw_count_; }
  void record_batch(std::size_t draw_count, double seconds);
  /// NaN before the first batch.
  double get_seconds_per_draw() const { return seconds_per_draw_; }

 private:
  std::chrono::steady_clock::time_point start_time_;
  double commit_interval_;
  RunMetadata::Seconds phase_seconds_{0, 0, 0, 0, 0};
  Phase phase_ = &RunMetadata::Seconds::setup;
  /// These two are in seconds since `start_time_`.
  double phase_start_time_ = 0;
  double next_commit_time_;

  std::size_t batch_draw_count_ = 1;
  double seconds_per_draw_ = kUndefined;
};

}  // namespace lockstep::driver
