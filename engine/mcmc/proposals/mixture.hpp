// A mixture of multivariate Student-t distributions, sampled and evaluated in lanes.
#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/proposals/scratch.hpp"
#include "optimise/metric.hpp"
#include "simd/lanes.hpp"
#include "simd/random.hpp"

namespace lockstep::serialisation {
class Archive;
}

namespace lockstep::mcmc {

struct MixtureComponent {
  double weight = 1;
  std::vector<double> mean;
  /// The scale matrix Σ = A Aᵀ.
  optimise::Metric scale;
  /// The log of `weight` times the component's density at `mean`. `Mixture::normalise` sets it.
  double log_peak_density = 0;

  void visit_fields(serialisation::Archive& archive);
};

struct Mixture {
  static constexpr std::size_t kMaxComponentCount = 32;

  std::vector<MixtureComponent> components;
  /// Shared by all components. It is 1, or at least 2.
  double degrees_of_freedom = 8;

  std::size_t size() const { return components.size(); }
  /// Scales the weights to sum to 1 and sets the peak densities. Call it after any change.
  void normalise();

  /// Returns the squared Mahalanobis distance of `x` from a component, and leaves A⁻¹ (x − mean) in `scratch.whitened`.
  simd::Lanes compute_squared_distance(std::size_t component_index, const simd::Lanes* x,
                                       ProposalScratch& scratch) const;
  /// `responsibilities`, unless null, receives each component's fraction of the density.
  simd::Lanes compute_log_density(const simd::Lanes* x, ProposalScratch& scratch,
                                  simd::Lanes* responsibilities = nullptr) const;
  /// Takes the squared distance from each component in `values`, and overwrites them with the responsibilities.
  simd::Lanes compute_log_density_from_distances(simd::Lanes* values) const;

  /// Draws `point_count` points, at most a batch, with their log densities. In a few lanes, independently of the state
  /// of their chains, the rejection method fails: the point is then finite and its log density is NaN.
  void draw_points(simd::Random& random, simd::Lanes* points, simd::Lanes* log_densities, std::size_t point_count,
                   ProposalScratch& scratch) const;
  /// Sets `x` to mean + A `whitened` for a component chosen by weight in each lane. Overwrites `scratch.offset`.
  void map_to_random_component(simd::Random& random, const simd::Lanes* whitened, simd::Lanes* x,
                               ProposalScratch& scratch) const;

  /// The counted work of `compute_log_density` for one chain.
  double get_density_work() const;
  /// The counted work of `draw_points` for one point of one chain.
  double get_draw_work() const { return get_density_work() * (size() > 1 ? 2 : 1); }

  void visit_fields(serialisation::Archive& archive);
};

}  // namespace lockstep::mcmc
