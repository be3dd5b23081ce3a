// Per-thread objects on oneTBB's thread-specific table.
#include "parallel/per_thread.hpp"

#include <tbb/enumerable_thread_specific.h>

namespace lockstep::parallel {

struct PerThreadStorage::Table : tbb::enumerable_thread_specific<std::shared_ptr<void>> {};

PerThreadStorage::PerThreadStorage(std::function<std::shared_ptr<void>()> make_object)
    : make_object_(std::move(make_object)), table_(std::make_unique<Table>()) {}

PerThreadStorage::~PerThreadStorage() = default;

void* PerThreadStorage::get_local() {
  std::shared_ptr<void>& object = table_->local();
  if (object == nullptr) object = make_object_();
  return object.get();
}

}  // namespace lockstep::parallel
