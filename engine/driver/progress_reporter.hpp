// Calls the `progress` hook about ten times a second.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include "driver/run_timer.hpp"
#include "lockstep/sample.hpp"
#include "mcmc/warmup.hpp"

namespace lockstep::driver {

class ProgressReporter {
 public:
  /// `hook` may be empty.
  ProgressReporter(std::function<void(const Progress&)> hook, const RunTimer& timer)
      : hook_(std::move(hook)), timer_(timer) {}

  void report_warmup(const mcmc::Warmup& warmup);
  /// `expected_draw_count` is 0 if there is no estimate yet.
  void report_sampling(const mcmc::Sampler& sampler, std::size_t draw_count, std::size_t expected_draw_count);
  /// Does nothing unless sampling has been reported: only then can a check take long.
  void report_checking();
  /// Keeps the R-hat and the ESS of `check` for later reports.
  void record_check(const Summary& check);

 private:
  /// Returns whether a report is due, and if so restarts the interval.
  bool start_report();

  std::function<void(const Progress&)> hook_;
  const RunTimer& timer_;
  Progress progress_;
};

}  // namespace lockstep::driver
