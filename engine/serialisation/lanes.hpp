// Lanes and random streams are serialised as blobs.
#pragma once

#include "serialisation/archive.hpp"
#include "simd/lanes.hpp"
#include "simd/random.hpp"

namespace lockstep::serialisation {

template <>
inline constexpr bool kIsBlob<simd::Lanes> = true;
template <>
inline constexpr bool kIsBlob<simd::Random> = true;

}  // namespace lockstep::serialisation
