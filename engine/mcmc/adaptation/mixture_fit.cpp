// Expectation-maximisation for Student-t mixtures, with components added where the importance weights are largest.
#include "mcmc/adaptation/mixture_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/cancellation.hpp"
#include "mcmc/adaptation/importance_weights.hpp"
#include "mcmc/adaptation/metric_fit.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {
namespace {

struct MixtureFitOptions {
  /// The pattern search over the tails halves and doubles the degrees of freedom from a Cauchy to nearly a normal.
  double min_degrees_of_freedom = 1;
  double max_degrees_of_freedom = 128;
  /// Its relative step in the scale is this over √d, which changes the divergence equally in any dimension.
  double scale_step = 0.15;
  int max_search_iteration_count = 8;
  /// A smaller decrease of the divergence does not count as an improvement.
  double divergence_tolerance = 1e-3;

  /// The initial components are already close to a fixed point of EM, and an added one is not.
  int initial_em_iteration_count = 2;
  int em_iteration_count = 5;
  /// This much weight is divided equally among the components, so that none vanishes.
  double uniform_weight = 0.01;
  /// A component with fewer effective draws keeps its mean and scale.
  double min_effective_draw_count = 3;

  /// A new component starts this fraction of the way from the nearest one to the draw with the largest weight, and
  /// with this fraction of that component's weight.
  double new_component_offset = 0.6;
  double new_component_weight = 0.5;
  /// Growth stops after this many additions that brought no improvement.
  int max_failed_addition_count = 2;
  /// A refit is attempted only if it may reduce the divergence by this much beyond its own noise.
  double min_divergence_gain = 0.05;
};

constexpr MixtureFitOptions kMixtureFit{};

/// Column k of the result is each point's squared distance from component k.
SampleMatrix compute_squared_distances(const Mixture& mixture, const SampleMatrix& points) {
  core::check_cancellation();
  ProposalScratch scratch(points.dimension);
  SampleMatrix distances{mixture.size(), simd::LaneVector(mixture.size() * points.get_frame_count())};
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) {
    for (std::size_t k = 0; k < mixture.size(); ++k)
      distances[f][k] = mixture.compute_squared_distance(k, points[f], scratch);
  }
  return distances;
}

SampleMatrix convert_to_responsibilities(const Mixture& mixture, SampleMatrix distances) {
  for (std::size_t f = 0; f < distances.get_frame_count(); ++f)
    mixture.compute_log_density_from_distances(distances[f]);
  return distances;
}

/// Returns log π − log q, where q is `mixture` with every component's scale multiplied by `scale_factor`.
simd::LaneVector compute_scaled_log_weights(const DrawSet& draws, const Mixture& mixture, SampleMatrix distances,
                                            double scale_factor) {
  simd::scale(simd::broadcast(1 / (scale_factor * scale_factor)), distances[0], distances[0], distances.values.size());
  const double log_det = static_cast<double>(draws.positions.dimension) * std::log(scale_factor);
  simd::LaneVector log_weights(distances.get_frame_count());
  for (std::size_t f = 0; f < log_weights.size(); ++f)
    log_weights[f] = draws.log_densities[f] - mixture.compute_log_density_from_distances(distances[f]) + log_det;
  return log_weights;
}

/// Optimises the degrees of freedom and a common scale factor by a pattern search. Returns the remaining divergence.
double optimise_tails(const DrawSet& draws, Mixture& mixture) {
  const SampleMatrix distances = compute_squared_distances(mixture, draws.positions);
  double& nu = mixture.degrees_of_freedom;
  double scale_factor = 1;
  double best_divergence = compute_renyi_divergence(compute_scaled_log_weights(draws, mixture, distances, 1));
  const auto try_candidate = [&](double candidate_nu, double candidate_factor) {
    const double previous_nu = std::exchange(nu, candidate_nu);
    mixture.normalise();
    const double divergence =
        compute_renyi_divergence(compute_scaled_log_weights(draws, mixture, distances, candidate_factor));
    if (!(divergence < best_divergence - kMixtureFit.divergence_tolerance)) {
      nu = previous_nu;
      return false;
    }
    best_divergence = divergence;
    scale_factor = candidate_factor;
    return true;
  };
  // The mean log of a Student-t's squared radius exceeds a normal's by about 1 / ν, which the scale compensates.
  const auto try_degrees_of_freedom = [&](double candidate_nu) {
    return try_candidate(candidate_nu, scale_factor * std::exp(0.5 / nu - 0.5 / candidate_nu));
  };
  const double step = 1 + kMixtureFit.scale_step / std::sqrt(static_cast<double>(draws.positions.dimension));
  for (int iteration = 0; iteration < kMixtureFit.max_search_iteration_count; ++iteration) {
    const bool has_scale_changed = try_candidate(nu, scale_factor * step) || try_candidate(nu, scale_factor / step);
    const bool has_tail_changed = (nu > kMixtureFit.min_degrees_of_freedom && try_degrees_of_freedom(nu / 2)) ||
                                  (nu < kMixtureFit.max_degrees_of_freedom && try_degrees_of_freedom(nu * 2));
    if (!has_scale_changed && !has_tail_changed) break;
  }
  for (MixtureComponent& component : mixture.components) component.scale = component.scale.make_scaled(scale_factor);
  mixture.normalise();
  return best_divergence;
}

/// One iteration of EM, in the form of Kent, Tyler and Vardi (1994).
void run_em_iteration(const SampleMatrix& points, double effective_draw_count, Mixture& mixture) {
  const SampleMatrix distances = compute_squared_distances(mixture, points);
  const SampleMatrix responsibilities = convert_to_responsibilities(mixture, distances);
  simd::LaneVector weights(points.get_frame_count());
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    simd::Lanes total{};
    for (std::size_t f = 0; f < weights.size(); ++f) {
      total += responsibilities[f][k];
      weights[f] = responsibilities[f][k] / (distances[f][k] + mixture.degrees_of_freedom);
    }
    MixtureComponent& component = mixture.components[k];
    const double fraction = simd::sum(total) / points.get_point_count();
    component.weight = fraction + kMixtureFit.uniform_weight / static_cast<double>(mixture.size());
    if (fraction * effective_draw_count < kMixtureFit.min_effective_draw_count) continue;
    const CentredSample centred(points, weights);
    component.mean = centred.mean;
    component.scale = fit_metric_to_draws(centred, fraction * effective_draw_count, component.scale);
  }
  mixture.normalise();
}

void add_component_near_largest_weight(const DrawSet& draws, Mixture& mixture) {
  const SampleMatrix distances = compute_squared_distances(mixture, draws.positions);
  const std::vector<double> log_weights = flatten_lanes(compute_scaled_log_weights(draws, mixture, distances, 1));
  const std::size_t point = find_max_index(log_weights.size(), [&](std::size_t n) { return log_weights[n]; });
  const std::size_t frame = point / simd::kLanes;
  const std::size_t lane = point % simd::kLanes;
  MixtureComponent added =
      mixture.components[find_max_index(mixture.size(), [&](std::size_t k) { return -distances[frame][k][lane]; })];
  for (std::size_t i = 0; i < added.mean.size(); ++i)
    added.mean[i] += kMixtureFit.new_component_offset * (draws.positions[frame][i][lane] - added.mean[i]);
  added.weight *= kMixtureFit.new_component_weight;
  mixture.components.push_back(std::move(added));
  mixture.normalise();
}

}  // namespace

std::vector<simd::LaneVector> compute_responsibilities(const Mixture& mixture, const SampleMatrix& points) {
  const SampleMatrix matrix = convert_to_responsibilities(mixture, compute_squared_distances(mixture, points));
  std::vector<simd::LaneVector> columns(mixture.size());
  for (std::size_t k = 0; k < mixture.size(); ++k) columns[k] = matrix.copy_column(k);
  return columns;
}

simd::LaneVector compute_log_weights(const DrawSet& draws, const Mixture& mixture) {
  return compute_scaled_log_weights(draws, mixture, compute_squared_distances(mixture, draws.positions), 1);
}

Mixture fit_mixture(const DrawSet& draws, Mixture initial, const MixtureFitInputs& inputs) {
  const auto d = static_cast<double>(draws.positions.dimension);
  // A fit underestimates its own divergence by its parameter count over the draw count (Akaike).
  const auto get_overfit = [&](std::size_t fitted_component_count) {
    return static_cast<double>(fitted_component_count) * (d + 1) * (d + 2) / 2 / inputs.effective_draw_count;
  };
  // The loss is the log of the work per effective draw, up to a constant.
  const auto optimise_and_get_loss = [&](Mixture& mixture, std::size_t fitted_component_count) {
    const double divergence = optimise_tails(draws, mixture) + get_overfit(fitted_component_count);
    return kLogTimePerDivergence * divergence + std::log(inputs.other_work + mixture.get_draw_work());
  };
  Mixture best = std::move(initial);
  double best_loss = optimise_and_get_loss(best, 0);
  // No refit gains more than the remaining divergence, which is about half the variance of the log weights.
  const auto can_improve = [&](std::size_t component_count) {
    return estimate_log_weight_variance(compute_log_weights(draws, best)) / 2 >
           kMixtureFit.min_divergence_gain + get_overfit(component_count);
  };
  Mixture candidate = best;
  const auto refit_candidate = [&](int iteration_count) {
    for (int i = 0; i < iteration_count; ++i) run_em_iteration(draws.positions, inputs.effective_draw_count, candidate);
    const double loss = optimise_and_get_loss(candidate, candidate.size());
    if (!(loss < best_loss)) return false;
    best = candidate;
    best_loss = loss;
    return true;
  };

  if (!can_improve(best.size())) return best;
  const std::size_t max_size = std::min(best.size() + inputs.max_added_component_count, Mixture::kMaxComponentCount);
  refit_candidate(kMixtureFit.initial_em_iteration_count);
  int failure_count = 0;
  while (failure_count < kMixtureFit.max_failed_addition_count && candidate.size() < max_size &&
         can_improve(candidate.size() + 1)) {
    add_component_near_largest_weight(draws, candidate);
    if (!refit_candidate(kMixtureFit.em_iteration_count)) ++failure_count;
  }
  return best;
}

}  // namespace lockstep::mcmc
