// Reads the datasets and attributes of an HDF5 file.
#include "io/hdf5/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/cancellation.hpp"
#include "lockstep/error.hpp"

namespace lockstep::hdf5 {
namespace {

constexpr std::string_view kReadShape = "read a shape";
constexpr std::string_view kReadProperties = "read a dataset's properties";

std::vector<std::size_t> get_extents(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = check(H5Sget_simple_extent_dims(space, extents.data(), nullptr), kReadShape);
  return {extents.begin(), extents.begin() + rank};
}

std::size_t count_elements(const std::vector<std::size_t>& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) throw Error("a shape has more than 2^64 elements");
  }
  return count;
}

/// HDF5's conversions trust the bit fields of a type, and read beyond their buffer if those exceed its size.
bool is_valid_numeric_type(hid_t type) {
  const H5T_class_t type_class = H5Tget_class(type);
  const std::size_t size = H5Tget_size(type);
  if (type_class == H5T_ENUM) {
    const Handle base(H5Tget_super(type), "read a type");
    return H5Tget_class(base) == H5T_INTEGER && H5Tget_size(base) == size && is_valid_numeric_type(base);
  }
  if (type_class != H5T_INTEGER && type_class != H5T_FLOAT) return false;
  constexpr std::size_t kMaxSize = sizeof(long double);
  const std::size_t bit_count = 8 * size;
  const std::size_t precision = H5Tget_precision(type);
  if (size > kMaxSize || precision == 0 || H5Tget_offset(type) + precision > bit_count) return false;
  if (type_class == H5T_INTEGER) return true;
  std::size_t sign = 0, exponent_start = 0, exponent_size = 0, mantissa_start = 0, mantissa_size = 0;
  check(H5Tget_fields(type, &sign, &exponent_start, &exponent_size, &mantissa_start, &mantissa_size), "read a type");
  constexpr std::size_t kMaxExponentSize = 15;
  return sign < bit_count && exponent_size <= kMaxExponentSize && exponent_start + exponent_size <= bit_count &&
         mantissa_start + mantissa_size <= bit_count;
}

/// The extents of a chunk, or empty if the dataset is not chunked.
std::vector<std::size_t> get_chunk_shape(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kReadProperties);
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK + 1> extents{};
  const int rank = check(H5Pget_chunk(creation, extents.size(), extents.data()), kReadProperties);
  std::vector<std::size_t> shape(extents.begin(), extents.begin() + std::min<std::size_t>(rank, extents.size()));
  if (shape.empty() || shape.size() != get_shape(dataset).size() || count_elements(shape) == 0) {
    throw Error("a dataset is damaged: its chunks do not match its shape");
  }
  return shape;
}

std::size_t count_stored_chunks(hid_t dataset) {
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset, Handle(H5Dget_space(dataset), kReadShape), &count), "count chunks");
  return count;
}

Handle open_attribute(hid_t object, const std::string& name) {
  if (check(H5Aexists(object, name.c_str()), "look for an attribute") == 0) return {};
  return {H5Aopen(object, name.c_str(), H5P_DEFAULT), "open an attribute"};
}

std::size_t count_attribute_elements(hid_t attribute) {
  return count_elements(get_extents(Handle(H5Aget_space(attribute), kReadShape)));
}

}  // namespace

std::vector<std::size_t> get_shape(hid_t dataset) {
  std::vector<std::size_t> shape = get_extents(Handle(H5Dget_space(dataset), kReadShape));
  count_elements(shape);
  return shape;
}

Handle get_type(hid_t dataset) { return {H5Dget_type(dataset), "read a dataset's type"}; }

bool is_numeric(hid_t dataset) { return is_valid_numeric_type(get_type(dataset)); }

bool is_fully_stored(hid_t dataset) {
  const std::vector<std::size_t> shape = get_shape(dataset);
  const std::vector<std::size_t> chunk_shape = get_chunk_shape(dataset);
  if (chunk_shape.empty())
    return H5Dget_storage_size(dataset) / H5Tget_size(get_type(dataset)) >= count_elements(shape);
  std::size_t expected_count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    expected_count *= shape[axis] / chunk_shape[axis] + (shape[axis] % chunk_shape[axis] != 0 ? 1 : 0);
  }
  return count_stored_chunks(dataset) >= expected_count;
}

void check_stored_size(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kReadProperties);
  std::size_t element_count = count_elements(get_shape(dataset));
  if (element_count == 0 || H5Pget_layout(creation) == H5D_CONTIGUOUS) return;
  if (const std::vector<std::size_t> chunk_shape = get_chunk_shape(dataset); !chunk_shape.empty()) {
    if (H5Pget_nfilters(creation) != 0) return;
    element_count = count_elements({count_stored_chunks(dataset), count_elements(chunk_shape)});
  }
  if (H5Dget_storage_size(dataset) != count_elements({element_count, H5Tget_size(get_type(dataset))})) {
    throw Error("a dataset is damaged: its stored size does not match its shape");
  }
}

std::vector<double> read_numbers(hid_t dataset) {
  if (!is_numeric(dataset)) throw Error("a dataset does not hold numbers");
  const std::vector<std::size_t> shape = get_shape(dataset);
  const std::size_t element_count = count_elements(shape);
  if (element_count == 0) return {};
  const std::vector<std::size_t> chunk_shape = get_chunk_shape(dataset);

  // Slices along the first axis, of whole chunks, allow cancellation.
  constexpr std::size_t kSliceElementCount = std::size_t{1} << 22;
  const std::size_t row_count = shape.empty() ? 1 : shape[0];
  const std::size_t row_size = element_count / row_count;
  const std::size_t chunk_rows = chunk_shape.empty() ? 1 : chunk_shape[0];
  const std::size_t slice_rows = std::max<std::size_t>(1, kSliceElementCount / row_size / chunk_rows) * chunk_rows;

  std::vector<double> values;
  values.reserve(element_count);
  const Handle file_space(H5Dget_space(dataset), kReadShape);
  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> count(shape.begin(), shape.end());
  for (std::size_t row = 0; row < row_count; row += slice_rows) {
    core::check_cancellation();
    const std::size_t rows = std::min(slice_rows, row_count - row);
    if (!shape.empty()) {
      start[0] = row;
      count[0] = rows;
      check(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr),
            "select rows");
    }
    const Handle memory_space(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr),
                              "create a dataspace");
    values.resize(values.size() + rows * row_size);
    check(H5Dread(dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, H5P_DEFAULT, &values[row * row_size]),
          "read numbers");
  }
  return values;
}

std::optional<std::string> read_text_attribute(hid_t object, const std::string& name) {
  const Handle attribute = open_attribute(object, name);
  if (!attribute.is_valid() || count_attribute_elements(attribute) != 1) return {};
  const Handle type(H5Aget_type(attribute), "read an attribute's type");
  if (H5Tget_class(type) != H5T_STRING) return {};
  if (H5Tis_variable_str(type) > 0) {
    char* characters = nullptr;
    check(H5Aread(attribute, type, static_cast<void*>(&characters)), "read an attribute");
    std::string text = characters != nullptr ? characters : "";
    H5free_memory(characters);
    return text;
  }
  std::string text(H5Tget_size(type), '\0');
  check(H5Aread(attribute, type, text.data()), "read an attribute");
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::vector<double> read_numeric_attribute(hid_t object, const std::string& name) {
  const Handle attribute = open_attribute(object, name);
  if (!attribute.is_valid()) return {};
  if (!is_valid_numeric_type(Handle(H5Aget_type(attribute), "read an attribute's type"))) {
    throw Error(fmt::format("the attribute '{}' is not numeric", name));
  }
  std::vector<double> values(count_attribute_elements(attribute));
  if (!values.empty()) check(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()), "read an attribute");
  return values;
}

}  // namespace lockstep::hdf5
