// One number for each chain of a block: the unit that all vector code works on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::simd {

/// The number of chains in a block. It is the same on every processor, so that chains are grouped in the same way.
inline constexpr std::size_t kLanes = 16;

struct alignas(64) Lanes : std::array<double, kLanes> {};

/// A point for each chain of a block: `points[coordinate][lane]`.
using LaneVector = std::vector<Lanes>;

/// Bit i stands for lane i.
using Mask = std::uint32_t;
inline constexpr Mask kAllLanes = (Mask{1} << kLanes) - 1;

inline Lanes broadcast(double value) {
  Lanes lanes;
  lanes.fill(value);
  return lanes;
}

}  // namespace lockstep::simd
