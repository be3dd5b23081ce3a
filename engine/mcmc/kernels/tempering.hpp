// Non-reversible parallel tempering from a fitted reference (Syed et al. 2022; Surjanovic et al. 2022).
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "mcmc/kernels/accept.hpp"
#include "mcmc/proposals/mixture.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/math.hpp"
#include "target/cost_model.hpp"

namespace lockstep::mcmc {

/// A tempered copy of each chain of a block.
struct Replica {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
  simd::LaneVector position;
  simd::Lanes log_density{};
  simd::Lanes log_reference_density{};
  /// Sums, over lanes and sweeps, of the acceptance probabilities of its random walk and of its swap with the next
  /// colder level. The adapter reads and clears them.
  double walk_acceptance_sum = 0;
  double swap_acceptance_sum = 0;

  void visit_fields(serialisation::Archive& archive) {
    archive.field("position", position);
    archive.field("log_density", log_density);
    archive.field("log_reference_density", log_reference_density);
    archive.field("walk_acceptance_sum", walk_acceptance_sum);
    archive.field("swap_acceptance_sum", swap_acceptance_sum);
  }
};

/// Level k has the density q^(1−t) π^t for the reference q and the inverse temperature t = `inverse_temperatures[k]`.
/// The chains themselves are the level t = 1.
struct TemperingKernel {
  static constexpr std::string_view kName = "tempering";
  /// In each half-sweep every replica moves, and either the even or the odd pairs of levels attempt a swap. The
  /// alternation keeps a point moving in one direction until a swap is rejected.
  static constexpr std::size_t kHalfSweepCount = 2;
  /// The standard deviation of the log of a random factor on each proposal scale, since a tempered density has both
  /// narrow and broad regions.
  static constexpr double kLogScaleJitter = 0.7;

  struct State {
    /// One for each level.
    std::vector<Replica> replicas;

    void visit_fields(serialisation::Archive& archive) { archive.field("replicas", replicas); }
  };

  Mixture reference;
  /// Increasing from 0, and below 1.
  std::vector<double> inverse_temperatures;
  /// The scale of the random walk at each level, in units of the metric.
  std::vector<double> proposal_scales;

  std::size_t get_level_count() const { return inverse_temperatures.size(); }

  /// Every replica starts as a copy of the chains.
  State make_state(const Block& block) const {
    ProposalScratch scratch(block.position.size());
    const Replica copy{block.position, block.log_density,
                       reference.compute_log_density(block.position.data(), scratch)};
    return {std::vector<Replica>(get_level_count(), copy)};
  }

  /// One sweep. Returns the acceptance probabilities of the swap that involves the chains.
  simd::Lanes run_transition(const TransitionContext& context, State& state) const {
    const std::size_t level_count = get_level_count();
    simd::Lanes chain_swap_probabilities{};
    for (std::size_t half_sweep = 0; half_sweep < kHalfSweepCount; ++half_sweep) {
      redraw_from_reference(context, state.replicas[0]);
      for (std::size_t level = 1; level < level_count; ++level) move_replica(context, level, state.replicas[level]);
      for (std::size_t level = half_sweep % 2; level < level_count; level += 2) {
        const Acceptance swap = swap_with_colder_level(context, level, state.replicas);
        if (level + 1 == level_count) chain_swap_probabilities = swap.probabilities;
      }
    }
    const double move_and_swap_work =
        target::CostModel::kTransition + target::CostModel::get_transition_cost(context.block.position.size());
    context.block.latest_statistics.work +=
        static_cast<double>(kHalfSweepCount * level_count) * (move_and_swap_work + reference.get_density_work());
    return chain_swap_probabilities;
  }

  std::string describe(const optimise::Metric& /*metric*/) const {
    return fmt::format("tempering over {} levels", get_level_count() + 1);
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("reference", reference);
    archive.field("inverse_temperatures", inverse_temperatures);
    archive.field("proposal_scales", proposal_scales);
  }

 private:
  static void assign_lanes(simd::Mask lanes, const simd::LaneVector& position, const simd::Lanes& log_density,
                           const simd::Lanes& log_reference_density, Replica& replica) {
    simd::blend(lanes, position.data(), replica.position.data(), position.size());
    simd::blend(lanes, &log_density, &replica.log_density, 1);
    simd::blend(lanes, &log_reference_density, &replica.log_reference_density, 1);
  }

  static void swap_lanes(simd::Mask lanes, simd::Lanes* a, simd::Lanes* b, std::size_t count, simd::Lanes* buffer) {
    std::copy_n(a, count, buffer);
    simd::blend(lanes, b, a, count);
    simd::blend(lanes, buffer, b, count);
  }

  /// Level 0 is sampled exactly, so every round trip over the levels brings an independent point.
  void redraw_from_reference(const TransitionContext& context, Replica& replica) const {
    Workspace& workspace = context.workspace;
    simd::Lanes log_reference;
    reference.draw_points(context.block.random, workspace.proposal.data(), &log_reference, 1,
                          workspace.proposal_scratch);
    const simd::Mask drawn_lanes = ~simd::get_nan_mask(log_reference);
    simd::Lanes log_density{};
    workspace.evaluate(context.block, workspace.proposal, &log_density, nullptr, drawn_lanes);
    assign_lanes(drawn_lanes & context.block.active_lanes, workspace.proposal, log_density, log_reference, replica);
  }

  void move_replica(const TransitionContext& context, std::size_t level, Replica& replica) const {
    Block& block = context.block;
    Workspace& workspace = context.workspace;
    const std::size_t d = block.position.size();
    simd::LaneVector& noise = workspace.block_buffers[0];
    simd::LaneVector& offset = workspace.block_buffers[1];
    simd::Lanes scale_noise;
    block.random.draw_normal(&scale_noise, 1);
    block.random.draw_normal(noise.data(), d);
    context.metric.covariance_factor.apply(noise.data(), offset.data());
    simd::add_scaled(replica.position.data(), proposal_scales[level] * simd::exp(kLogScaleJitter * scale_noise),
                     offset.data(), workspace.proposal.data(), d);

    simd::Lanes log_density{};
    workspace.evaluate(block, workspace.proposal, &log_density, nullptr);
    const simd::Lanes log_reference =
        reference.compute_log_density(workspace.proposal.data(), workspace.proposal_scratch);
    const double t = inverse_temperatures[level];
    const Acceptance acceptance = draw_acceptance(
        block, t * (log_density - replica.log_density) + (1 - t) * (log_reference - replica.log_reference_density));
    assign_lanes(acceptance.accepted_lanes, workspace.proposal, log_density, log_reference, replica);
    replica.walk_acceptance_sum += simd::sum(acceptance.probabilities);
  }

  Acceptance swap_with_colder_level(const TransitionContext& context, std::size_t level,
                                    std::vector<Replica>& replicas) const {
    Block& block = context.block;
    Replica& hot = replicas[level];
    const bool is_last = level + 1 == get_level_count();
    simd::LaneVector& position = is_last ? block.position : replicas[level + 1].position;
    simd::Lanes& log_density = is_last ? block.log_density : replicas[level + 1].log_density;
    simd::Lanes chain_log_reference =
        is_last ? reference.compute_log_density(position.data(), context.workspace.proposal_scratch) : simd::Lanes{};
    simd::Lanes& log_reference = is_last ? chain_log_reference : replicas[level + 1].log_reference_density;

    const double spacing = (is_last ? 1 : inverse_temperatures[level + 1]) - inverse_temperatures[level];
    const Acceptance acceptance = draw_acceptance(
        block, spacing * ((hot.log_density - hot.log_reference_density) - (log_density - log_reference)));
    simd::Lanes* buffer = context.workspace.block_buffers[0].data();
    swap_lanes(acceptance.accepted_lanes, hot.position.data(), position.data(), position.size(), buffer);
    swap_lanes(acceptance.accepted_lanes, &hot.log_density, &log_density, 1, buffer);
    swap_lanes(acceptance.accepted_lanes, &hot.log_reference_density, &log_reference, 1, buffer);
    hot.swap_acceptance_sum += simd::sum(acceptance.probabilities);
    return acceptance;
  }
};

}  // namespace lockstep::mcmc
