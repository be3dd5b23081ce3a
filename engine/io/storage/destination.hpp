// An output file, which is written under a temporary name and renamed atomically once it is consistent.
#pragma once

#include <filesystem>
#include <future>
#include <memory>
#include <span>

#include "io/storage/disk_file.hpp"
#include "lockstep/run.hpp"

namespace lockstep::storage {

class Destination {
 public:
  /// Throws Error if `path` is one of `inputs`, is in use by a run, or exists and `if_exists` is kRefuse.
  Destination(const std::filesystem::path& path, IfExists if_exists, std::span<const std::filesystem::path> inputs);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  /// Removes a file that was never published.
  ~Destination();

  /// Initially empty, and locked.
  const std::shared_ptr<DiskFile>& file() const { return file_; }
  /// Whether `publish` will replace an existing file.
  bool will_replace() const { return replaced_ != nullptr; }
  /// Starts to sync an unpublished file on another thread, so that `publish` has less to wait for.
  void start_background_sync();
  /// Syncs the file, renames it, and syncs its directory. Later calls have no effect.
  void publish();

 private:
  bool try_reserve(const std::filesystem::path& name, std::span<const std::filesystem::path> inputs);

  std::filesystem::path target_path_;
  std::filesystem::path temporary_path_;
  std::shared_ptr<DiskFile> file_;
  /// The existing file, which is locked so that no other process resumes it before it is replaced.
  std::unique_ptr<DiskFile> replaced_;
  std::future<void> background_sync_;
};

/// Opens an existing run file for writing. Throws Error if another run or program is writing to it.
std::shared_ptr<DiskFile> open_locked(const std::filesystem::path& path);

}  // namespace lockstep::storage
