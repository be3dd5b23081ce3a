// The end of warm-up: its adapters are dropped, and the report states which sampler was selected and why.
#pragma once

#include "mcmc/sampler.hpp"
#include "mcmc/warmup/context.hpp"

namespace lockstep::mcmc {

/// Requires that all phases have finished.
Sampler freeze_sampler(WarmupContext context);

}  // namespace lockstep::mcmc
