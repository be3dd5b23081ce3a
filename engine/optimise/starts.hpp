// Dispersed starting points at which the density is finite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "target/target.hpp"

namespace lockstep::optimise {

struct StartOptions {
  std::size_t start_count = 32;
  std::uint64_t seed = 0;
  /// The first starts. Only their NaN coordinates are drawn at random.
  std::span<const std::vector<double>> given_starts;
};

/// Returns points near 0, from the prior, and at several larger scales, because starts near 0 alone miss modes.
/// Throws Error, with the target's explanation, if a given point or every point tried has no finite density.
std::vector<std::vector<double>> find_starts(const target::Target& target, target::Evaluator& evaluator,
                                             const StartOptions& options);

}  // namespace lockstep::optimise
