// A value that is computed on first use.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "parallel/parallel.hpp"

namespace lockstep::model {

/// Thread-safe.
template <class T>
class Lazy {
 public:
  /// Calls `compute` unless an earlier call has succeeded.
  const T& get(const std::function<T()>& compute) const {
    const std::scoped_lock lock(mutex_);
    // Isolation keeps this thread from running, while it holds the lock, another task that needs the same value.
    if (!value_) parallel::run_isolated([&] { value_ = std::make_unique<T>(compute()); });
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<T> value_;
};

}  // namespace lockstep::model
