// The integral of a density, from draws of it, by bridge sampling (Meng and Wong 1996).
#pragma once

#include <cstdint>

#include "analysis/sample.hpp"

namespace lockstep::analysis {

/// The normal proposal is fitted to one half of the chains, and the estimate uses the other half: the draws that the
/// proposal was fitted to would bias it.
Estimate estimate_log_integral(const target::Target& target, const Sample& sample, std::uint64_t seed);

}  // namespace lockstep::analysis
