// The choice of chunks, and the conversion of draws between lanes, chunks and [row][chain][draw].
#include "io/storage/layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace lockstep::storage {
namespace {

std::size_t divide_rounding_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

/// Calls `visit` with a value of the C++ type that holds a NumberType.
template <class Visit>
auto visit_number_type(NumberType type, Visit visit) {
  switch (type) {
    case NumberType::kInteger: return visit(std::int64_t{});
    case NumberType::kFloat: return visit(float{});
    case NumberType::kFlag: return visit(std::int8_t{});
    case NumberType::kDouble: break;
  }
  return visit(double{});
}

template <class T>
T encode(double value) {
  if constexpr (std::is_same_v<T, std::int64_t>)
    return std::abs(value) < 0x1p63 ? static_cast<T>(value) : kUndefinedInteger;
  if constexpr (std::is_same_v<T, std::int8_t>) return value != 0;
  return static_cast<T>(value);
}

template <class T>
double decode(T value) {
  if constexpr (std::is_same_v<T, std::int64_t>) {
    if (value == kUndefinedInteger) return std::numeric_limits<double>::quiet_NaN();
  }
  return static_cast<double>(value);
}

}  // namespace

Range Range::intersect(Range other) const {
  const std::size_t from = std::max(first, other.first);
  return {from, std::max(from, std::min(end(), other.end())) - from};
}

Shape unravel_index(std::size_t element, const Shape& shape) {
  Shape coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) coordinates[axis] = element % shape[axis];
  return coordinates;
}

// Diagnostics read one element at a time, so a chunk holds a single element wherever that makes it large enough.
Chunking choose_chunking(std::span<const Variable> variables, std::size_t chains, double expected_draws) {
  constexpr std::size_t kMinChunkValueCount = 4096;  // at 32 KiB, HDF5's overhead is a fifth of the write
  constexpr std::size_t kMaxChunkValueCount = 32768;
  constexpr std::size_t kTargetSlabValueCount = std::size_t{1} << 20;
  constexpr std::size_t kMaxSlabValueCount = std::size_t{1} << 23;
  // With this many slabs in the expected run, the padding of the last one is a small fraction of the file.
  constexpr double kTargetSlabCount = 8;
  constexpr std::size_t kMinSlabDraws = 16;
  // A slab is at most this many times as long as the expected run, or else this many draws.
  constexpr double kMaxSlabToRunRatio = 4;
  constexpr double kShortRunSlabDraws = 128;
  std::size_t rows = kStatRowCount;
  for (const Variable& variable : variables) rows += variable.size();

  const double target_value_count = std::clamp<double>(expected_draws * static_cast<double>(chains) / kTargetSlabCount,
                                                       kMinChunkValueCount, kMaxChunkValueCount);
  std::size_t draws = std::min(static_cast<std::size_t>(target_value_count), kTargetSlabValueCount / rows) / chains;
  // Only more draws can make the chunks of many small variables large.
  const std::size_t min_draws =
      std::max<std::size_t>(kMinSlabDraws, kMinChunkValueCount * variables.size() / rows / chains);
  draws = std::max(draws, std::clamp<std::size_t>(kMaxSlabValueCount / rows / chains, 1, min_draws));
  draws = std::bit_floor(
      std::min(draws, static_cast<std::size_t>(std::max(kShortRunSlabDraws, kMaxSlabToRunRatio * expected_draws))));
  return {draws, std::max<std::size_t>(1, kMinChunkValueCount / (draws * chains))};
}

Layout::Layout(std::span<const Variable> variables, std::size_t chains, Chunking chunking)
    : chains_(chains), slab_draws_(chunking.draw_count) {
  for (const Variable& variable : variables) {
    add_column(variable.shape, variable.is_integer ? NumberType::kInteger : NumberType::kDouble,
               chunking.max_element_count);
  }
  // The order from wide to narrow types keeps every tile aligned.
  for (const NumberType type : {NumberType::kDouble, NumberType::kFloat, NumberType::kFlag}) add_column({}, type, 1);
}

// A chunk spans the last axes and divides one, so that its elements are consecutive.
void Layout::add_column(const Shape& shape, NumberType type, std::size_t max_chunk_elements) {
  const std::size_t first_row = columns_.empty() ? 0 : columns_.back().first_row + columns_.back().row_count;
  Column& column = columns_.emplace_back(Column{shape, Shape(shape.size(), 1), type, first_row, element_count(shape)});
  if (column.row_count == 0) return;

  std::size_t width = 1;
  std::size_t period = 1;
  for (std::size_t axis = shape.size(); axis-- > 0 && width == period;) {
    column.chunk[axis] = divide_rounding_up(shape[axis], divide_rounding_up(shape[axis], max_chunk_elements / width));
    width *= column.chunk[axis];
    period *= shape[axis];
  }
  const std::size_t size =
      chains_ * slab_draws_ * width * visit_number_type(type, [](auto value) { return sizeof value; });
  for (std::size_t element = 0; element < column.row_count; element += tiles_.back().row_count) {
    const std::size_t rows = std::min(width, period - element % period);
    tiles_.push_back(
        {columns_.size() - 1, type, first_row + element, rows, width, tiles_.empty() ? 0 : slab_bytes(), size});
  }
}

std::span<const Tile> Layout::find_tiles(Range rows) const {
  const auto first = std::ranges::upper_bound(tiles_, rows.first, {}, &Tile::first_row) - 1;
  return {first, std::ranges::lower_bound(first, tiles_.end(), rows.end(), {}, &Tile::first_row)};
}

void Layout::pack(const simd::Lanes* lanes, Range chains, Range draws, std::byte* slab) const {
  const std::size_t stride = row_count();
  for (const Tile& tile : tiles_) {
    visit_number_type(tile.type, [&]<class T>(T) {
      const std::size_t width = tile.width;
      for (std::size_t lane = 0; lane < chains.count; ++lane) {
        const std::size_t start = (chains.first + lane) * slab_draws_ + draws.first % slab_draws_;
        T* to = reinterpret_cast<T*>(slab + tile.offset) + start * width;
        for (std::size_t row = 0; row < tile.row_count; ++row) {
          const simd::Lanes* from = lanes + tile.first_row + row;
#pragma GCC unroll 8
          for (std::size_t draw = 0, count = draws.count; draw < count; ++draw) {
            to[draw * width + row] = encode<T>(from[draw * stride][lane]);
          }
        }
      }
    });
  }
}

void Layout::unpack(const Tile& tile, std::size_t slab, const std::byte* chunk, const Selection& selection,
                    double* out) const {
  const Range rows = selection.rows.intersect({tile.first_row, tile.row_count});
  const Range draws = selection.draws.intersect({slab * slab_draws_, slab_draws_});
  visit_number_type(tile.type, [&]<class T>(T) {
    for (std::size_t chain = 0; chain < selection.chains.count; ++chain) {
      const std::size_t start = (selection.chains.first + chain) * slab_draws_ + draws.first % slab_draws_;
      for (std::size_t row = rows.first; row < rows.end(); ++row) {
        const T* from = reinterpret_cast<const T*>(chunk) + start * tile.width + (row - tile.first_row);
        double* to = out + ((row - selection.rows.first) * selection.chains.count + chain) * selection.draws.count +
                     (draws.first - selection.draws.first);
        if (std::is_same_v<T, double> && tile.width == 1) {
          std::memcpy(to, from, draws.count * sizeof(double));
        } else {
          for (std::size_t draw = 0; draw < draws.count; ++draw) to[draw] = decode(from[draw * tile.width]);
        }
      }
    }
  });
}

void Layout::merge(const std::byte* part, Range chains, Range draws, std::byte* slab) const {
  for (const Tile& tile : tiles_) {
    const std::size_t chain_bytes = tile.size / chains_;
    const std::size_t draw_bytes = chain_bytes / slab_draws_;
    const std::size_t skipped_bytes = draws.first % slab_draws_ * draw_bytes;
    for (std::size_t chain = chains.first; chain < chains.end(); ++chain, part += chain_bytes) {
      std::memcpy(slab + tile.offset + chain * chain_bytes + skipped_bytes, part + skipped_bytes,
                  draws.count * draw_bytes);
    }
  }
}

}  // namespace lockstep::storage
