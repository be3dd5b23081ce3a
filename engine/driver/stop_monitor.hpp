// Turns the `cancelled` hook and the time limit, of any rank, into a request to stop, and cancels long work on it.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "core/cancellation.hpp"
#include "driver/process_group.hpp"
#include "driver/run_timer.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::driver {

/// How long work may continue after a stop request if cancelling it would discard progress. It is two ordinary batches.
inline constexpr double kGraceSeconds = 0.3;

class StopMonitor {
 public:
  /// `process_group` is null for a single process.
  StopMonitor(const RunOptions& options, const RunTimer& timer, ProcessGroup* process_group)
      : options_(options), timer_(timer), process_group_(process_group) {}

  /// The first stop request of any rank, or empty. Any thread may call it.
  std::optional<StopReason> poll();
  /// Calls `poll` at most ten times a second. A rank that waits for others must keep forwarding stop requests.
  void poll_if_due() { periodic_poller_.is_cancelled(); }
  /// Whether `poll` has been returning a request for at least `grace_seconds`.
  bool is_overdue(double grace_seconds);
  /// Collective. Returns the request that all ranks agree on. `poll` must not be called afterwards.
  std::optional<StopReason> finish();

 private:
  const RunOptions& options_;
  const RunTimer& timer_;
  ProcessGroup* process_group_;

  std::mutex mutex_;
  std::optional<StopReason> local_request_;
  std::optional<StopReason> request_;
  double request_time_ = 0;
  /// Only limits the rate of polling: it never cancels.
  core::CancellationPoller periodic_poller_{[this] {
    poll();
    return false;
  }};
};

/// While it exists, core::check_cancellation throws on this thread and in its tasks once `predicate` has been true.
class CancellableSection {
 public:
  explicit CancellableSection(std::function<bool()> predicate) : poller_(std::move(predicate)), scope_(&poller_) {}
  /// Cancels `grace_seconds` after a stop request.
  CancellableSection(StopMonitor& monitor, double grace_seconds)
      : CancellableSection([&monitor, grace_seconds] { return monitor.is_overdue(grace_seconds); }) {}

 private:
  core::CancellationPoller poller_;
  core::CancellationScope scope_;
};

/// For a run that is one step of a larger computation. Connects the `cancelled` hook of `options` to the caller's
/// active poller, calls `run`, and throws core::Cancelled if that was cancelled.
Result run_under_active_poller(RunOptions& options, const std::function<Result()>& run);

}  // namespace lockstep::driver
