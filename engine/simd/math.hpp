// Elementary functions of arrays of Lanes, on the widest instruction set that the processor has.
#pragma once

#include <cstddef>

#include "simd/lanes.hpp"

namespace lockstep::simd {

// The error is within 2 units in the last place over the whole range. Zeros, infinities, NaN and subnormals are treated
// as in the standard library. `in` and `out` may be the same array.
void exp(const Lanes* in, Lanes* out, std::size_t count);
void log(const Lanes* in, Lanes* out, std::size_t count);

inline Lanes exp(Lanes x) {
  exp(&x, &x, 1);
  return x;
}

inline Lanes log(Lanes x) {
  log(&x, &x, 1);
  return x;
}

}  // namespace lockstep::simd
