// A contiguous mapping for generated code. It is never writable and executable at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lockstep::backend {

class ExecutableMemory {
 public:
  /// Maps `capacity` writable bytes. Throws std::bad_alloc if that fails.
  explicit ExecutableMemory(std::size_t capacity);

  /// Returns null if the capacity is exhausted. `alignment` must not exceed the page size.
  std::uint8_t* allocate(std::size_t size, std::size_t alignment);
  /// Makes the allocated bytes read-only and executable, at the same addresses. Throws Error if the system forbids it.
  void make_executable();

 private:
  struct Unmapper {
    std::size_t capacity;
    void operator()(std::uint8_t* address) const;
  };

  /// Returns false, with errno set, on failure.
  bool remap_from_anonymous_file();

  std::unique_ptr<std::uint8_t, Unmapper> mapping_;
  std::size_t used_size_ = 0;
};

}  // namespace lockstep::backend
