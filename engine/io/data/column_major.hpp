// Conversion from the element order of R and MATLAB.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lockstep::data {

/// Reorders the column-major `values` of an array of `shape`.
inline std::vector<double> convert_to_row_major(std::vector<double> values, std::span<const std::size_t> shape) {
  std::vector<std::size_t> extents;
  for (const std::size_t extent : shape) {
    if (extent > 1) extents.push_back(extent);
  }
  if (extents.size() < 2) return values;
  std::vector<double> reordered(values.size());
  for (std::size_t source = 0; source < values.size(); ++source) {
    std::size_t target = 0;
    std::size_t remainder = source;
    for (const std::size_t extent : extents) {
      target = target * extent + remainder % extent;
      remainder /= extent;
    }
    reordered[target] = values[source];
  }
  return reordered;
}

}  // namespace lockstep::data
