// RAII handles for HDF5's C API, and conversion of its failures to exceptions.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string_view>
#include <utility>

#include "lockstep/error.hpp"

namespace lockstep::hdf5 {

/// Must be held around every use of HDF5, which is not thread safe in every build. It is recursive. While it is held,
/// HDF5 prints no errors and loads no plugin, so that a file cannot cause a shared library to run.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  /// The host program's setting, which the destructor restores.
  unsigned plugin_mask_ = 0;
};

/// A file is shorter than its superblock states.
class TruncatedFileError : public Error {
 public:
  using Error::Error;
};

/// Throws an Error: "cannot `action`: " and the innermost cause on HDF5's error stack.
[[noreturn]] void throw_last_error(std::string_view action);

/// Returns the result of an HDF5 call, or throws Error if it is negative.
template <class Result>
Result check(Result result, std::string_view action) {
  if (result < 0) throw_last_error(action);
  return result;
}

/// Owns an identifier of any kind: a file, group, dataset, attribute, space, type or property list.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  bool is_valid() const { return id_ >= 0; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

}  // namespace lockstep::hdf5
