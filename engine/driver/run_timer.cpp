// Phase durations, commit times and batch sizes.
#include "driver/run_timer.hpp"

#include <algorithm>

namespace lockstep::driver {
namespace {

/// A run that ends sooner commits only once, which is much cheaper than twice.
constexpr double kFirstCommitSeconds = 0.5;
/// The longest duration of a batch that still gives a prompt response to a signal.
constexpr double kBatchSeconds = 0.15;
/// Bounds the extrapolation from the timing of a short batch.
constexpr std::size_t kMaxBatchGrowthFactor = 128;

}  // namespace

RunTimer::RunTimer(const RunOptions& options)
    : start_time_(options.start_time.value_or(std::chrono::steady_clock::now())),
      commit_interval_(options.commit_seconds),
      next_commit_time_(std::min(kFirstCommitSeconds, commit_interval_)) {}

void RunTimer::add_phase_seconds(const RunMetadata::Seconds& earlier) {
  using Seconds = RunMetadata::Seconds;
  for (const Phase phase : {&Seconds::setup, &Seconds::warmup, &Seconds::sampling, &Seconds::diagnostics}) {
    phase_seconds_.*phase += earlier.*phase;
  }
}

void RunTimer::enter_phase(Phase phase) {
  const double now = get_elapsed_seconds();
  phase_seconds_.*phase_ += now - phase_start_time_;
  phase_start_time_ = now;
  phase_ = phase;
}

RunMetadata::Seconds RunTimer::get_phase_seconds() {
  enter_phase(phase_);
  RunMetadata::Seconds seconds = phase_seconds_;
  seconds.total = seconds.setup + seconds.warmup + seconds.sampling + seconds.diagnostics;
  return seconds;
}

double RunTimer::get_elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
}

void RunTimer::record_batch(std::size_t draw_count, double seconds) {
  const double batch_seconds = std::min(kBatchSeconds, commit_interval_);
  seconds_per_draw_ = seconds / static_cast<double>(draw_count);
  const auto max_draw_count = static_cast<double>(std::max(batch_draw_count_, kMaxBatchGrowthFactor * draw_count));
  batch_draw_count_ = static_cast<std::size_t>(std::clamp(batch_seconds / seconds_per_draw_, 1.0, max_draw_count));
}

}  // namespace lockstep::driver
