// The library-wide lock, and HDF5's error stack as one line of text.
#include "io/hdf5/handle.hpp"

#include <fmt/core.h>

#include <string>

namespace lockstep::hdf5 {
namespace {

std::recursive_mutex& get_library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

Lock::Lock() : lock_(get_library_mutex()) {
  // A thread-safe build has one error stack for each thread.
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLget_loading_state(&plugin_mask_);
  H5PLset_loading_state(0);
}

Lock::~Lock() { H5PLset_loading_state(plugin_mask_); }

void throw_last_error(std::string_view action) {
  struct Cause {
    std::string description = "unknown HDF5 error";
    bool is_truncation = false;
  } cause;
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* result) -> herr_t {
    if (depth == 0 && error->desc != nullptr)
      *static_cast<Cause*>(result) = {error->desc, error->min_num == H5E_TRUNCATED};
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &cause);
  const std::string message = fmt::format("cannot {}: {}", action, cause.description);
  if (cause.is_truncation) throw TruncatedFileError(message);
  throw Error(message);
}

Handle::~Handle() {
  if (!is_valid()) return;
  const Lock lock;
  H5Idec_ref(id_);
}

}  // namespace lockstep::hdf5
