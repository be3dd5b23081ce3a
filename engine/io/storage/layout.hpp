// The memory layout of draws in transit to and from the run file: a slab of consecutive draws, divided into chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "lockstep/model.hpp"
#include "simd/lanes.hpp"

namespace lockstep::storage {

enum class NumberType : std::uint8_t { kDouble, kInteger, kFloat, kFlag };

/// The stored form of NaN in an integer variable.
inline constexpr std::int64_t kUndefinedInteger = std::numeric_limits<std::int64_t>::min();

/// The rows of a draw are the elements of its variables, followed by these statistics.
enum StatRow : std::uint8_t { kLogDensityRow, kAcceptanceRow, kDivergingRow, kStatRowCount };

struct Chunking {
  /// The number of draws of each chain in a slab.
  std::size_t draw_count = 1;
  /// The maximum number of a variable's elements in a chunk.
  std::size_t max_element_count = 1;
};

/// Chooses chunks that are large enough to write quickly, and small enough to need little padding for `expected_draws`.
Chunking choose_chunking(std::span<const Variable> variables, std::size_t chains, double expected_draws);

/// One dataset of draws: a variable, or a statistic of the sampler.
struct Column {
  Shape shape;
  /// A chunk's extent along each axis of `shape`.
  Shape chunk;
  NumberType type = NumberType::kDouble;
  std::size_t first_row = 0;
  std::size_t row_count = 0;
};

/// One chunk of each slab: [chain][draw][width], in which the first `rows` of `width` are used.
struct Tile {
  std::size_t column = 0;
  NumberType type = NumberType::kDouble;
  std::size_t first_row = 0;
  std::size_t row_count = 0;
  std::size_t width = 0;
  /// The byte range within the slab.
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Range {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
  Range intersect(Range other) const;
};

/// A hyperslab of values, whose order in memory is [row][chain][draw].
struct Selection {
  Range rows;
  Range chains;
  Range draws;
};

class Layout {
 public:
  Layout(std::span<const Variable> variables, std::size_t chains, Chunking chunking);

  std::size_t chain_count() const { return chains_; }
  std::size_t row_count() const { return columns_.back().first_row + 1; }
  std::size_t slab_draw_count() const { return slab_draws_; }
  std::size_t slab_bytes() const { return tiles_.back().offset + tiles_.back().size; }
  /// One for each variable, then one for each StatRow.
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<Tile>& tiles() const { return tiles_; }
  std::span<const Tile> find_tiles(Range rows) const;

  /// Copies a block's draws from `lanes[draw][row]` to `slab`.
  void pack(const simd::Lanes* lanes, Range chains, Range draws, std::byte* slab) const;
  /// Copies the part of `selection` that is in `chunk`, the tile of slab number `slab`, to `out`.
  void unpack(const Tile& tile, std::size_t slab, const std::byte* chunk, const Selection& selection,
              double* out) const;
  /// Copies `draws` to `slab` from `part`, a slab that holds only `chains`.
  void merge(const std::byte* part, Range chains, Range draws, std::byte* slab) const;

 private:
  void add_column(const Shape& shape, NumberType type, std::size_t max_chunk_elements);

  std::size_t chains_;
  std::size_t slab_draws_;
  std::vector<Column> columns_;
  std::vector<Tile> tiles_;
};

/// The index along each axis of an element of a row-major array.
Shape unravel_index(std::size_t element, const Shape& shape);

}  // namespace lockstep::storage
