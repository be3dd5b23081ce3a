// netCDF's conventions for packed and missing values.
#include "io/hdf5/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "io/hdf5/read.hpp"
#include "lockstep/error.hpp"

namespace lockstep::hdf5 {
namespace {

std::optional<double> read_scalar_attribute(hid_t dataset, const std::string& name) {
  const std::vector<double> values = read_numeric_attribute(dataset, name);
  if (values.size() > 1) throw Error(fmt::format("the attribute '{}' has {} values, not 1", name, values.size()));
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

/// Without `_FillValue`, netCDF makes its default for the type the dataset's HDF5 fill value.
std::optional<double> find_default_fill_value(hid_t dataset) {
  // NC_FILL_SHORT to NC_FILL_DOUBLE of netcdf.h. The defaults of the byte types do not mark missing values.
  constexpr std::array kDefaults = {-32767.0, 65535.0, -2147483647.0,         4294967295.0,
                                    -0x1p63,  0x1p64,  9.9692099683868690e+36};
  const Handle creation(H5Dget_create_plist(dataset), "read a dataset's properties");
  H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
  double value = 0;
  if (H5Pfill_value_defined(creation, &status) < 0 || status != H5D_FILL_VALUE_USER_DEFINED ||
      H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &value) < 0 || std::ranges::count(kDefaults, value) == 0) {
    return std::nullopt;
  }
  return value;
}

}  // namespace

Packing::Packing(hid_t dataset)
    : scale_factor_(read_scalar_attribute(dataset, "scale_factor")),
      add_offset_(read_scalar_attribute(dataset, "add_offset")),
      missing_values_(read_numeric_attribute(dataset, "missing_value")) {
  const Handle type = get_type(dataset);
  const bool is_float = H5Tget_class(type) == H5T_FLOAT;
  const std::string is_unsigned = read_text_attribute(dataset, "_Unsigned").value_or("");
  if (!is_float && (is_unsigned == "true" || is_unsigned == "True")) {
    unsigned_offset_ = std::ldexp(1.0, static_cast<int>(8 * H5Tget_size(type)));
  }

  std::optional<double> fill_value = read_scalar_attribute(dataset, "_FillValue");
  if (!fill_value) fill_value = find_default_fill_value(dataset);
  if (fill_value) missing_values_.push_back(*fill_value);

  // An attribute may be in double precision where the values are in single precision.
  const bool is_single_precision = is_float && H5Tget_size(type) == sizeof(float);
  const auto convert_to_stored = [&](double value) -> double {
    const bool is_rounded = is_single_precision && std::abs(value) <= std::numeric_limits<float>::max();
    return is_rounded ? static_cast<float>(value) : convert_to_unsigned(value);
  };
  for (double& value : missing_values_) value = convert_to_stored(value);
  const std::vector<double> range = read_numeric_attribute(dataset, "valid_range");
  const auto valid_min = range.size() == 2 ? range[0] : read_scalar_attribute(dataset, "valid_min");
  const auto valid_max = range.size() == 2 ? range[1] : read_scalar_attribute(dataset, "valid_max");
  if (valid_min) valid_min_ = convert_to_stored(*valid_min);
  if (valid_max) valid_max_ = convert_to_stored(*valid_max);
}

std::optional<double> Packing::unpack(double stored) const {
  double value = convert_to_unsigned(stored);
  const auto marks_value = [value](double marker) {
    return marker == value || (std::isnan(marker) && std::isnan(value));
  };
  if (value < valid_min_ || value > valid_max_ || std::ranges::any_of(missing_values_, marks_value))
    return std::nullopt;
  if (scale_factor_) value *= *scale_factor_;
  if (add_offset_) value += *add_offset_;
  return value;
}

}  // namespace lockstep::hdf5
