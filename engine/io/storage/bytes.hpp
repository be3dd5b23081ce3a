// Byte views of trivially copyable values, and their checksum.
#pragma once

#include <zlib.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::storage {

static_assert(std::endian::native == std::endian::little, "the run file's own records are little-endian");

using Bytes = std::vector<std::byte>;

template <class T>
std::span<const std::byte> view_bytes(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class T>
std::span<std::byte> view_writable_bytes(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

inline void append(Bytes& bytes, std::span<const std::byte> more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

/// CRC-32, as Python's `zlib.crc32` computes it.
inline std::uint64_t checksum(std::span<const std::byte> bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace lockstep::storage
