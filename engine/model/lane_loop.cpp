// The loop over lanes.
#include "model/lane_loop.hpp"

#include <chrono>

#include "parallel/parallel.hpp"
#include "simd/arithmetic.hpp"

namespace lockstep::model {

void LaneLoop::run(simd::Mask active, const std::function<void(std::size_t)>& task) {
  // A shorter block does not amortise the scheduling of its lanes.
  constexpr std::chrono::microseconds kMinParallelDuration(50);
  const auto start = std::chrono::steady_clock::now();
  // Isolation keeps a thread that waits here from starting another block with this block's scratch memory.
  parallel::run_isolated([&] {
    if (!is_parallel_) return simd::for_each_lane(active, std::cref(task));
    parallel::for_each_index(simd::kLanes, [&](std::size_t lane) {
      if ((active >> lane & 1) != 0) parallel::run_isolated([&] { task(lane); });
    });
  });
  is_parallel_ = std::chrono::steady_clock::now() - start > kMinParallelDuration;
}

std::vector<double> extract_lane(const simd::Lanes* block, std::size_t element_count, std::size_t lane) {
  std::vector<double> point(element_count);
  for (std::size_t i = 0; i < element_count; ++i) point[i] = block[i][lane];
  return point;
}

}  // namespace lockstep::model
