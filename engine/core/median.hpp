// The median of a small sample.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace lockstep::core {

/// Returns the element of rank `values.size() / 2`, which for an even count is the upper of the two middle elements.
/// `values` must not be empty.
inline double compute_median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace lockstep::core
