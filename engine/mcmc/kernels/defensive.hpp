// Independence Metropolis-Hastings with a heavy-tailed proposal. It releases a chain from a region where the fitted
// independence proposal has too little density.
#pragma once

#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "mcmc/proposals/mixture.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "target/cost_model.hpp"

namespace lockstep::mcmc {

struct DefensiveKernel : StatelessKernel {
  static constexpr std::string_view kName = "defensive";

  Mixture mixture;

  simd::Lanes run_transition(const TransitionContext& context, State& /*state*/) const {
    Block& block = context.block;
    Workspace& workspace = context.workspace;
    const simd::Lanes log_current = mixture.compute_log_density(block.position.data(), workspace.proposal_scratch);
    simd::Lanes log_proposed;
    mixture.draw_points(block.random, workspace.proposal.data(), &log_proposed, 1, workspace.proposal_scratch);
    // Neither of the two densities is cached or batched.
    block.latest_statistics.work += 2 * (target::CostModel::kTransition + mixture.get_density_work());
    return evaluate_and_accept(context, log_current - log_proposed, ~simd::get_nan_mask(log_proposed)).probabilities;
  }

  static std::string describe(const optimise::Metric& /*metric*/) { return "heavy-tailed defensive proposals"; }
  void visit_fields(serialisation::Archive& archive) { archive.field("mixture", mixture); }
};

}  // namespace lockstep::mcmc
