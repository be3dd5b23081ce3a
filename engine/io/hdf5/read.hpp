// Reads the datasets and attributes of an HDF5 file. The caller holds a Lock.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace lockstep::hdf5 {

/// Empty for a scalar, and {0} for a dataset without a dataspace.
std::vector<std::size_t> get_shape(hid_t dataset);
Handle get_type(hid_t dataset);
/// Whether the elements are integers, floating-point numbers or an enumeration, which is how h5py stores booleans.
bool is_numeric(hid_t dataset);

// These two traverse the whole chunk index. They must not be used on a dataset that a run extends, since after a kill
// its index is valid only up to the committed length.
/// Whether every chunk has been written. HDF5 reads an absent chunk as the fill value.
bool is_fully_stored(hid_t dataset);
/// Throws Error if an unfiltered chunk or a compact dataset is smaller than its shape requires, in which case HDF5
/// would read beyond its buffer.
void check_stored_size(hid_t dataset);

/// All elements of a numeric dataset, row-major.
std::vector<double> read_numbers(hid_t dataset);

/// Empty if there is no such attribute, or it is not one string.
std::optional<std::string> read_text_attribute(hid_t object, const std::string& name);
/// Empty if there is no such attribute. Throws Error if it is not numeric.
std::vector<double> read_numeric_attribute(hid_t object, const std::string& name);

}  // namespace lockstep::hdf5
