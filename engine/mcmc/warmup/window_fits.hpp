// The fits to the latest window that more than one phase makes.
#pragma once

#include "mcmc/warmup/context.hpp"

namespace lockstep::mcmc {

/// Refits the modes and the metric to the latest window, which must have been measured, and adapts the local kernel.
void refit_metric(WarmupContext& context);

/// Returns the modes if there are several, and otherwise one Student-t with the chains' mean and the metric's scale.
Mixture approximate_posterior(const WarmupContext& context);

}  // namespace lockstep::mcmc
