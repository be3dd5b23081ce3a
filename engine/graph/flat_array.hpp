// An array for hundreds of megabytes of trivially copyable records. Unlike std::vector it grows by remapping pages,
// without a second copy, and a page of zeros takes no physical memory until it is written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace lockstep::graph {

template <class T>
class FlatArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  FlatArray() = default;
  /// Holds `size` records whose bytes are zero.
  explicit FlatArray(std::size_t size)
      : data_(check_allocation(std::calloc(size + 1, sizeof(T)))), size_(size), capacity_(size + 1) {}
  FlatArray(const FlatArray& other) : FlatArray(other.size_) { std::copy_n(other.data_, size_, data_); }
  FlatArray(FlatArray&& other) noexcept { swap(other); }
  FlatArray& operator=(FlatArray other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatArray() { std::free(data_); }

  void push_back(T record) {
    if (size_ == capacity_) {
      const std::size_t capacity = capacity_ + capacity_ / 2 + 64;
      data_ = check_allocation(std::realloc(data_, capacity * sizeof(T)));
      capacity_ = capacity;
    }
    data_[size_++] = record;
  }

  std::size_t size() const { return size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }

 private:
  static T* check_allocation(void* memory) {
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }

  void swap(FlatArray& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace lockstep::graph
