// The number of steps per stored draw that minimises the work per effective draw.
#pragma once

#include <cstddef>

#include "mcmc/adaptation/window.hpp"

namespace lockstep::mcmc {

struct Thinning {
  std::size_t step_count = 1;
  /// The counted work of stepping, storing and diagnosing.
  double work_per_effective_draw = 0;
};

/// Assumes the autocorrelations ρ^k. Each draw stores `value_count` values.
Thinning choose_thinning(const Performance& performance, std::size_t value_count);

}  // namespace lockstep::mcmc
