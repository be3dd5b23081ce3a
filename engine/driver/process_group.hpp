// The processes that a launcher started together. MPI takes milliseconds to load, so it is linked into a module that
// is loaded only under a launcher. This interface is all that the engine sees of it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/sample.hpp"

namespace lockstep::driver {

enum class GatherDestination : bool { kRootRank, kAllRanks };

class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;

  virtual std::size_t get_rank() const = 0;
  virtual std::size_t get_rank_count() const = 0;

  /// Collective. Concatenates the `local_bytes` of all ranks in rank order, and calls `on_wait` repeatedly until all
  /// have arrived. Returns false, without any bytes, if a rank called `cancel_gather` instead.
  virtual bool gather(std::span<const std::byte> local_bytes, GatherDestination destination,
                      std::vector<std::byte>& gathered_bytes, const std::function<void()>& on_wait) = 0;
  /// Takes the place of this rank's next `gather`, and makes that of every other rank return false.
  virtual void cancel_gather(const std::function<void()>& on_wait) = 0;

  /// Does not block, and may be called while another thread is in `gather`. It passes `local_request` to the root
  /// rank, which announces the first request of any rank. Returns that request once the announcement has arrived.
  virtual std::optional<StopReason> poll_stop_request(std::optional<StopReason> local_request) = 0;
  /// Collective. Completes the pending messages of `poll_stop_request`, returns the announced request, and resets it.
  virtual std::optional<StopReason> finish_stop_requests() = 0;

  /// Marks this process as failed, so that it does not wait for the others when it exits.
  virtual void abandon() = 0;
};

}  // namespace lockstep::driver

/// The entry point of the module. It initialises MPI on the first call.
extern "C" lockstep::driver::ProcessGroup* lockstep_get_process_group();
