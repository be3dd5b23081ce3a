// The unit in which kernels are compared.
#pragma once

#include <benchmark/benchmark.h>

#include "simd/lanes.hpp"

namespace lockstep::bench {

/// Reports the time for one chain, where an iteration makes `step_count` steps of a block.
inline void report_per_chain(benchmark::State& state, double step_count = 1) {
  using benchmark::Counter;
  state.counters["per_chain"] =
      Counter(step_count * simd::kLanes, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

}  // namespace lockstep::bench
