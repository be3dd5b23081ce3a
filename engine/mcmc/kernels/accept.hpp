// The Metropolis-Hastings accept step, which every kernel uses.
#pragma once

#include "mcmc/kernels/kernel.hpp"
#include "simd/lanes.hpp"

namespace lockstep::mcmc {

struct Acceptance {
  simd::Mask accepted_lanes = 0;
  simd::Lanes probabilities;
};

/// Accepts each active lane of `block` with probability min(1, exp `log_ratio`), or 0 if `log_ratio` is NaN or +inf.
Acceptance draw_acceptance(Block& block, const simd::Lanes& log_ratio);

/// Moves the chains of `context.block` that accept `context.workspace.proposal`, whose log density is `log_density`.
/// `log_correction` is log q(x | x') − log q(x' | x). Lanes outside `proposed_lanes` reject. Counts NaN densities,
/// and the work of the transition.
Acceptance accept_or_reject(const TransitionContext& context, const simd::Lanes& log_density,
                            const simd::Lanes& log_correction, simd::Mask proposed_lanes = simd::kAllLanes);

/// Evaluates the target at `context.workspace.proposal`, and calls `accept_or_reject`.
inline Acceptance evaluate_and_accept(const TransitionContext& context, const simd::Lanes& log_correction,
                                      simd::Mask proposed_lanes = simd::kAllLanes) {
  simd::Lanes log_density{};
  context.workspace.evaluate(context.block, context.workspace.proposal, &log_density, nullptr, proposed_lanes);
  return accept_or_reject(context, log_density, log_correction, proposed_lanes);
}

}  // namespace lockstep::mcmc
