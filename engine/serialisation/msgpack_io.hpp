// The interface to msgpack-cxx, internal to this component.
#pragma once

#include <cstddef>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>
#include <span>
#include <string_view>

#include "serialisation/archive.hpp"

namespace lockstep::serialisation {

/// The deepest nesting that is parsed. It bounds the recursion on damaged input.
inline constexpr std::size_t kMaxNestingDepth = 32;

/// The stream that msgpack::packer writes to.
struct ByteStream {
  Bytes bytes;

  void write(const char* data, std::size_t size) {
    const auto* first = reinterpret_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), first, first + size);
  }
};

void pack_string(ByteStream& stream, std::string_view text);
/// Always a float 64. msgpack-cxx 4.1 would store a whole number as an integer, which loses the sign of -0.
void pack_float64(ByteStream& stream, double value);

/// Parses exactly one value, whose strings and blobs refer to `bytes`. Throws DecodeError.
msgpack::object_handle parse_message_pack(std::span<const std::byte> bytes);

}  // namespace lockstep::serialisation
