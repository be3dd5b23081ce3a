// The integral of a density along one coordinate, at any location and scale, or the detection of its divergence.
#pragma once

#include <cstdint>
#include <functional>

#include "simd/lanes.hpp"

namespace lockstep::analysis {

/// A univariate log density, evaluated at one abscissa in each lane.
using UnivariateDensity = std::function<simd::Lanes(const simd::Lanes&)>;

/// The range in which a density can be computed. Beyond it a constraint's transform saturates, and the log density is
/// extrapolated linearly, which is exact for a power law at a bound.
struct IntegrationRange {
  /// The end of a range without a transform.
  static constexpr double kUnbounded = 1e30;
  double low = -kUnbounded;
  double high = kUnbounded;
};

struct UnivariateIntegral {
  enum class Outcome : std::uint8_t {
    kFinite,
    kDiverges,
    kNoSupport,   ///< no point of finite density was found
    kUnresolved,  ///< the density is narrower than rounding, or too irregular
  };
  Outcome outcome = Outcome::kFinite;
  double log_value = 0;
};

/// Accurate to about 1e-7. With `search_tails` it looks for further modes, far beyond where the density is negligible.
UnivariateIntegral integrate(const UnivariateDensity& density, double start, IntegrationRange range, bool search_tails);

}  // namespace lockstep::analysis
