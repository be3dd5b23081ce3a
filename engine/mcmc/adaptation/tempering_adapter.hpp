// The adapter of tempering: the reference, the proposal scale of each level, and levels that are spaced so that all
// swaps have the same rejection rate (Syed et al. 2022).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mcmc/adaptation/step_size_adapter.hpp"
#include "mcmc/kernels/schedule.hpp"

namespace lockstep::mcmc {

struct TemperingAdaptationOptions {
  /// The reference's broad component reaches this many standard deviations beyond each known mode.
  double reference_margin = 4;
  /// Heavy tails let the reference reach modes that the search missed.
  double reference_degrees_of_freedom = 4;
  /// Roughly geometric, since the target usually dominates the reference from a small inverse temperature on.
  std::array<double, 6> initial_inverse_temperatures = {0, 0.001, 0.01, 0.05, 0.2, 0.5};
  /// The level count per unit of the total rejection rate. It gives each swap a rejection rate of 0.4.
  double levels_per_barrier = 2.5;
  std::size_t min_level_count = 2;
  std::size_t max_level_count = 48;
  /// It keeps the cumulative rejection rate strictly increasing, and so invertible.
  double min_rejection_rate = 1e-3;
};

class TemperingAdapter {
 public:
  TemperingAdapter() = default;
  /// `approximation` describes the known modes. Gives each of `blocks` its replicas.
  TemperingAdapter(Mixture approximation, std::span<ScheduledBlock> blocks);

  const TemperingKernel& get_kernel() const { return kernel_; }

  /// Call it after each round. `sweep_count` is summed over the blocks.
  void adapt_proposal_scales(std::span<ScheduledBlock> blocks, std::uint64_t sweep_count);
  /// Call it after a window. Each new level takes its replicas from a neighbouring old level.
  void respace_levels(std::span<ScheduledBlock> blocks, std::uint64_t sweep_count);

  void visit_fields(serialisation::Archive& archive);

 private:
  static constexpr TemperingAdaptationOptions kOptions{};

  static Mixture make_reference(Mixture approximation);
  /// Element k is the sum of the swaps' rejection rates below level k, where the last level is that of the chains.
  std::vector<double> compute_cumulative_barrier(std::span<const ScheduledBlock> blocks,
                                                 std::uint64_t sweep_count) const;

  TemperingKernel kernel_;
  /// One for each level.
  std::vector<StepSizeAdapter> scale_adapters_;
};

}  // namespace lockstep::mcmc
