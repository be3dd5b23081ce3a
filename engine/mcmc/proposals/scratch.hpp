// The scratch memory of mixtures and flows.
#pragma once

#include <algorithm>
#include <cstddef>

#include "simd/lanes.hpp"

namespace lockstep::mcmc {

/// Proposals are drawn in batches, since one point at a time is a long chain of dependent instructions.
inline constexpr std::size_t kMaxBatchSize = 8;

inline std::size_t get_batch_size(std::size_t dimension) {
  // A batch of this many Lanes, 12.5 KiB, stays in the first-level cache.
  constexpr std::size_t kBatchLanesCount = 100;
  return std::clamp<std::size_t>(kBatchLanesCount / (dimension + 1), 1, kMaxBatchSize);
}

struct ProposalScratch {
  explicit ProposalScratch(std::size_t dimension)
      : batch(dimension * get_batch_size(dimension)), offset(dimension), whitened(dimension) {}

  /// A batch of points, one after another.
  simd::LaneVector batch;
  /// A point minus a mean.
  simd::LaneVector offset;
  /// `offset` after whitening.
  simd::LaneVector whitened;
};

}  // namespace lockstep::mcmc
