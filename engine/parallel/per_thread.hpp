// An object for each thread that asks for one.
#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace lockstep::parallel {

/// The untyped storage of PerThread, which keeps oneTBB out of this header.
class PerThreadStorage {
 public:
  explicit PerThreadStorage(std::function<std::shared_ptr<void>()> make_object);
  ~PerThreadStorage();

  void* get_local();

 private:
  struct Table;

  std::function<std::shared_ptr<void>()> make_object_;
  std::unique_ptr<Table> table_;
};

/// Unlike `thread_local` objects, these belong to one instance and are destroyed with it.
template <class T>
class PerThread {
 public:
  /// `make_object` may be called from several threads at once.
  explicit PerThread(std::function<T()> make_object)
      : storage_([make_object = std::move(make_object)] { return std::make_shared<T>(make_object()); }) {}

  /// The calling thread's object, which its first call constructs.
  T& get_local() { return *static_cast<T*>(storage_.get_local()); }

 private:
  PerThreadStorage storage_;
};

}  // namespace lockstep::parallel
