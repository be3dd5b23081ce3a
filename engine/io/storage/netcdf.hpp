// Creates HDF5 objects that are also valid netCDF-4. The caller holds an hdf5::Lock.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/storage/layout.hpp"

namespace lockstep::storage {

hid_t get_hdf5_type(NumberType type);

/// Creates an anonymous dataset. `values`, unless null, are of `memory_type`.
hdf5::Handle create_fixed_dataset(hid_t file, hid_t type, const Shape& shape, hid_t memory_type = 0,
                                  const void* values = nullptr);
/// Creates an anonymous dataset that is unlimited along the axis where `shape` is 0.
hdf5::Handle create_extendible_dataset(hid_t file, hid_t type, const Shape& shape, const Shape& chunk);

/// Writes `count` values from index `first` into a one-dimensional dataset, and extends it if necessary.
void write_series(hid_t dataset, hid_t type, std::size_t first, std::size_t count, const void* values);

void set_attribute(hid_t object, const char* name, const std::string& text);
void set_attribute(hid_t object, const char* name, int number);

/// A group under construction, in which every axis of every variable has a dimension.
class Group {
 public:
  using Dimension = std::size_t;
  enum class Coordinates : bool { kNone, kCount };

  Group(hid_t file, const std::string& name);

  hid_t id() const { return group_; }

  /// Reserves `name`, modified if it is in use or invalid in netCDF. Every variable needs a reserved name.
  std::string reserve_name(std::string name);
  /// A dimension whose coordinates are the values of `dataset`.
  Dimension add_dimension(const std::string& name, hid_t dataset);
  /// A dimension without coordinates, whose values, if any, are visible only to plain HDF5 readers.
  Dimension add_bare_dimension(const std::string& name, hid_t dataset, std::size_t size);
  Dimension add_dimension(const std::string& name, std::size_t size, Coordinates coordinates);
  /// Links `dataset`, whose axes are `leading` and then a new dimension for each extent of `shape`. Returns its path.
  std::string add_variable(const std::string& reserved_name, hid_t dataset, std::vector<Dimension> leading,
                           const Shape& shape = {}, Coordinates coordinates = Coordinates::kNone);
  /// Writes each dimension's list of variables once. H5DSattach_scale would rewrite it for each variable.
  void finish();

 private:
  struct AxisReference {
    hobj_ref_t variable;
    int axis;
  };
  struct Scale {
    hobj_ref_t reference;
    hdf5::Handle dataset;
    std::vector<AxisReference> references;
  };

  Dimension add_scale(const std::string& name, hid_t dataset, const std::string& label);

  std::string name_;
  hdf5::Handle group_;
  std::unordered_set<std::string> reserved_names_;
  std::vector<Scale> scales_;
};

}  // namespace lockstep::storage
