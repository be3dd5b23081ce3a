// Fitting a normalising flow to draws.
#pragma once

#include "mcmc/adaptation/sample_matrix.hpp"
#include "mcmc/proposals/flow.hpp"
#include "mcmc/proposals/mixture.hpp"

namespace lockstep::mcmc {

struct FlowFit {
  NormalisingFlow flow;
  /// The draws and their log densities in the flow's latent coordinates. Empty if the flow is the identity.
  DrawSet latent_draws;
};

/// Whitens by the mean and scale of `base`, and adds layers while each saves more work than it costs. `other_work` is
/// the counted work of a step without the flow.
FlowFit fit_flow(const DrawSet& draws, const MixtureComponent& base, double effective_draw_count, double other_work);

}  // namespace lockstep::mcmc
