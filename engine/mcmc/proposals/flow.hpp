// A small autoregressive normalising flow. Its inverse removes skew, curvature and funnels from a posterior, so that a
// Student-t fits the result. "Forward" maps latent coordinates z to the posterior's coordinates x.
#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/proposals/scratch.hpp"
#include "optimise/metric.hpp"
#include "simd/lanes.hpp"

namespace lockstep::serialisation {
class Archive;
}

namespace lockstep::mcmc {

/// An increasing function that interpolates the knots (`inputs`, `outputs`) linearly, and extrapolates linearly.
struct PiecewiseLinearMap {
  std::vector<double> inputs;
  std::vector<double> outputs;
  /// One for each segment.
  std::vector<double> slopes;
  std::vector<double> log_slopes;

  static PiecewiseLinearMap from_knots(std::vector<double> inputs, std::vector<double> outputs);
  simd::Lanes apply(simd::Lanes x) const;
  void visit_fields(serialisation::Archive& archive);
};

/// The inverse reflects a direction onto the pivot axis, makes the pivot's marginal normal, and shifts and scales
/// every other coordinate by quadratic functions of the pivot.
struct FlowLayer {
  /// The size of the quadratic basis 1, u, u² − 1.
  static constexpr std::size_t kBasisSize = 3;
  /// The basis clamps u to this magnitude, so that a distant proposal stays finite.
  static constexpr double kMaxBasisArgument = 3.5;

  /// The unit normal of the reflection.
  std::vector<double> householder_vector;
  std::size_t pivot_index = 0;
  PiecewiseLinearMap to_normal;
  PiecewiseLinearMap from_normal;
  /// `kBasisSize` coefficients for each coordinate, which are 0 for the pivot. The shifts are functions of the pivot
  /// before `to_normal`, and the log scales after it.
  std::vector<double> shift_coefficients;
  std::vector<double> log_scale_coefficients;
  /// The sum of `log_scale_coefficients` over the coordinates.
  std::vector<double> log_det_coefficients;

  static void evaluate_basis(const simd::Lanes& u, simd::Lanes* basis);

  // These work in place on `point_count` points that lie one after another.
  void reflect_points(simd::Lanes* points, std::size_t point_count) const;
  /// Both add log |∂z / ∂x| to `log_jacobians`.
  void apply_forward(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count) const;
  void apply_inverse(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count) const;

  void visit_fields(serialisation::Archive& archive);
};

/// The inverse whitens by `mean` and `scale`, and then inverts each layer in order. Without layers it is the identity.
struct NormalisingFlow {
  std::vector<double> mean;
  optimise::Metric scale;
  std::vector<FlowLayer> layers;

  bool is_identity() const { return layers.empty(); }
  /// Maps one point from x to z in place, and returns log |∂z / ∂x| up to a constant.
  simd::Lanes apply_inverse(simd::Lanes* point, ProposalScratch& scratch) const;
  /// Maps at most a batch of points from z to x in place, and adds the same logarithms to `log_jacobians`.
  void apply_forward(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count,
                     ProposalScratch& scratch) const;
  /// The counted work of either direction for one chain.
  double get_work() const;

  void visit_fields(serialisation::Archive& archive);
};

}  // namespace lockstep::mcmc
