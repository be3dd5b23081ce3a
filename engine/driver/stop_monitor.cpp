// Polls the sources of stop requests.
#include "driver/stop_monitor.hpp"

namespace lockstep::driver {

std::optional<StopReason> StopMonitor::poll() {
  const std::lock_guard lock(mutex_);
  const double now = timer_.get_elapsed_seconds();
  // A cancellation overrides the time limit, since it also suppresses the summary.
  if (local_request_ != StopReason::kCancelled && options_.hooks.cancelled && options_.hooks.cancelled()) {
    local_request_ = StopReason::kCancelled;
  }
  if (!local_request_ && options_.max_time && now >= *options_.max_time) local_request_ = StopReason::kTimeLimit;

  if (!request_) request_time_ = now;
  request_ = process_group_ != nullptr ? process_group_->poll_stop_request(local_request_) : local_request_;
  return request_;
}

bool StopMonitor::is_overdue(double grace_seconds) {
  if (!poll()) return false;
  const std::lock_guard lock(mutex_);
  return timer_.get_elapsed_seconds() >= request_time_ + grace_seconds;
}

std::optional<StopReason> StopMonitor::finish() {
  return process_group_ != nullptr ? process_group_->finish_stop_requests() : request_;
}

Result run_under_active_poller(RunOptions& options, const std::function<Result()>& run) {
  options.hooks.cancelled = [poller = core::get_active_poller()] {
    return poller != nullptr && poller->is_cancelled();
  };
  Result result = run();
  if (result.stop_reason == StopReason::kCancelled) throw core::Cancelled{};
  return result;
}

}  // namespace lockstep::driver
