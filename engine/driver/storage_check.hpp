// Checks before a run that its store can hold the draws.
#pragma once

#include "io/storage/store.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::driver {

/// Reports the size of the draws at the goal of `status` to the `message` hook.
/// Throws InsufficientStorageError if it exceeds the free space of `store`.
void check_available_storage(const storage::Store& store, const storage::Status& status, const Hooks& hooks);

}  // namespace lockstep::driver
