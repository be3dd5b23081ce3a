// File I/O through POSIX, with Linux's locks and writeback control.
#include "io/storage/disk_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/descriptors.hpp"

namespace lockstep::storage {
namespace {

bool is_same_file(const struct stat& a, const struct stat& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

bool receives_standard_output(int descriptor) {
  struct stat file {};
  if (::fstat(descriptor, &file) != 0) return false;
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int standard_descriptor) {
    struct stat stream {};
    return ::fstat(standard_descriptor, &stream) == 0 && is_same_file(file, stream);
  });
}

}  // namespace

FileError::FileError(const std::filesystem::path& file, std::string_view cause)
    : Error(fmt::format("{}: {}", file.string(), cause)) {}

void throw_system_error(const std::filesystem::path& file, std::string_view action) {
  const char* cause = std::strerror(errno);
  throw FileError(file, fmt::format("cannot {}: {}", action, cause));
}

// A directory without read permission cannot be opened, and some file systems cannot sync one.
void sync_directory(const std::filesystem::path& directory) {
  const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  errno = error;
  if (error != 0 && error != EACCES && error != EINVAL && error != ENOTSUP)
    throw_system_error(directory, "sync the directory");
}

DiskFile::DiskFile(const std::filesystem::path& path, int flags, std::filesystem::path name) : name_(std::move(name)) {
  core::reserve_standard_descriptors();
  descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor_ < 0) throw_system_error(name_, (flags & O_CREAT) != 0 ? "create it" : "open it");
  if ((flags & O_ACCMODE) != O_RDONLY && receives_standard_output(descriptor_)) {
    ::close(descriptor_);
    throw FileError(name_, "cannot write to it, since the standard output or error is redirected to it");
  }
}

DiskFile::~DiskFile() { ::close(descriptor_); }

std::uint64_t DiskFile::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) throw_system_error(name_, "read its size");
  return status.st_size;
}

bool DiskFile::is_at(const std::filesystem::path& path) const {
  struct stat own_status {};
  struct stat path_status {};
  return ::fstat(descriptor_, &own_status) == 0 && ::stat(path.c_str(), &path_status) == 0 &&
         is_same_file(own_status, path_status);
}

bool DiskFile::has_single_link() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

void DiskFile::read(std::uint64_t address, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(address));
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error(name_, "read it");
    address += count;
    bytes = bytes.subspan(count);
  }
  std::ranges::fill(bytes, std::byte{});
}

void DiskFile::write(std::uint64_t address, std::span<const std::byte> bytes) {
  // Preallocated blocks are a third faster to write. If this fails, the write either succeeds or reports the cause.
  constexpr std::size_t kMinPreallocatedBytes = 1 << 17;
  if (bytes.size() >= kMinPreallocatedBytes)
    ::fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(address), static_cast<off_t>(bytes.size()));
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(address));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error(name_, "write to it");
    address += count;
    bytes = bytes.subspan(count);
  }
}

void DiskFile::resize(std::uint64_t size) {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_system_error(name_, "set its size");
}

void DiskFile::sync() {
  if (::fdatasync(descriptor_) != 0) throw_system_error(name_, "write to it");
}

void DiskFile::start_sync() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

// HDF5 takes a shared flock to read and an exclusive one to write. Runs detect each other by a record lock, which is
// taken shared and then probed, since NFS converts a reader's flock to a record lock that an exclusive one would block.
// A file system without locks fails these calls with other errors, and the run continues unlocked.
bool DiskFile::try_lock() const {
  struct flock shared_lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  struct flock probe = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(descriptor_, F_OFD_SETLK, &shared_lock) != 0 && errno == EAGAIN) return false;
  if (::fcntl(descriptor_, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK) return false;
  return ::flock(descriptor_, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void DiskFile::unlock() const {
  struct flock release = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
  ::fcntl(descriptor_, F_OFD_SETLK, &release);
  ::flock(descriptor_, LOCK_UN);
}

}  // namespace lockstep::storage
