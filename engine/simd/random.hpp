// Random streams in lanes: xoshiro256++ (Blackman and Vigna 2021), with a state of its own for each chain.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "simd/lanes.hpp"

namespace lockstep::simd {

/// Derives a new seed from `seed` and `index`.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index);

/// Part of the key of a stream, so that no two uses share a stream.
enum class StreamPurpose : std::uint8_t { kTransitions, kSearch, kGeneratedQuantities, kAnalysis };

/// Trivially copyable: a copy continues the same streams.
class Random {
 public:
  Random() = default;
  /// Lane i gets the stream of chain 16 `block` + i. `counter` selects among further streams, such as one per draw.
  Random(std::uint64_t seed, std::size_t block, StreamPurpose purpose, std::uint64_t counter = 0);

  /// Uniform on (0, 1), with 52 random bits.
  void draw_uniform(Lanes* out, std::size_t count);
  /// Standard normal, by Box-Muller in single precision: magnitudes are below 6.7, and errors about 1e-6.
  void draw_normal(Lanes* out, std::size_t count);
  /// sqrt(ν / χ²), which turns normals into a Student-t with ν = 1 or ν ≥ 2 degrees of freedom. Each is one attempt of
  /// a rejection method, and is NaN where that failed.
  void draw_student_factors(double degrees_of_freedom, Lanes* out, std::size_t count);
  /// The next 64 bits of one lane. The other lanes do not advance.
  std::uint64_t draw_bits(std::size_t lane);

 private:
  /// Word w of lane i is at 16 w + i.
  alignas(64) std::array<std::uint64_t, 4 * kLanes> state_{};
};

}  // namespace lockstep::simd
