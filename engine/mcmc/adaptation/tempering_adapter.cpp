// Construction and tuning of the levels of tempering.
#include "mcmc/adaptation/tempering_adapter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/adaptation/random_walk_adapter.hpp"

namespace lockstep::mcmc {

TemperingAdapter::TemperingAdapter(Mixture approximation, std::span<ScheduledBlock> blocks) {
  kernel_.reference = make_reference(std::move(approximation));
  kernel_.inverse_temperatures.assign(kOptions.initial_inverse_temperatures.begin(),
                                      kOptions.initial_inverse_temperatures.end());
  kernel_.proposal_scales.assign(kernel_.get_level_count(), get_optimal_random_walk_scale(blocks[0].position.size()));
  scale_adapters_.resize(kernel_.get_level_count());
  for (ScheduledBlock& block : blocks) block.reset_state(kernel_);
}

// Adds a component that spans all the modes, with as much weight as they have together.
Mixture TemperingAdapter::make_reference(Mixture approximation) {
  const std::size_t d = approximation.components.front().mean.size();
  std::vector<double> centre(d);
  std::vector<double> scales(d);
  for (const MixtureComponent& mode : approximation.components) {
    for (std::size_t i = 0; i < d; ++i) centre[i] += mode.mean[i] / static_cast<double>(approximation.size());
  }
  for (const MixtureComponent& mode : approximation.components) {
    for (std::size_t i = 0; i < d; ++i) {
      const double extent =
          std::abs(mode.mean[i] - centre[i]) + kOptions.reference_margin * mode.scale.standard_deviations[i];
      scales[i] = std::max(scales[i], extent);
    }
  }
  approximation.components.push_back({1, centre, optimise::Metric::make_diagonal(scales)});
  approximation.degrees_of_freedom = kOptions.reference_degrees_of_freedom;
  approximation.normalise();
  return approximation;
}

void TemperingAdapter::adapt_proposal_scales(std::span<ScheduledBlock> blocks, std::uint64_t sweep_count) {
  const auto proposal_count = static_cast<double>(sweep_count * TemperingKernel::kHalfSweepCount * simd::kLanes);
  for (std::size_t level = 1; level < kernel_.get_level_count(); ++level) {
    double acceptance_sum = 0;
    for (ScheduledBlock& block : blocks)
      acceptance_sum +=
          std::exchange(block.kernel_states.get<TemperingKernel>().replicas[level].walk_acceptance_sum, 0);
    double& scale = kernel_.proposal_scales[level];
    scale = scale_adapters_[level].update_step_size(scale, acceptance_sum / proposal_count);
  }
}

std::vector<double> TemperingAdapter::compute_cumulative_barrier(std::span<const ScheduledBlock> blocks,
                                                                 std::uint64_t sweep_count) const {
  // Each pair of levels attempts a swap in every second half-sweep.
  const auto swap_count = static_cast<double>(sweep_count * simd::kLanes * TemperingKernel::kHalfSweepCount) / 2;
  std::vector<double> barrier(kernel_.get_level_count() + 1);
  for (std::size_t level = 0; level < kernel_.get_level_count(); ++level) {
    double acceptance_sum = 0;
    for (const ScheduledBlock& block : blocks)
      acceptance_sum += block.kernel_states.get<TemperingKernel>().replicas[level].swap_acceptance_sum;
    barrier[level + 1] = barrier[level] + std::max(1 - acceptance_sum / swap_count, kOptions.min_rejection_rate);
  }
  return barrier;
}

void TemperingAdapter::respace_levels(std::span<ScheduledBlock> blocks, std::uint64_t sweep_count) {
  const std::vector<double> barrier = compute_cumulative_barrier(blocks, sweep_count);
  const auto level_count = std::clamp<std::size_t>(std::lround(kOptions.levels_per_barrier * barrier.back()),
                                                   kOptions.min_level_count, kOptions.max_level_count);
  const std::vector<double> old_temperatures = kernel_.inverse_temperatures;
  const std::vector<double> old_scales = kernel_.proposal_scales;
  kernel_.inverse_temperatures.resize(level_count);
  kernel_.proposal_scales.resize(level_count);
  scale_adapters_.assign(level_count, {});

  std::vector<std::size_t> source_levels(level_count);
  for (std::size_t level = 1; level < level_count; ++level) {
    const double height = barrier.back() * static_cast<double>(level) / static_cast<double>(level_count);
    const std::size_t below = std::upper_bound(barrier.begin(), barrier.end(), height) - barrier.begin() - 1;
    const double fraction = (height - barrier[below]) / (barrier[below + 1] - barrier[below]);
    const double low = old_temperatures[below];
    const double high = below + 1 < old_temperatures.size() ? old_temperatures[below + 1] : 1;
    // The interpolation is geometric, or quadratic in the interval that starts at 0.
    kernel_.inverse_temperatures[level] =
        below == 0 ? high * fraction * fraction : low * std::pow(high / low, fraction);
    source_levels[level] = std::min(below + 1, old_temperatures.size() - 1);
    kernel_.proposal_scales[level] = old_scales[source_levels[level]];
  }
  for (ScheduledBlock& block : blocks) {
    std::vector<Replica>& replicas = block.kernel_states.get<TemperingKernel>().replicas;
    const std::vector<Replica> old_replicas = std::exchange(replicas, {});
    for (const std::size_t level : source_levels) {
      const Replica& source = old_replicas[level];
      replicas.push_back({source.position, source.log_density, source.log_reference_density});
    }
  }
}

void TemperingAdapter::visit_fields(serialisation::Archive& archive) {
  archive.field("kernel", kernel_);
  archive.field("scale_adapters", scale_adapters_);
}

}  // namespace lockstep::mcmc
