// Runs in which each value is a known function of its indexes, and files that skip syncing.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "io/storage/bytes.hpp"
#include "io/storage/disk_file.hpp"
#include "io/storage/store.hpp"

namespace lockstep::storage {

/// An integer that is exact in single precision, so that every type of column can store it.
inline double get_known_value(const Layout& layout, std::size_t row, std::size_t chain, std::size_t draw) {
  const std::size_t value = (row * 7919 + chain * 104729 + draw * 31 + 1) % 1000003;
  return static_cast<double>(row + 1 == layout.row_count() ? value % 2 : value);
}

/// Stores the known values up to `end`, as a campaign does.
inline void store_known_draws(Store& store, std::size_t end) {
  const Layout& layout = store.layout();
  Bytes slab(layout.slab_bytes());
  simd::LaneVector lanes(layout.row_count());
  for (std::size_t first = store.get_contents().draw_count; first < end; first = store.get_contents().draw_count) {
    const std::size_t number = first / layout.slab_draw_count();
    const Range draws =
        Range{first, end - first}.intersect({number * layout.slab_draw_count(), layout.slab_draw_count()});
    for (std::size_t draw = number * layout.slab_draw_count(); draw < draws.end(); ++draw) {
      for (std::size_t chain = 0; chain < layout.chain_count(); chain += simd::kLanes) {
        for (std::size_t row = 0; row < layout.row_count(); ++row) {
          for (std::size_t lane = 0; lane < simd::kLanes; ++lane)
            lanes[row][lane] = get_known_value(layout, row, chain + lane, draw);
        }
        layout.pack(lanes.data(), Range{0, layout.chain_count()}.intersect({chain, simd::kLanes}), {draw, 1},
                    slab.data());
      }
    }
    store.write(draws, slab.data());
  }
}

/// The number of values in `selection` that differ from the known ones.
inline std::size_t count_mismatches(const Reader& reader, const Layout& layout, const Selection& selection) {
  std::vector<double> values(selection.rows.count * selection.chains.count * selection.draws.count, -1);
  reader.read(selection, values.data());
  std::size_t mismatch_count = 0;
  const double* value = values.data();
  for (std::size_t row = selection.rows.first; row < selection.rows.end(); ++row) {
    for (std::size_t chain = selection.chains.first; chain < selection.chains.end(); ++chain) {
      for (std::size_t draw = selection.draws.first; draw < selection.draws.end(); ++draw) {
        mismatch_count += *value++ == get_known_value(layout, row, chain, draw) ? 0 : 1;
      }
    }
  }
  return mismatch_count;
}

inline std::size_t count_mismatches(const Reader& reader, const Layout& layout) {
  return count_mismatches(reader, layout,
                          {{0, layout.row_count()}, {0, layout.chain_count()}, {0, reader.get_contents().draw_count}});
}

inline InitialContents make_opening(std::vector<Variable> variables, std::size_t chains, Chunking chunking) {
  return {{{.chain_count = chains}, std::move(variables), chunking}};
}

/// The state is `size` copies of the low byte of `draws`.
inline Checkpoint make_checkpoint(std::size_t draws, std::size_t size = 100) {
  return {{.draw_count = draws}, {}, Bytes(size, static_cast<std::byte>(draws))};
}

/// Truncating a file makes ext4 write it out when it is closed; removing it does not.
inline const std::filesystem::path& remove_existing(const std::filesystem::path& path) {
  std::filesystem::remove(path);
  return path;
}

class UnsyncedFile : public DiskFile {
 public:
  explicit UnsyncedFile(const std::filesystem::path& path) : DiskFile(path, O_RDWR | O_CREAT, path) {}
  void sync() override {}
};

}  // namespace lockstep::storage
