// Mapping and protecting pages.
#include "backend/executable_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <lockstep/error.hpp>
#include <new>
#include <system_error>

namespace lockstep::backend {

ExecutableMemory::ExecutableMemory(std::size_t capacity) : mapping_(nullptr, {capacity}) {
  void* address = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(static_cast<std::uint8_t*>(address));
}

void ExecutableMemory::Unmapper::operator()(std::uint8_t* address) const { munmap(address, capacity); }

std::uint8_t* ExecutableMemory::allocate(std::size_t size, std::size_t alignment) {
  const std::size_t offset = (used_size_ + alignment - 1) / alignment * alignment;
  if (offset + size > mapping_.get_deleter().capacity) return nullptr;
  used_size_ = offset + size;
  return mapping_.get() + offset;
}

void ExecutableMemory::make_executable() {
  if (mprotect(mapping_.get(), used_size_, PROT_READ | PROT_EXEC) != 0 && !remap_from_anonymous_file()) {
    const std::error_code cause(errno, std::generic_category());
    throw Error(
        fmt::format("cannot run the compiled model: the system refuses to map executable memory ({}). Check this "
                    "process's security policy, such as SELinux's execmem permission or a seccomp filter",
                    cause.message()));
  }
  char* begin = reinterpret_cast<char*>(mapping_.get());
  __builtin___clear_cache(begin, begin + used_size_);
}

// A W^X policy, such as PR_SET_MDWE or systemd's MemoryDenyWriteExecute, does not let a mapping gain PROT_EXEC. It does
// allow a new read-only mapping of a file.
bool ExecutableMemory::remap_from_anonymous_file() {
  const int descriptor = memfd_create("lockstep-kernel", MFD_CLOEXEC);
  if (descriptor < 0) return false;
  errno = ENOSPC;  // the cause of a short write, which does not set errno
  const bool is_mapped =
      write(descriptor, mapping_.get(), used_size_) == static_cast<ssize_t>(used_size_) &&
      mmap(mapping_.get(), used_size_, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, descriptor, 0) != MAP_FAILED;
  const int saved_errno = errno;
  close(descriptor);
  errno = saved_errno;
  return is_mapped;
}

}  // namespace lockstep::backend
