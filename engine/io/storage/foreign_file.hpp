// Finds the draws in an ArviZ file that another program wrote. The caller holds an hdf5::Lock.
#pragma once

#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/storage/store.hpp"

namespace lockstep::storage {

/// Sets the chain count, the variables and `has_stat` of `contents`. Returns the path of each variable and then of
/// each StatRow, which is empty if the file lacks it. Throws Error if the file holds no draws, or their shapes
/// disagree.
std::vector<std::string> find_foreign_columns(hid_t file, Contents& contents);

}  // namespace lockstep::storage
