// netCDF-4's conventions over HDF5: creation order tracked, and a dimension scale on every axis.
#include "io/storage/netcdf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

#include "io/hdf5/packing.hpp"
#include "io/hdf5/read.hpp"

namespace lockstep::storage {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr unsigned kInCreationOrder = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

Handle make_space(const Shape& shape, const hsize_t* limits = nullptr) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), limits), "create a dataspace"};
}

Handle make_creation_properties(hid_t kind) {
  Handle properties(H5Pcreate(kind), "create a property list");
  H5Pset_attr_creation_order(properties, kInCreationOrder);
  H5Pset_obj_track_times(properties, false);
  return properties;
}

void write_attribute(hid_t object, const char* name, hid_t type, const Shape& shape, const void* values) {
  const Handle attribute(H5Acreate2(object, name, type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT),
                         "create an attribute");
  check(H5Awrite(attribute, type, values), "write an attribute");
}

/// The attributes of a dimension scale are strings of fixed length.
void write_label(hid_t object, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1), "create a datatype");
  H5Tset_size(type, text.size() + 1);
  write_attribute(object, name, type, {}, text.c_str());
}

hobj_ref_t make_reference(hid_t group, const std::string& name) {
  hobj_ref_t reference{};
  check(H5Rcreate(&reference, group, name.c_str(), H5R_OBJECT, -1), "create a reference");
  return reference;
}

}  // namespace

hid_t get_hdf5_type(NumberType type) {
  switch (type) {
    case NumberType::kInteger: return H5T_NATIVE_INT64;
    case NumberType::kFloat: return H5T_NATIVE_FLOAT;
    case NumberType::kFlag: return H5T_NATIVE_INT8;
    case NumberType::kDouble: break;
  }
  return H5T_NATIVE_DOUBLE;
}

Handle create_fixed_dataset(hid_t file, hid_t type, const Shape& shape, hid_t memory_type, const void* values) {
  Handle dataset(
      H5Dcreate_anon(file, type, make_space(shape), make_creation_properties(H5P_DATASET_CREATE), H5P_DEFAULT),
      "create a dataset");
  if (values != nullptr)
    check(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "write a dataset");
  return dataset;
}

Handle create_extendible_dataset(hid_t file, hid_t type, const Shape& shape, const Shape& chunk) {
  std::vector<hsize_t> limits(shape.begin(), shape.end());
  std::ranges::replace(limits, hsize_t{0}, H5S_UNLIMITED);
  const std::vector<hsize_t> chunk_extents(chunk.begin(), chunk.end());
  const Handle properties = make_creation_properties(H5P_DATASET_CREATE);
  check(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk_extents.data()), "set a dataset's chunk shape");
  if (H5Tget_class(type) == H5T_FLOAT) {
    constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
    H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &kNaN);
  }
  return {H5Dcreate_anon(file, type, make_space(shape, limits.data()), properties, H5P_DEFAULT), "create a dataset"};
}

void write_series(hid_t dataset, hid_t type, std::size_t first, std::size_t count, const void* values) {
  if (count == 0) return;
  const hsize_t start = first;
  const hsize_t size = count;
  const hsize_t end = start + size;
  if (end > hdf5::get_shape(dataset).at(0)) check(H5Dset_extent(dataset, &end), "extend a dataset");
  const Handle space(H5Dget_space(dataset), "read a dataset's shape");
  H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &size, nullptr);
  check(H5Dwrite(dataset, type, make_space({count}), space, H5P_DEFAULT, values), "write a dataset");
}

void set_attribute(hid_t object, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1), "create a datatype");
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* characters = text.c_str();
  write_attribute(object, name, type, {}, static_cast<const void*>(&characters));
}

void set_attribute(hid_t object, const char* name, int number) {
  write_attribute(object, name, H5T_NATIVE_INT, {}, &number);
}

Group::Group(hid_t file, const std::string& name) : name_(name) {
  const Handle properties = make_creation_properties(H5P_GROUP_CREATE);
  H5Pset_link_creation_order(properties, kInCreationOrder);
  group_ = Handle(H5Gcreate2(file, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT), "create a group");
}

std::string Group::reserve_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  if (name.empty() || name.front() == '.') name.insert(0, "_");
  while (!reserved_names_.insert(name).second) name += '_';
  return name;
}

Group::Dimension Group::add_scale(const std::string& name, hid_t dataset, const std::string& label) {
  check(H5Olink(dataset, group_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT), "link a dimension");
  write_label(dataset, "CLASS", "DIMENSION_SCALE");
  write_label(dataset, "NAME", label);
  H5Iinc_ref(dataset);
  scales_.push_back({make_reference(group_, name), Handle(dataset, "retain a dimension"), {}});
  return scales_.size() - 1;
}

Group::Dimension Group::add_dimension(const std::string& name, hid_t dataset) {
  const std::string reserved_name = reserve_name(name);
  return add_scale(reserved_name, dataset, reserved_name);
}

Group::Dimension Group::add_bare_dimension(const std::string& name, hid_t dataset, std::size_t size) {
  return add_scale(reserve_name(name), dataset, fmt::format("{}{:10}", hdf5::kBareDimensionLabel, size));
}

Group::Dimension Group::add_dimension(const std::string& name, std::size_t size, Coordinates coordinates) {
  if (coordinates == Coordinates::kNone) {
    return add_bare_dimension(name, create_fixed_dataset(group_, H5T_IEEE_F32BE, {size}), size);
  }
  std::vector<std::int64_t> count(size);
  std::iota(count.begin(), count.end(), 0);
  return add_dimension(name, create_fixed_dataset(group_, H5T_NATIVE_INT64, {size}, H5T_NATIVE_INT64, count.data()));
}

std::string Group::add_variable(const std::string& reserved_name, hid_t dataset, std::vector<Dimension> leading,
                                const Shape& shape, Coordinates coordinates) {
  std::vector<Dimension> axes = std::move(leading);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    axes.push_back(add_dimension(fmt::format("{}_dim_{}", reserved_name, axis), shape[axis], coordinates));
  }
  check(H5Olink(dataset, group_, reserved_name.c_str(), H5P_DEFAULT, H5P_DEFAULT), "link a variable");
  if (!axes.empty()) {
    const hobj_ref_t variable = make_reference(group_, reserved_name);
    std::vector<hvl_t> lists;
    for (const Dimension axis : axes) {
      scales_[axis].references.push_back({variable, static_cast<int>(lists.size())});
      lists.push_back({1, &scales_[axis].reference});
    }
    const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ), "create a datatype");
    write_attribute(dataset, "DIMENSION_LIST", type, {lists.size()}, lists.data());
  }
  return name_ + "/" + reserved_name;
}

void Group::finish() {
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(AxisReference)), "create a datatype");
  H5Tinsert(type, "dataset", offsetof(AxisReference, variable), H5T_STD_REF_OBJ);
  H5Tinsert(type, "dimension", offsetof(AxisReference, axis), H5T_NATIVE_INT);
  for (const Scale& scale : scales_) {
    if (scale.references.empty()) continue;
    write_attribute(scale.dataset, "REFERENCE_LIST", type, {scale.references.size()}, scale.references.data());
  }
}

}  // namespace lockstep::storage
