// An open file descriptor. Tests derive from it to record each change to the file, or to inject a failure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "lockstep/error.hpp"

namespace lockstep::storage {

/// An Error whose message starts with the name of its file.
class FileError : public Error {
 public:
  FileError(const std::filesystem::path& file, std::string_view cause);
};

/// Throws a FileError "`file`: cannot `action`: " with the cause from errno.
[[noreturn]] void throw_system_error(const std::filesystem::path& file, std::string_view action);

/// Makes the entries of `directory` durable. Throws FileError.
void sync_directory(const std::filesystem::path& directory);

/// Each method throws FileError.
class DiskFile {
 public:
  /// `flags` are those of open(2). `name` identifies the file in messages. The descriptor is never 0, 1 or 2, and
  /// a file that receives the standard output or error cannot be opened for writing.
  DiskFile(const std::filesystem::path& path, int flags, std::filesystem::path name);
  DiskFile(const DiskFile&) = delete;
  DiskFile& operator=(const DiskFile&) = delete;
  virtual ~DiskFile();

  const std::filesystem::path& name() const { return name_; }
  std::uint64_t size() const;
  /// Whether `path` resolves to this file.
  bool is_at(const std::filesystem::path& path) const;
  /// Whether this is a regular file with exactly one hard link.
  bool has_single_link() const;

  /// Bytes beyond the end of the file read as zero.
  void read(std::uint64_t address, std::span<std::byte> bytes) const;
  virtual void write(std::uint64_t address, std::span<const std::byte> bytes);
  virtual void resize(std::uint64_t size);
  /// Returns when all earlier writes are durable.
  virtual void sync();
  /// Starts writeback without waiting for it, which shortens a later `sync`.
  void start_sync() const;

  /// Excludes a second run and HDF5's writers, but not readers. Returns false if one of the former holds a lock.
  bool try_lock() const;
  void unlock() const;

 private:
  int descriptor_ = -1;
  std::filesystem::path name_;
};

}  // namespace lockstep::storage
