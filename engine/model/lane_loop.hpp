// Work that runs one lane at a time, such as a call of a simulator.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "simd/lanes.hpp"

namespace lockstep::model {

/// Distributes the lanes over idle threads unless the previous call was short, so that few chains still use every core.
/// The decision depends on the clock, but no result does.
class LaneLoop {
 public:
  void run(simd::Mask active, const std::function<void(std::size_t lane)>& task);

 private:
  bool is_parallel_ = true;
};

/// The point in `lane` of a block of `element_count` elements.
std::vector<double> extract_lane(const simd::Lanes* block, std::size_t element_count, std::size_t lane);

}  // namespace lockstep::model
