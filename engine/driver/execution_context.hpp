// The threads, the ranks, the timer and the stop requests of one invocation of a run.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "driver/process_group.hpp"
#include "driver/run_timer.hpp"
#include "driver/stop_monitor.hpp"
#include "lockstep/sample.hpp"
#include "mcmc/communicator.hpp"

namespace lockstep::driver {

/// Every collective operation throws core::Cancelled if another rank has been cancelled before reaching it.
class ExecutionContext final : public mcmc::Communicator {
 public:
  /// Calls `job` in an arena of the threads that `options` request, under a poller for the set-up of the run.
  /// If `job` is cancelled, the result is an empty run.
  static Result execute(const RunOptions& options, const std::function<Result(ExecutionContext&)>& job);

  const RunOptions& get_options() const { return options_; }
  RunTimer& get_timer() { return timer_; }
  StopMonitor& get_stop_monitor() { return stop_monitor_; }

  std::size_t get_rank() const override;
  std::size_t get_rank_count() const override;
  /// The root rank owns the store, and makes the decisions that depend on the draws or the clock.
  bool is_root_rank() const { return get_rank() == 0; }

  mcmc::Bytes all_gather(std::span<const std::byte> local_bytes) override;
  /// As `all_gather`, but only the root rank receives. Requires several ranks.
  void gather_at_root(std::span<const std::byte> local_bytes, mcmc::Bytes& gathered_bytes);

  /// The `local_values` of all ranks, in rank order.
  template <class T>
  std::vector<T> gather_values(std::span<const T> local_values) {
    static_assert(std::is_trivially_copyable_v<T>);
    const mcmc::Bytes bytes = all_gather(std::as_bytes(local_values));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }
  /// The root rank's `value`.
  template <class T>
  T broadcast(const T& value) {
    return get_rank_count() == 1 ? value : gather_values(std::span(&value, is_root_rank() ? 1 : 0)).front();
  }

  /// Collective. Calls `work`, which makes the invocation's last collective operations, and returns its result. If it
  /// is cancelled on any rank, then it is on all, and they return the reason for the cancellation.
  StopReason run_to_stop(const std::function<StopReason()>& work);

 private:
  ExecutionContext(const RunOptions& options, ProcessGroup* process_group);

  void gather(std::span<const std::byte> local_bytes, GatherDestination destination, mcmc::Bytes& gathered_bytes);
  StopReason complete_cancellation();

  const RunOptions& options_;
  /// Null for a single process.
  ProcessGroup* process_group_;
  RunTimer timer_;
  StopMonitor stop_monitor_;
  bool has_cancelled_gather_ = false;
};

}  // namespace lockstep::driver
