// Fitting a Student-t mixture to draws, as an independence proposal.
#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/adaptation/sample_matrix.hpp"
#include "mcmc/proposals/mixture.hpp"

namespace lockstep::mcmc {

/// Returns, for each component of `mixture`, its fraction of the density at each of `points`.
std::vector<simd::LaneVector> compute_responsibilities(const Mixture& mixture, const SampleMatrix& points);

/// Returns log π − log q at each of `draws`, where q is `mixture`.
simd::LaneVector compute_log_weights(const DrawSet& draws, const Mixture& mixture);

struct MixtureFitInputs {
  double effective_draw_count = 0;
  /// The counted work of a step without the mixture, with which the work of more components is compared.
  double other_work = 0;
  std::size_t max_added_component_count = 0;
};

/// Returns the candidate with the least predicted work per effective draw: `initial`, its refit by EM, or a refit with
/// more components. Each has its degrees of freedom and a common scale factor optimised.
Mixture fit_mixture(const DrawSet& draws, Mixture initial, const MixtureFitInputs& inputs);

}  // namespace lockstep::mcmc
