// Keeps the cost of identically distributed gamma, beta or Dirichlet observations independent of their count.
//
// Such a log density is linear in x and log(x), so the compiler merges the textbook form of all observations into a few
// terms. The saddle-point form is not linear. It is therefore evaluated at one earlier observation of similar
// magnitude, the expansion point, and the exact difference to each other observation is linear again. As the expansion
// point is a term of the same sum, the rounding error stays small relative to that sum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/distribution.hpp>
#include <map>
#include <span>
#include <vector>

namespace lockstep::math {

class ExpansionPoints {
 public:
  /// Called for each use of a distribution. Expansion points are shared only by consecutive uses with equal arguments.
  void begin_call() { ++call_count_; }

  /// The expansion point for the known, positive `variate`, which is itself if there is no other. Each element of the
  /// result is within a factor of 16 of the variate's.
  std::span<const Real> find_point(const Distribution& distribution, std::span<const Real> variate);

 private:
  std::uint64_t call_count_ = 0;
  std::uint64_t last_call_index_ = 0;
  const Family* family_ = nullptr;
  std::vector<Real> arguments_;
  /// By the binary exponents of the elements, divided by 4.
  std::map<std::vector<int>, std::vector<Real>> points_;
};

/// deviance(shape, mean * (1 + relative_change)) - deviance(shape, mean), where `excess` is mean - shape and
/// `relative_change` is known.
Real compute_deviance_change(Real shape, Real excess, Real relative_change);

}  // namespace lockstep::math
