// A jump to the corresponding point of another mode (Pompe, Holmes and Łatuszyński 2020).
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "mcmc/proposals/mixture.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

/// The source mode i is drawn from the responsibilities of the mixture q at x, and the destination j by weight. The
/// whitened offset is kept: x' = μ_j + A_j A_i⁻¹ (x − μ_i). The Jacobian and the probabilities of (i, j) and (j, i)
/// combine to the correction q(x) / q(x'). Unlike a draw from q, the jump is accepted in any dimension if the modes
/// have similar shapes.
struct ModeJumpKernel : StatelessKernel {
  static constexpr std::string_view kName = "mode_jump";

  Mixture modes;

  simd::Lanes run_transition(const TransitionContext& context, State& /*state*/) const {
    Block& block = context.block;
    ProposalScratch& scratch = context.workspace.proposal_scratch;
    simd::LaneVector& proposal = context.workspace.proposal;
    simd::LaneVector& whitened_offset = context.workspace.block_buffers[0];
    std::array<simd::Lanes, Mixture::kMaxComponentCount> responsibilities;
    const simd::Lanes log_current = modes.compute_log_density(block.position.data(), scratch, responsibilities.data());

    simd::Lanes uniform;
    block.random.draw_uniform(&uniform, 1);
    simd::Lanes cumulative_responsibility{};
    for (std::size_t i = 0; i < modes.size(); ++i) {
      const simd::Mask remaining_lanes = simd::make_mask(std::greater<>(), uniform, cumulative_responsibility);
      if (remaining_lanes == 0) break;
      modes.compute_squared_distance(i, block.position.data(), scratch);
      simd::blend(remaining_lanes, scratch.whitened.data(), whitened_offset.data(), whitened_offset.size());
      cumulative_responsibility += responsibilities[i];
    }
    modes.map_to_random_component(block.random, whitened_offset.data(), proposal.data(), scratch);

    const simd::Lanes log_proposed = modes.compute_log_density(proposal.data(), scratch);
    simd::Lanes log_density{};
    context.workspace.evaluate(block, proposal, &log_density, nullptr);
    // There are four passes over the components: two densities, the source and the destination.
    block.latest_statistics.work += 4 * modes.get_density_work();
    return accept_or_reject(context, log_density, log_current - log_proposed).probabilities;
  }

  std::string describe(const optimise::Metric& /*metric*/) const {
    return fmt::format("jumps between {} modes", modes.size());
  }

  void visit_fields(serialisation::Archive& archive) { archive.field("modes", modes); }
};

}  // namespace lockstep::mcmc
