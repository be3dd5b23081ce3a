// Reservation of an output's name, and the atomic rename.
#include "io/storage/destination.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "lockstep/error.hpp"

namespace lockstep::storage {
namespace {

namespace fs = std::filesystem;

/// A dangling symbolic link also occupies its name.
bool is_name_in_use(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

[[noreturn]] void throw_in_use(const fs::path& path) {
  throw Error(fmt::format("{} is in use: another run or program is writing to it", path.string()));
}

void check_not_input(const fs::path& path, std::span<const fs::path> inputs) {
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, ignored)) {
      throw Error(fmt::format("{} is an input of this command, so it cannot be the output", path.string()));
    }
  }
}

void check_replaceable(const fs::path& path, IfExists if_exists) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    throw Error(fmt::format("{} is a dangling symbolic link, so it cannot be the output; remove it, or name its target",
                            path.string()));
  }
  if (!fs::is_regular_file(path, ignored)) {
    throw Error(fmt::format("{} is not a regular file, so it cannot be the output", path.string()));
  }
  if (if_exists == IfExists::kRefuse) throw OutputExistsError(path);
}

fs::path make_numbered_path(const fs::path& path, std::size_t number) {
  if (number == 1) return path;
  return path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
}

}  // namespace

Destination::Destination(const fs::path& path, IfExists if_exists, std::span<const fs::path> inputs) {
  if (if_exists == IfExists::kNumber) {
    std::size_t number = 1;
    while (is_name_in_use(make_numbered_path(path, number)) || !try_reserve(make_numbered_path(path, number), inputs))
      ++number;
    return;
  }
  if (is_name_in_use(path)) {
    check_not_input(path, inputs);
    check_replaceable(path, if_exists);
    replaced_ = std::make_unique<DiskFile>(path, O_RDWR, path);
    if (!replaced_->try_lock()) throw_in_use(path);
  }
  if (!try_reserve(path, inputs)) throw_in_use(path);
  // The new file inherits the permissions of the old one, if the file system has permissions.
  std::error_code ignored;
  if (will_replace()) fs::permissions(temporary_path_, fs::status(path, ignored).permissions(), ignored);
}

bool Destination::try_reserve(const fs::path& name, std::span<const fs::path> inputs) {
  // If `name` is a symbolic link, its target is replaced.
  const fs::path target = will_replace() ? fs::canonical(name) : fs::absolute(name);
  const fs::path partial = target.parent_path() / fmt::format("{}.lockstep-partial", target.filename().string());
  check_not_input(partial, inputs);
  auto file = std::make_shared<DiskFile>(partial, O_RDWR | O_CREAT | O_NOFOLLOW, name);
  if (!file->try_lock() || !file->is_at(partial)) return false;
  if (!file->has_single_link()) throw FileError(partial, "it is a hard link or a special file; remove it");
  if (file->size() > 0) file->resize(0);
  target_path_ = target;
  temporary_path_ = partial;
  file_ = std::move(file);
  return true;
}

Destination::~Destination() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void Destination::start_background_sync() {
  if (temporary_path_.empty()) return;
  if (background_sync_.valid()) {
    if (background_sync_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) return;
    background_sync_.get();
  }
  background_sync_ = std::async([file = file_] { file->sync(); });
}

void Destination::publish() {
  if (temporary_path_.empty()) return;
  if (background_sync_.valid()) background_sync_.get();  // the kernel reports a write error to only one sync
  file_->sync();
  if (!will_replace() && is_name_in_use(target_path_)) {
    const fs::path kept = std::exchange(temporary_path_, {});
    throw Error(
        fmt::format("{} appeared while this command ran; the output is in {}", file_->name().string(), kept.string()));
  }
  if (std::rename(temporary_path_.c_str(), target_path_.c_str()) != 0)
    throw_system_error(file_->name(), "rename the output to this name");
  temporary_path_.clear();
  replaced_.reset();
  sync_directory(target_path_.parent_path());
}

std::shared_ptr<DiskFile> open_locked(const fs::path& path) {
  auto file = std::make_shared<DiskFile>(path, O_RDWR, path);
  if (!file->try_lock() || !file->is_at(path)) throw_in_use(path);
  return file;
}

}  // namespace lockstep::storage
