// Draws of a unimodal univariate density in each lane, by slice sampling (Neal 2003).
#include "analysis/slice_sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lockstep/summary.hpp"

namespace lockstep::analysis {
namespace {

using simd::kLanes;
using simd::Lanes;

/// The bracket is expanded until it covers the whole slice, so the distribution of the draw does not depend on `width`,
/// which carries the scale from one step to the next.
void run_slice_step(const UnivariateDensity& density, Lanes& x, Lanes& width, simd::Random& random) {
  // Each expansion quadruples the bracket, so these reach any scale up to 1e60.
  constexpr int kMaxIterationCount = 100;
  constexpr double kExpansion = 3;
  Lanes uniform{};
  random.draw_uniform(&uniform, 1);
  Lanes slice_level = density(x);
  std::array<Lanes, 2> ends{};
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    slice_level[lane] += std::log(uniform[lane]);
    ends[0][lane] = x[lane] - width[lane];
    ends[1][lane] = x[lane] + width[lane];
  }
  for (Lanes& end : ends) {
    bool is_inside_slice = true;
    for (int iteration = 0; is_inside_slice && iteration < kMaxIterationCount; ++iteration) {
      const Lanes log_density = density(end);
      is_inside_slice = false;
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        if (log_density[lane] > slice_level[lane])
          end[lane] += kExpansion * (end[lane] - x[lane]), is_inside_slice = true;
      }
    }
  }

  simd::Mask searching = simd::kAllLanes;
  for (int iteration = 0; searching != 0 && iteration < kMaxIterationCount; ++iteration) {
    Lanes trial{};
    random.draw_uniform(&trial, 1);
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      trial[lane] = std::lerp(ends[0][lane], ends[1][lane], trial[lane]);
    const Lanes log_density = density(trial);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if ((searching >> lane & 1) == 0) continue;
      if (log_density[lane] <= slice_level[lane] || std::isnan(log_density[lane])) {
        ends[trial[lane] < x[lane] ? 0 : 1][lane] = trial[lane];
        continue;
      }
      x[lane] = trial[lane];
      width[lane] = ends[1][lane] - ends[0][lane];
      searching &= ~(simd::Mask{1} << lane);
    }
  }
}

}  // namespace

Lanes draw_by_slice_sampling(const UnivariateDensity& density, Lanes x, simd::Random& random) {
  Lanes width = simd::broadcast(1);
  const Lanes initial_log_density = density(x);
  if (std::none_of(initial_log_density.begin(), initial_log_density.end(),
                   [](double value) { return std::isfinite(value); })) {
    return simd::broadcast(kUndefined);
  }
  for (int step = 0; step < kSliceStepCount; ++step) run_slice_step(density, x, width, random);
  const Lanes final_log_density = density(x);
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    x[lane] = std::isfinite(final_log_density[lane]) ? x[lane] : kUndefined;
  return x;
}

}  // namespace lockstep::analysis
