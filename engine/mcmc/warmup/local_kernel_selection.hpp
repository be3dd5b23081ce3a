// Which local kernel runs: the one that adapts the metric, its fallback, and the one that samples.
#pragma once

#include "mcmc/warmup/context.hpp"

namespace lockstep::mcmc {

/// Selects the kernel of metric adaptation. Requires the initial metric and the blocks.
void select_initial_local_kernel(WarmupContext& context);

/// Whether a random walk, which a boundary of the support does not disturb, may replace HMC.
bool can_fall_back_to_random_walk(const WarmupContext& context);
void fall_back_to_random_walk(WarmupContext& context);

/// Switches to the random walk that the options request, if they do and it is not running yet.
void select_final_local_kernel(WarmupContext& context);

}  // namespace lockstep::mcmc
