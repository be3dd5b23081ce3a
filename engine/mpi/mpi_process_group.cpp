// The process group on MPI: a loadable module, and the only file that calls MPI.
#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <utility>

#include "driver/process_group.hpp"
#include "lockstep/error.hpp"

namespace lockstep::driver {
namespace {

/// Carries stop requests, independently of the collectives. Between two calls of `finish`, every other rank sends the
/// root exactly one request, and the root broadcasts exactly one; a rank without a request sends kNoRequest at the end.
class StopChannel {
 public:
  void open(MPI_Comm world) {
    MPI_Comm_dup(world, &communicator_);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &rank_count_);
  }

  std::optional<StopReason> poll(std::optional<StopReason> local_request) {
    if (local_request) submit(static_cast<int>(*local_request));
    while (rank_ == 0 && has_incoming_request()) receive_request();
    if (rank_ != 0) start_broadcast();
    if (!has_started_broadcast_) return {};
    int is_complete = 0;
    MPI_Test(&broadcast_, &is_complete, MPI_STATUS_IGNORE);
    return is_complete != 0 ? get_announced_request() : std::nullopt;
  }

  std::optional<StopReason> finish() {
    while (rank_ == 0 && received_count_ < rank_count_ - 1) receive_request();
    submit(kNoRequest);
    start_broadcast();
    MPI_Wait(&send_, MPI_STATUS_IGNORE);
    MPI_Wait(&broadcast_, MPI_STATUS_IGNORE);
    received_count_ = 0;
    has_sent_ = has_started_broadcast_ = false;
    return get_announced_request();
  }

 private:
  static constexpr int kNoRequest = -1;

  /// Only the first request has an effect.
  void submit(int request) {
    if (rank_ == 0 && !has_started_broadcast_) {
      announced_request_ = request;
      start_broadcast();
    } else if (rank_ != 0 && !std::exchange(has_sent_, true)) {
      sent_request_ = request;
      MPI_Isend(&sent_request_, 1, MPI_INT, 0, 0, communicator_, &send_);
    }
  }

  bool has_incoming_request() const {
    int has_message = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator_, &has_message, MPI_STATUS_IGNORE);
    return has_message != 0;
  }

  void receive_request() {
    int request = kNoRequest;
    MPI_Recv(&request, 1, MPI_INT, MPI_ANY_SOURCE, 0, communicator_, MPI_STATUS_IGNORE);
    ++received_count_;
    if (request != kNoRequest) submit(request);
  }

  void start_broadcast() {
    if (std::exchange(has_started_broadcast_, true)) return;
    MPI_Ibcast(&announced_request_, 1, MPI_INT, 0, communicator_, &broadcast_);
  }

  std::optional<StopReason> get_announced_request() const {
    if (announced_request_ == kNoRequest) return {};
    return static_cast<StopReason>(announced_request_);
  }

  MPI_Comm communicator_{};
  int rank_ = 0;
  int rank_count_ = 1;
  int received_count_ = 0;
  bool has_sent_ = false;
  int sent_request_ = kNoRequest;
  MPI_Request send_ = MPI_REQUEST_NULL;
  bool has_started_broadcast_ = false;
  int announced_request_ = kNoRequest;
  MPI_Request broadcast_ = MPI_REQUEST_NULL;
};

class MpiProcessGroup final : public ProcessGroup {
 public:
  MpiProcessGroup() {
    int is_initialised = 0;
    int thread_level = 0;
    MPI_Initialized(&is_initialised);
    must_finalise_ = is_initialised == 0;
    must_finalise_ ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_level)
                   : MPI_Query_thread(&thread_level);
    if (thread_level < MPI_THREAD_SERIALIZED)
      throw Error("MPI must be initialised with MPI_THREAD_SERIALIZED or above");
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator_);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &rank_count_);
    stop_channel_.open(MPI_COMM_WORLD);
  }
  ~MpiProcessGroup() override { finalise(); }

  void finalise() {
    if (std::exchange(must_finalise_, false)) MPI_Finalize();
  }

  std::size_t get_rank() const override { return rank_; }
  std::size_t get_rank_count() const override { return rank_count_; }
  void abandon() override { must_finalise_ = false; }

  bool gather(std::span<const std::byte> local_bytes, GatherDestination destination,
              std::vector<std::byte>& gathered_bytes, const std::function<void()>& on_wait) override {
    const std::vector<std::uint64_t> announced_sizes = exchange_sizes(local_bytes.size(), on_wait);
    if (std::ranges::count(announced_sizes, kCancelledSize) > 0) return false;
    std::vector<int> sizes;
    std::vector<int> offsets;
    std::uint64_t total_size = 0;
    for (const std::uint64_t size : announced_sizes) {
      sizes.push_back(static_cast<int>(size));
      offsets.push_back(static_cast<int>(total_size));
      total_size += size;
    }
    if (total_size > INT_MAX) throw Error("the chains' state exceeds the 2 GiB of one MPI message; use fewer chains");

    const std::lock_guard lock(mutex_);
    gathered_bytes.resize(destination == GatherDestination::kAllRanks || rank_ == 0 ? total_size : 0);
    if (destination == GatherDestination::kAllRanks) {
      MPI_Allgatherv(local_bytes.data(), sizes[rank_], MPI_BYTE, gathered_bytes.data(), sizes.data(), offsets.data(),
                     MPI_BYTE, communicator_);
    } else {
      MPI_Gatherv(local_bytes.data(), sizes[rank_], MPI_BYTE, gathered_bytes.data(), sizes.data(), offsets.data(),
                  MPI_BYTE, 0, communicator_);
    }
    return true;
  }

  void cancel_gather(const std::function<void()>& on_wait) override { exchange_sizes(kCancelledSize, on_wait); }

  std::optional<StopReason> poll_stop_request(std::optional<StopReason> local_request) override {
    const std::lock_guard lock(mutex_);
    return stop_channel_.poll(local_request);
  }

  std::optional<StopReason> finish_stop_requests() override {
    const std::lock_guard lock(mutex_);
    return stop_channel_.finish();
  }

 private:
  static constexpr std::uint64_t kCancelledSize = std::numeric_limits<std::uint64_t>::max();

  /// The first step of a gather, in which a rank waits for the slowest. The mutex is free during `on_wait`.
  std::vector<std::uint64_t> exchange_sizes(std::uint64_t local_size, const std::function<void()>& on_wait) {
    std::vector<std::uint64_t> sizes(rank_count_);
    MPI_Request request = MPI_REQUEST_NULL;
    std::unique_lock lock(mutex_);
    MPI_Iallgather(&local_size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, communicator_, &request);
    for (int is_complete = 0;; lock.lock()) {
      MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
      if (is_complete != 0) return sizes;
      lock.unlock();
      on_wait();
    }
  }

  /// Serialises the calls to MPI.
  std::mutex mutex_;
  MPI_Comm communicator_{};
  int rank_ = 0;
  int rank_count_ = 1;
  bool must_finalise_ = false;
  StopChannel stop_channel_;
};

}  // namespace
}  // namespace lockstep::driver

lockstep::driver::ProcessGroup* lockstep_get_process_group() {
  static lockstep::driver::MpiProcessGroup process_group;
  [[maybe_unused]] static const int registered = std::at_quick_exit([] { process_group.finalise(); });
  return &process_group;
}
