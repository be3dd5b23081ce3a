// Large arrays on huge pages. With small pages, page faults and TLB misses take a third of the diagnostics' time.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace lockstep::diagnostics {

/// A hint to the kernel. It has effect only on memory that has not been accessed yet.
inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t byte_count) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, start, byte_count) != nullptr)
    madvise(start, byte_count / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

template <class T>
void resize_large(std::vector<T>& vector, std::size_t size) {
  if (size > vector.capacity()) {
    vector.reserve(size);
    prefer_huge_pages(vector.data(), size * sizeof(T));
  }
  vector.resize(size);
}

}  // namespace lockstep::diagnostics
