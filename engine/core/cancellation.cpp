// The active poller of each thread.
#include "core/cancellation.hpp"

#include <utility>

namespace lockstep::core {
namespace {

constinit thread_local CancellationPoller* active_poller = nullptr;

}  // namespace

CancellationPoller::CancellationPoller(std::function<bool()> predicate, Clock::duration interval)
    : predicate_(std::move(predicate)), interval_(interval), next_poll_time_(Clock::now() + interval) {}

bool CancellationPoller::is_cancelled() {
  if (cancelled_ || !predicate_ || Clock::now() < next_poll_time_.load()) return cancelled_;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    if (predicate_()) cancelled_ = true;
    next_poll_time_ = Clock::now() + interval_;
  }
  return cancelled_;
}

CancellationScope::CancellationScope(CancellationPoller* poller) : previous_(std::exchange(active_poller, poller)) {}

CancellationScope::~CancellationScope() { active_poller = previous_; }

CancellationPoller* get_active_poller() { return active_poller; }

void check_cancellation() {
  if (active_poller != nullptr && active_poller->is_cancelled()) throw Cancelled{};
}

}  // namespace lockstep::core
