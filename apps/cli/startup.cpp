// Reduces the program's start-up time.
#include "startup.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

// Whenever Highway 1.0.3 is loaded, it spends 3 ms measuring the clock for a benchmarking tool that Lockstep does not
// use. The dynamic linker takes this definition in place of the library's.
namespace hwy::platform {
[[gnu::visibility("default"), gnu::weak]] std::uint64_t TimerResolution() { return 1; }
}  // namespace hwy::platform

namespace lockstep::cli {

void prepare_heap() {
  constexpr std::size_t kHugePageBytes = 2 << 20;
  constexpr std::size_t kReserveBytes = 14 * kHugePageBytes;
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  void* const reserve = std::malloc(kHugePageBytes + kReserveBytes);
  const std::size_t unaligned_bytes = kHugePageBytes - reinterpret_cast<std::uintptr_t>(reserve) % kHugePageBytes;
  madvise(static_cast<std::byte*>(reserve) + unaligned_bytes, kReserveBytes, MADV_HUGEPAGE);
  // The small pages before the first huge one stay allocated, so that all later allocations lie beyond them.
  [[maybe_unused]] static void* const volatile kSmallPages = std::realloc(reserve, unaligned_bytes);
}

}  // namespace lockstep::cli
