// Fills in a run's Progress.
#include "driver/progress_reporter.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::driver {

bool ProgressReporter::start_report() {
  constexpr double kIntervalSeconds = 0.1;
  if (!hook_ || timer_.get_elapsed_seconds() < progress_.elapsed_seconds + kIntervalSeconds) return false;
  progress_.elapsed_seconds = timer_.get_elapsed_seconds();
  return true;
}

void ProgressReporter::report_warmup(const mcmc::Warmup& warmup) {
  if (!start_report()) return;
  progress_.phase = warmup.get_phase_name();
  if (!warmup.get_history().empty()) {
    progress_.completed_count = warmup.get_history().back().step_count;
    progress_.acceptance = warmup.get_history().back().acceptance;
  }
  hook_(progress_);
}

void ProgressReporter::report_sampling(const mcmc::Sampler& sampler, std::size_t draw_count,
                                       std::size_t expected_draw_count) {
  if (!start_report()) return;
  progress_.phase = "sampling";
  progress_.is_warming_up = false;
  progress_.completed_count = draw_count;
  progress_.expected_draw_count = expected_draw_count;
  // The acceptance rate is that of the first block, since the others may be on other ranks.
  const mcmc::TransitionStatistics& total = sampler.get_block(0).total_statistics;
  const std::size_t lane_count = std::min(sampler.get_chain_count(), simd::kLanes);
  progress_.acceptance = std::accumulate(total.acceptance_sum.begin(), total.acceptance_sum.begin() + lane_count, 0.0) /
                         static_cast<double>(lane_count * total.step_count);
  progress_.remaining_seconds =
      expected_draw_count > draw_count
          ? static_cast<double>(expected_draw_count - draw_count) * timer_.get_seconds_per_draw()
          : kUndefined;
  hook_(progress_);
}

void ProgressReporter::report_checking() {
  if (progress_.is_warming_up) return;
  progress_.phase = "checking";
  progress_.remaining_seconds = kUndefined;
  hook_(progress_);
}

void ProgressReporter::record_check(const Summary& check) {
  progress_.r_hat = check.max_r_hat;
  progress_.ess = check.min_ess;
}

}  // namespace lockstep::driver
