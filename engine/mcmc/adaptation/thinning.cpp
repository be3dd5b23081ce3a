// A search over the thinning, on a geometric grid.
#include "mcmc/adaptation/thinning.hpp"

#include <algorithm>
#include <cmath>

#include "target/cost_model.hpp"

namespace lockstep::mcmc {

Thinning choose_thinning(const Performance& performance, std::size_t value_count) {
  constexpr std::size_t kMaxStepCount = 2000;
  // Even if steps are expensive, more stored draws than this per effective draw are not worth their memory.
  constexpr double kMaxDrawsPerAutocorrelationTime = 8;
  // The estimate of the work is too rough to discard draws for a smaller gain.
  constexpr double kRequiredWorkRatio = 0.97;
  constexpr std::size_t kInverseGridSpacing = 8;

  const double rho = (performance.autocorrelation_time - 1) / (performance.autocorrelation_time + 1);
  const double storage_work = target::CostModel::kStoreAndDiagnoseValue * static_cast<double>(value_count);
  const auto evaluate_thinning = [&](std::size_t step_count) {
    const double correlation = std::pow(rho, static_cast<double>(step_count));
    const double work_per_draw = static_cast<double>(step_count) * performance.work_per_step + storage_work;
    return Thinning{step_count, work_per_draw * (1 + correlation) / (1 - correlation)};
  };
  Thinning best = evaluate_thinning(std::clamp<std::size_t>(
      std::lround(performance.autocorrelation_time / kMaxDrawsPerAutocorrelationTime), 1, kMaxStepCount));
  for (std::size_t count = best.step_count + 1; count <= kMaxStepCount; count += 1 + count / kInverseGridSpacing) {
    const Thinning candidate = evaluate_thinning(count);
    if (candidate.work_per_effective_draw < kRequiredWorkRatio * best.work_per_effective_draw) best = candidate;
  }
  return best;
}

}  // namespace lockstep::mcmc
