// Gaussian approximations to the likelihood of each group-level coordinate, which define the partial non-centring.
#pragma once

#include <span>
#include <vector>

#include "mcmc/kernels/schedule.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::mcmc {

/// Returns a site for each coordinate, from the mean slope and curvature of the density without the group-level priors
/// at the positions of `blocks`. The site is zero for other coordinates, and where the curvature is not negative.
std::vector<target::GaussianSite> estimate_gaussian_sites(const target::Hierarchy::GroupLevelCoordinates& group_level,
                                                          std::span<const ScheduledBlock> blocks,
                                                          const optimise::Metric& metric, simd::Random random);

}  // namespace lockstep::mcmc
