// Random-walk Metropolis with the proposal N(x, β²Σ), N(x, β²I) or uniform on [x − β, x + β].
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

struct RandomWalkKernel : StatelessKernel {
  static constexpr std::string_view kName = "random_walk";

  ProposalKind proposal_kind = ProposalKind::covariance;
  /// β.
  double step_size = 1;

  simd::Lanes run_transition(const TransitionContext& context, State& /*state*/) const {
    Block& block = context.block;
    const std::size_t d = block.position.size();
    simd::LaneVector& offset = context.workspace.block_buffers[0];
    simd::LaneVector& noise = context.workspace.block_buffers[1];
    switch (proposal_kind) {
      case ProposalKind::covariance:
        block.random.draw_normal(noise.data(), d);
        context.metric.covariance_factor.apply(noise.data(), offset.data());
        block.latest_statistics.work += context.metric.covariance_factor.estimate_work();
        break;
      case ProposalKind::isotropic: block.random.draw_normal(offset.data(), d); break;
      case ProposalKind::uniform:
        block.random.draw_uniform(offset.data(), d);
        for (simd::Lanes& element : offset) element = 2 * element - 1;
        break;
    }
    simd::add_scaled(block.position.data(), simd::broadcast(step_size), offset.data(),
                     context.workspace.proposal.data(), d);
    return evaluate_and_accept(context, {}).probabilities;
  }

  std::string describe(const optimise::Metric& /*metric*/) const {
    if (proposal_kind == ProposalKind::covariance) return "a random walk with the adapted covariance";
    return proposal_kind == ProposalKind::isotropic ? "an isotropic random walk" : "a uniform random walk";
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("proposal_kind", proposal_kind);
    archive.field("step_size", step_size);
  }
};

}  // namespace lockstep::mcmc
