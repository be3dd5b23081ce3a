// Reusable objects for concurrent tasks.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace lockstep::core {

/// Holds as many objects as were ever in use at once. It must outlive its leases.
template <class T>
class ObjectPool {
  struct Releaser {
    ObjectPool* pool;
    void operator()(T* object) const {
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.push_back(object);
    }
  };

 public:
  /// Exclusive use of one object, which returns to the pool with the lease's destruction.
  using Lease = std::unique_ptr<T, Releaser>;

  /// `make_object` may be called from several threads at once.
  explicit ObjectPool(std::function<std::unique_ptr<T>()> make_object) : make_object_(std::move(make_object)) {}

  /// Takes the most recently released object, or makes one.
  Lease acquire() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      std::unique_ptr<T> object = make_object_();
      lock.lock();
      objects_.push_back(std::move(object));
      idle_.reserve(objects_.capacity());  // so that a release never allocates
      return Lease(objects_.back().get(), {this});
    }
    T* object = idle_.back();
    idle_.pop_back();
    return Lease(object, {this});
  }

 private:
  std::function<std::unique_ptr<T>()> make_object_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> objects_;
  std::vector<T*> idle_;
};

}  // namespace lockstep::core
