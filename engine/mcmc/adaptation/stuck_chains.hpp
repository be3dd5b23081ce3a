// Restarting the chains that have not reached the typical set.
#pragma once

#include <cstddef>
#include <span>

#include "mcmc/adaptation/window.hpp"
#include "mcmc/kernels/schedule.hpp"

namespace lockstep::mcmc {

/// Replaces by a copy of another chain, in `blocks` and in `window`, each chain that does not move while the others do
/// and, if `is_unimodal`, each chain whose region has a negligible mass. Returns the number of the latter.
std::size_t restart_stuck_chains(std::span<ScheduledBlock> blocks, Window& window, bool is_unimodal);

}  // namespace lockstep::mcmc
