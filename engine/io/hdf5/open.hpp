// Opens HDF5 files and objects, and rejects every feature through which one file can refer to another.
// The caller holds a Lock.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace lockstep::hdf5 {

Handle open_for_reading(const std::filesystem::path& path);

/// Whether `group` has a direct member `name`. The link is not followed.
bool contains(hid_t group, const std::string& name);
/// The names in `group`: in creation order if the file tracks that, otherwise alphabetical.
std::vector<std::string> list_members(hid_t group);

/// Opens a group or a dataset. Throws an Error that names `path` if it leads through an external or user-defined link,
/// or to a dataset that is virtual, has external storage or needs a filter plugin.
Handle open_object(hid_t location, const std::string& path);
/// Like `open_object`, but also throws unless the object is a dataset. `access` is a dataset access property list.
Handle open_dataset(hid_t location, const std::string& path, hid_t access = H5P_DEFAULT);
bool is_dataset(hid_t object);

}  // namespace lockstep::hdf5
