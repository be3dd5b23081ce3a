// Cooperative cancellation of long loops.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>

namespace lockstep::core {

/// Thrown by `check_cancellation`. It is not a std::exception, so that a handler of errors does not intercept it.
struct Cancelled {};

/// Calls a predicate at most once per `interval`, on one thread at a time. Once it is true, the poller stays cancelled.
class CancellationPoller {
 public:
  using Clock = std::chrono::steady_clock;

  /// An empty `predicate` never cancels.
  explicit CancellationPoller(std::function<bool()> predicate,
                              Clock::duration interval = std::chrono::milliseconds(100));

  bool is_cancelled();

 private:
  std::function<bool()> predicate_;
  Clock::duration interval_;
  std::mutex mutex_;
  std::atomic<Clock::time_point> next_poll_time_;
  std::atomic<bool> cancelled_ = false;
};

/// Makes `poller` the calling thread's active poller for the lifetime of the scope; null disables cancellation.
/// The functions of `parallel` pass the active poller on to their tasks.
class CancellationScope {
 public:
  explicit CancellationScope(CancellationPoller* poller);
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope();

 private:
  CancellationPoller* previous_;
};

/// Null outside any scope.
CancellationPoller* get_active_poller();

/// Throws Cancelled if the active poller is cancelled. It reads the clock, which takes about 25 ns.
void check_cancellation();

}  // namespace lockstep::core
