// The adapter of the mode jump: the location, scale and mass of each mode.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "mcmc/adaptation/sample_matrix.hpp"
#include "mcmc/kernels/mode_jump.hpp"
#include "optimise/laplace.hpp"

namespace lockstep::mcmc {

struct ModeJumpAdaptationOptions {
  /// Laplace's approximation of a mass is unreliable, so no mode starts below this log ratio to the heaviest.
  double min_initial_log_mass_ratio = -20;
  /// This much proposal weight is divided equally among the modes, so that an underestimated mode is still visited.
  double uniform_weight = 0.1;
  /// A mode is refitted only to more than `min_draw_count` + `min_draws_per_dimension` d draws.
  double min_draw_count = 30;
  double min_draws_per_dimension = 3;
  /// The previous estimate of the masses counts as this many draws.
  double prior_draw_count = 100;
  /// A mode below this mass is dropped. Chains leave a mode by valid jumps, so an empty one has a negligible mass.
  double min_mass = 2e-5;
};

class ModeJumpAdapter {
 public:
  /// Returns the metric of the draws with `weights`, given the mode's `previous` metric.
  using MetricFit = std::function<optimise::Metric(const simd::LaneVector& weights, const optimise::Metric& previous)>;

  /// For a posterior without separate modes.
  ModeJumpAdapter() = default;
  /// The first of `modes` is the heaviest.
  explicit ModeJumpAdapter(std::span<const optimise::NormalApproximation> modes);

  const Mixture& get_modes() const { return modes_; }
  bool is_multimodal() const { return modes_.size() > 1; }
  ModeJumpKernel make_kernel() const { return {.modes = modes_}; }

  /// Refits each mode to its own draws, and drops the modes that the chains have left. Returns each draw's offset from
  /// the mean of its mode.
  SampleMatrix refit_modes(const SampleMatrix& draws, const MetricFit& fit_metric);

  void visit_fields(serialisation::Archive& archive);

 private:
  static constexpr ModeJumpAdaptationOptions kOptions{};

  /// The weights are the probabilities with which the modes are proposed.
  Mixture modes_;
  /// The estimated posterior probability of each mode.
  std::vector<double> masses_;
};

}  // namespace lockstep::mcmc
