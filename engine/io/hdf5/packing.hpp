// netCDF's conventions for packed and missing values (the netCDF User's Guide, "Attribute Conventions").
#pragma once

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace lockstep::hdf5 {

/// The text that starts the attribute NAME of a netCDF dimension without coordinates.
inline constexpr std::string_view kBareDimensionLabel = "This is a netCDF dimension but not a netCDF variable.";

class Packing {
 public:
  /// Reads the attributes of a numeric `dataset`. The caller holds a Lock. Throws Error.
  explicit Packing(hid_t dataset);

  /// The value that `stored` represents, or empty if it marks a missing value.
  std::optional<double> unpack(double stored) const;

 private:
  double convert_to_unsigned(double stored) const { return stored < 0 ? stored + unsigned_offset_ : stored; }

  /// 2^bits for a signed type with `_Unsigned = "true"`, otherwise 0.
  double unsigned_offset_ = 0;
  std::optional<double> scale_factor_;
  std::optional<double> add_offset_;
  std::vector<double> missing_values_;
  double valid_min_ = -std::numeric_limits<double>::infinity();
  double valid_max_ = std::numeric_limits<double>::infinity();
};

}  // namespace lockstep::hdf5
