// Sets up an invocation's arena and process group, and keeps the ranks in step when one is cancelled.
#include "driver/execution_context.hpp"

#include <optional>
#include <utility>

#include "driver/launcher.hpp"
#include "driver/messages.hpp"
#include "io/storage/store.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::driver {
namespace {

Result make_result_without_run(StopReason stop_reason, bool is_root_rank) {
  Result result{Run(storage::create_in_memory({{.settings = {.chain_count = 1}}})), {}, stop_reason, is_root_rank};
  if (stop_reason == StopReason::kTimeLimit) result.summary.warnings = {describe_time_limit(RunPhase::kSetup)};
  return result;
}

}  // namespace

ExecutionContext::ExecutionContext(const RunOptions& options, ProcessGroup* process_group)
    : options_(options),
      process_group_(process_group),
      timer_(options),
      stop_monitor_(options, timer_, process_group) {}

Result ExecutionContext::execute(const RunOptions& options, const std::function<Result(ExecutionContext&)>& job) {
  ExecutionContext context(options, options.across_ranks ? join_launched_processes() : nullptr);
  std::optional<Result> result;
  try {
    parallel::run_in_arena(options.threads ? *options.threads : parallel::get_default_thread_count(), [&] {
      const CancellableSection setup(context.stop_monitor_, kGraceSeconds);
      result = job(context);
    });
  } catch (const core::Cancelled&) {
    return make_result_without_run(context.complete_cancellation(), context.is_root_rank());
  } catch (...) {
    if (context.process_group_ != nullptr) context.process_group_->abandon();
    throw;
  }
  return std::move(result).value();
}

std::size_t ExecutionContext::get_rank() const { return process_group_ != nullptr ? process_group_->get_rank() : 0; }

std::size_t ExecutionContext::get_rank_count() const {
  return process_group_ != nullptr ? process_group_->get_rank_count() : 1;
}

mcmc::Bytes ExecutionContext::all_gather(std::span<const std::byte> local_bytes) {
  if (process_group_ == nullptr) return Communicator::all_gather(local_bytes);
  mcmc::Bytes gathered_bytes;
  gather(local_bytes, GatherDestination::kAllRanks, gathered_bytes);
  return gathered_bytes;
}

void ExecutionContext::gather_at_root(std::span<const std::byte> local_bytes, mcmc::Bytes& gathered_bytes) {
  gather(local_bytes, GatherDestination::kRootRank, gathered_bytes);
}

void ExecutionContext::gather(std::span<const std::byte> local_bytes, GatherDestination destination,
                              mcmc::Bytes& gathered_bytes) {
  if (!has_cancelled_gather_) {
    has_cancelled_gather_ =
        !process_group_->gather(local_bytes, destination, gathered_bytes, [this] { stop_monitor_.poll_if_due(); });
  }
  if (has_cancelled_gather_) throw core::Cancelled{};
}

StopReason ExecutionContext::run_to_stop(const std::function<StopReason()>& work) {
  try {
    const StopReason stop_reason = work();
    stop_monitor_.finish();
    return stop_reason;
  } catch (const core::Cancelled&) {
    return complete_cancellation();
  }
}

StopReason ExecutionContext::complete_cancellation() {
  if (process_group_ != nullptr && !has_cancelled_gather_)
    process_group_->cancel_gather([this] { stop_monitor_.poll_if_due(); });
  return stop_monitor_.finish().value_or(StopReason::kCancelled);
}

}  // namespace lockstep::driver
