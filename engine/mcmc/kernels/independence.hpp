// Independence Metropolis-Hastings. The proposal is a Student-t mixture pushed through a normalising flow.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "mcmc/proposals/flow.hpp"
#include "mcmc/proposals/mixture.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

struct IndependenceKernel {
  static constexpr std::string_view kName = "independence";

  /// A batch of proposals, drawn ahead of their transitions and consumed from the back.
  struct State {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
    /// The points lie one after another.
    simd::LaneVector points;
    /// NaN in the lanes where the draw failed.
    simd::LaneVector log_proposal_densities;
    std::size_t remaining_count = 0;
    /// Cached at the block's position.
    simd::Lanes current_log_proposal_density{};

    void visit_fields(serialisation::Archive& archive) {
      archive.field("points", points);
      archive.field("log_proposal_densities", log_proposal_densities);
      archive.field("remaining_count", remaining_count);
      archive.field("current_log_proposal_density", current_log_proposal_density);
      archive.require(remaining_count <= log_proposal_densities.size());
    }
  };

  NormalisingFlow flow;
  /// The distribution in the flow's latent coordinates.
  Mixture mixture;

  static State make_state(const Block& block) {
    const std::size_t batch_size = get_batch_size(block.position.size());
    return {simd::LaneVector(batch_size * block.position.size()), simd::LaneVector(batch_size)};
  }

  simd::Lanes run_transition(const TransitionContext& context, State& state) const {
    Block& block = context.block;
    const std::size_t d = block.position.size();
    simd::LaneVector& proposal = context.workspace.proposal;
    ProposalScratch& scratch = context.workspace.proposal_scratch;
    simd::Lanes& log_current = state.current_log_proposal_density;
    if (!context.is_cache_valid) {
      proposal = block.position;
      log_current = flow.apply_inverse(proposal.data(), scratch);
      log_current += mixture.compute_log_density(proposal.data(), scratch);
    }
    if (state.remaining_count == 0) draw_batch(block.random, state, scratch);
    const std::size_t index = --state.remaining_count;
    std::copy_n(&state.points[index * d], d, proposal.begin());
    const simd::Lanes& log_proposed = state.log_proposal_densities[index];

    const Acceptance acceptance =
        evaluate_and_accept(context, log_current - log_proposed, ~simd::get_nan_mask(log_proposed));
    simd::blend(acceptance.accepted_lanes, &log_proposed, &log_current, 1);
    block.latest_statistics.work += flow.get_work() + mixture.get_draw_work();
    return acceptance.probabilities;
  }

  std::string describe(const optimise::Metric& /*metric*/) const {
    return fmt::format("independence proposals from {} with {:.0f} degrees of freedom{}",
                       mixture.size() == 1 ? "a Student-t" : fmt::format("a mixture of {} Student-t", mixture.size()),
                       mixture.degrees_of_freedom, flow.is_identity() ? "" : " and a normalising flow");
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("flow", flow);
    archive.field("mixture", mixture);
  }

 private:
  void draw_batch(simd::Random& random, State& state, ProposalScratch& scratch) const {
    const std::size_t batch_size = state.log_proposal_densities.size();
    mixture.draw_points(random, state.points.data(), state.log_proposal_densities.data(), batch_size, scratch);
    flow.apply_forward(state.points.data(), state.log_proposal_densities.data(), batch_size, scratch);
    state.remaining_count = batch_size;
  }
};

}  // namespace lockstep::mcmc
