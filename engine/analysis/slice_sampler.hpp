// Draws of a unimodal univariate density in each lane, by slice sampling (Neal 2003).
#pragma once

#include "analysis/quadrature.hpp"
#include "simd/random.hpp"

namespace lockstep::analysis {

/// The number of transitions for one draw, which is enough to forget an initial point in the bulk.
inline constexpr int kSliceStepCount = 20;

/// Starts at `x`. The result is NaN in the lanes that found no support.
simd::Lanes draw_by_slice_sampling(const UnivariateDensity& density, simd::Lanes x, simd::Random& random);

}  // namespace lockstep::analysis
