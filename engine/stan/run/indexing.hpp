// Reading and writing parts of a container. An index that depends on a parameter becomes a chain of selects.
#pragma once

#include <span>
#include <string_view>

#include "stan/run/value.hpp"

namespace lockstep {
class Builder;
}

namespace lockstep::stan {

/// The selection along one axis. Positions count from 1.
struct Index {
  enum class Kind : std::uint8_t { kSingle, kRange, kRangeToEnd, kList };

  Kind kind = Kind::kSingle;
  /// The single position, or the list of them.
  Value positions;
  long first = 1;
  long last = 0;
};

class Indexer {
 public:
  /// Past this many selects in one run, interpreting the program at each point is faster than its compiled trace.
  static constexpr std::size_t kMaxSelects = 250'000;

  explicit Indexer(Builder& builder);

  /// `name` is the container's, for messages.
  Value read(const Value& from, std::span<const Index> indexes, std::string_view name);
  /// Writes `from` where `mask` holds. Without indexes it replaces the whole container.
  void write(Value& to, std::span<const Index> indexes, const Value& from, Real mask, std::string_view name);

  /// The offset from 0 of a known position on an axis of `dims`. Throws FatalError if it is out of range.
  static std::size_t to_offset(double position, const Dims& dims, std::size_t axis, std::string_view name) {
    if (!(position >= 1 && position <= static_cast<double>(dims[axis]))) throw_out_of_range(position, dims, axis, name);
    return static_cast<std::size_t>(position) - 1;
  }

 private:
  class Traversal;

  [[noreturn]] static void throw_out_of_range(double position, const Dims& dims, std::size_t axis,
                                              std::string_view name);

  Builder& builder_;
  bool has_values_;
  std::size_t select_count_ = 0;
};

}  // namespace lockstep::stan
