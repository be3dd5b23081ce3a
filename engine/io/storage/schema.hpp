// The objects of a run file, as docs/run-file.md specifies them.
#pragma once

#include <array>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/storage/store.hpp"

namespace lockstep::storage {

inline constexpr std::array<const char*, 3> kDrawGroups = {"posterior", "sample_stats", "log_likelihood"};
/// The datasets of `sample_stats`, indexed by StatRow.
inline constexpr std::array<const char*, kStatRowCount> kStatNames = {"lp", "acceptance_rate", "diverging"};
/// The datasets of the group `lockstep`.
inline constexpr std::array<const char*, 2> kSlotNames = {"checkpoint_0", "checkpoint_1"};
/// The datasets of `tuning`: the coordinate, then the fields of a WarmupRound.
inline constexpr std::array<const char*, 4> kHistoryNames = {"step", "beta", "acceptance_rate", "lp"};

/// The extendible datasets.
struct Datasets {
  /// One for each Column; invalid for a variable without elements.
  std::vector<hdf5::Handle> columns;
  /// The coordinate `draw` of each group that has it.
  std::vector<hdf5::Handle> draw_coordinates;
  std::array<hdf5::Handle, kSlotNames.size()> slots;
  std::array<hdf5::Handle, kHistoryNames.size()> history;
};

/// Creates all objects in an empty file, and records their paths in `opening.header`.
Datasets create_objects(hid_t file, const Layout& layout, InitialContents& opening);

}  // namespace lockstep::storage
