// Each layer pivots on the parameter on which the others' means and scales depend most, and is fitted by regression.
#include "mcmc/adaptation/flow_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "core/cancellation.hpp"
#include "mcmc/adaptation/importance_weights.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/math.hpp"

namespace lockstep::mcmc {
namespace {

struct FlowFitOptions {
  std::size_t max_layer_count = 4;
  /// Below this standard deviation of the log weights, over 90% of proposals are accepted without another layer.
  double min_log_weight_deviation = 0.15;
  /// The latent distribution of the fit is a Student-t with `base_degrees_of_freedom` + `degrees_per_dimension` d
  /// degrees of freedom, so that the layers do not chase tails that the mixture will fit.
  double base_degrees_of_freedom = 20;
  double degrees_per_dimension = 4;

  /// The standard normal quantiles at which the pivot's marginal is matched. The outermost two are extrapolated.
  std::array<double, 9> normal_knots = {-3.4, -2.2, -1.4, -0.7, 0, 0.7, 1.4, 2.2, 3.4};
  /// It keeps the map invertible when draws repeat.
  double min_knot_spacing = 1e-3;
  /// The slope of an outermost segment relative to its neighbour. It is above 1, so that no tail is shortened.
  double min_tail_slope_ratio = 1.05;
  double max_tail_slope_ratio = 2;

  /// Fisher scoring of the log scales ends when no coefficient changes by more than the tolerance.
  int max_scoring_iteration_count = 8;
  double scoring_tolerance = 0.03;
  /// Absolute residuals are clipped at this many standard deviations.
  double max_scale_residual = 6;
  /// The variance of a log scale that is estimated from n absolute residuals of a normal is about this over n.
  double log_scale_noise = 0.6;

  int max_refinement_count = 3;
  /// In a refinement, these clip the log of q / π above its mean, the latent coordinates, and the move of a knot.
  double max_refinement_log_weight = 1;
  double max_refinement_coordinate = 4;
  double max_knot_change = 0.3;
};

constexpr FlowFitOptions kFlowFit{};
constexpr std::size_t kBasisSize = FlowLayer::kBasisSize;

template <class Function>
SampleMatrix transform_values(SampleMatrix points, const Function& function) {
  for (simd::Lanes& x : points.values) x = function(x);
  return points;
}

/// Returns the mean of a bᵀ over the points, row-major.
std::vector<double> compute_mean_products(const SampleMatrix& a, const SampleMatrix& b) {
  core::check_cancellation();
  std::vector<double> means(a.dimension * b.dimension);
  simd::sum_outer_products(a[0], a.dimension, b[0], b.dimension, a.get_frame_count(), means.data());
  for (double& mean : means) mean /= a.get_point_count();
  return means;
}

/// Returns, for each coordinate of `candidates`, the sum of its squared third moments with the coordinates of `latent`.
std::vector<double> compute_pivot_scores(const SampleMatrix& latent, const SampleMatrix& candidates) {
  const auto linear = [](const simd::Lanes& x) {
    return simd::min(simd::max(x, -FlowLayer::kMaxBasisArgument), FlowLayer::kMaxBasisArgument);
  };
  const auto quadratic = [&](const simd::Lanes& x) { return linear(x) * linear(x) - 1; };
  const std::vector<double> scale_effects =
      compute_mean_products(transform_values(candidates, linear), transform_values(latent, quadratic));
  const std::vector<double> shift_effects =
      compute_mean_products(transform_values(candidates, quadratic), transform_values(latent, linear));
  std::vector<double> scores(candidates.dimension);
  for (std::size_t k = 0; k < scale_effects.size(); ++k)
    scores[k / latent.dimension] += scale_effects[k] * scale_effects[k] + shift_effects[k] * shift_effects[k];
  return scores;
}

/// Returns a layer with only its reflection set. That maps the direction of `parameter`, after the whitening and the
/// reflections of `flow`, onto the pivot axis.
FlowLayer make_reflection_layer(const NormalisingFlow& flow, std::size_t parameter) {
  const std::size_t d = flow.mean.size();
  simd::LaneVector scaled_axis(d);
  simd::LaneVector covariance_column(d);
  simd::LaneVector direction(d);
  scaled_axis[parameter].fill(1 / flow.scale.standard_deviations[parameter]);
  flow.scale.covariance.apply(scaled_axis.data(), covariance_column.data());
  flow.scale.inverse_factor.apply(covariance_column.data(), direction.data());
  for (const FlowLayer& earlier : flow.layers) earlier.reflect_points(direction.data(), 1);

  std::vector<double> normal = simd::get_lane(direction, 0);
  const std::size_t pivot = find_max_index(d, [&](std::size_t i) { return std::abs(normal[i]); });
  normal[pivot] += std::copysign(1.0, normal[pivot]);
  double squared_norm = 0;
  for (const double element : normal) squared_norm += element * element;
  for (double& element : normal) element /= std::sqrt(squared_norm);
  return {.householder_vector = std::move(normal), .pivot_index = pivot};
}

/// Sets the pivot's marginal from its `quantiles` at the normal knots. The outermost two are replaced, since too few
/// draws lie that far out.
void set_pivot_marginal(std::vector<double> quantiles, FlowLayer& layer) {
  const std::vector<double> knots(kFlowFit.normal_knots.begin(), kFlowFit.normal_knots.end());
  const std::size_t last = knots.size() - 1;
  for (std::size_t k = 2; k < last; ++k)
    quantiles[k] = std::max(quantiles[k], quantiles[k - 1] + kFlowFit.min_knot_spacing);
  const auto get_slope = [&](std::size_t k) { return (quantiles[k + 1] - quantiles[k]) / (knots[k + 1] - knots[k]); };
  const auto extrapolate_slope = [](double outer, double inner) {
    return outer * std::clamp(outer / inner, kFlowFit.min_tail_slope_ratio, kFlowFit.max_tail_slope_ratio);
  };
  quantiles[0] = quantiles[1] - (knots[1] - knots[0]) * extrapolate_slope(get_slope(1), get_slope(2));
  quantiles[last] = quantiles[last - 1] +
                    (knots[last] - knots[last - 1]) * extrapolate_slope(get_slope(last - 2), get_slope(last - 3));
  layer.to_normal = PiecewiseLinearMap::from_knots(quantiles, knots);
  layer.from_normal = PiecewiseLinearMap::from_knots(knots, quantiles);
}

std::vector<double> compute_knot_quantiles(const simd::LaneVector& pivot) {
  std::vector<double> values = flatten_lanes(pivot);
  std::vector<double> quantiles;
  auto unsorted_begin = values.begin();
  for (const double knot : kFlowFit.normal_knots) {
    const double probability = 0.5 * std::erfc(-knot / std::numbers::sqrt2);
    const auto quantile =
        values.begin() + static_cast<std::ptrdiff_t>(probability * static_cast<double>(values.size()));
    std::nth_element(unsorted_begin, quantile, values.end());
    quantiles.push_back(*quantile);
    unsorted_begin = quantile;
  }
  return quantiles;
}

/// Least squares on the quadratic basis of one predictor. Coefficients refer to the orthonormalised basis.
class QuadraticRegression {
 public:
  explicit QuadraticRegression(const simd::LaneVector& predictor) {
    SampleMatrix basis{kBasisSize, simd::LaneVector(kBasisSize * predictor.size())};
    for (std::size_t f = 0; f < predictor.size(); ++f) FlowLayer::evaluate_basis(predictor[f], basis[f]);
    gram_ = optimise::Metric::make_dense(kBasisSize, compute_mean_products(basis, basis));
    orthonormal_basis_ = basis;
    for (std::size_t f = 0; f < predictor.size(); ++f) gram_.inverse_factor.apply(basis[f], orthonormal_basis_[f]);
  }

  std::vector<double> fit_coefficients(const SampleMatrix& responses) const {
    return compute_mean_products(responses, orthonormal_basis_);
  }

  SampleMatrix predict_responses(const std::vector<double>& coefficients) const {
    const std::size_t d = coefficients.size() / kBasisSize;
    SampleMatrix result{d, simd::LaneVector(d * orthonormal_basis_.get_frame_count())};
    for (std::size_t f = 0; f < result.get_frame_count(); ++f)
      simd::multiply(coefficients.data(), d, kBasisSize, simd::ProductKind::kFull, orthonormal_basis_[f], result[f]);
    return result;
  }

  /// Returns the same functions as coefficients of `FlowLayer::evaluate_basis`.
  std::vector<double> convert_to_layer_basis(const std::vector<double>& coefficients) const {
    std::vector<double> result(coefficients.size());
    for (std::size_t k = 0; k < result.size(); ++k) {
      for (std::size_t j = 0; j < kBasisSize; ++j)
        result[k] += coefficients[k - k % kBasisSize + j] * gram_.inverse_factor.dense[j * kBasisSize + k % kBasisSize];
    }
    return result;
  }

 private:
  SampleMatrix orthonormal_basis_;
  optimise::Metric gram_;
};

/// Zeroes the pivot's coefficients, and applies James-Stein shrinkage to those of each basis function, whose estimates
/// have `noise_variance`. Returns the effective number of parameters.
double shrink_coefficients(std::vector<double>& coefficients, std::size_t pivot, double noise_variance) {
  // It avoids 0 / 0 in one dimension.
  constexpr double kMinSumOfSquares = 1e-300;
  std::fill_n(&coefficients[pivot * kBasisSize], kBasisSize, 0.0);
  const auto other_count = static_cast<double>(coefficients.size()) / kBasisSize - 1;
  double parameter_count = 0;
  for (std::size_t term = 0; term < kBasisSize; ++term) {
    double sum_of_squares = kMinSumOfSquares;
    for (std::size_t k = term; k < coefficients.size(); k += kBasisSize)
      sum_of_squares += coefficients[k] * coefficients[k];
    const double factor = std::max(0.0, 1 - other_count * noise_variance / sum_of_squares);
    for (std::size_t k = term; k < coefficients.size(); k += kBasisSize) coefficients[k] *= factor;
    parameter_count += factor * other_count;
  }
  return parameter_count;
}

/// Fisher scoring on the absolute `residuals`, which are more robust to heavy tails than their squares.
std::vector<double> fit_log_scales(const SampleMatrix& residuals, const QuadraticRegression& regression,
                                   std::size_t pivot) {
  std::vector<double> coefficients(kBasisSize * residuals.dimension);
  for (int iteration = 0; iteration < kFlowFit.max_scoring_iteration_count; ++iteration) {
    SampleMatrix scores = regression.predict_responses(coefficients);
    simd::exp(scores[0], scores[0], scores.values.size());
    for (std::size_t k = 0; k < residuals.values.size(); ++k) {
      const simd::Lanes ratio = kNormalDeviationRatio * simd::abs(residuals.values[k]) / scores.values[k];
      scores.values[k] = simd::min(ratio, kFlowFit.max_scale_residual) - 1;
    }
    const std::vector<double> changes = regression.fit_coefficients(scores);
    double max_change = 0;
    for (std::size_t k = 0; k < changes.size(); ++k) {
      if (k / kBasisSize == pivot) continue;
      coefficients[k] += changes[k];
      max_change = std::max(max_change, std::abs(changes[k]));
    }
    if (max_change <= kFlowFit.scoring_tolerance) break;
  }
  return coefficients;
}

/// Fits the shifts and scales of `layer` to reflected `points`. Returns the effective number of parameters.
double fit_shifts_and_scales(SampleMatrix points, double effective_draw_count, FlowLayer& layer) {
  simd::LaneVector pivot = points.copy_column(layer.pivot_index);
  const QuadraticRegression shift_regression(pivot);
  std::vector<double> shifts = shift_regression.fit_coefficients(points);
  double parameter_count = shrink_coefficients(shifts, layer.pivot_index, 1 / effective_draw_count);
  layer.shift_coefficients = shift_regression.convert_to_layer_basis(shifts);
  simd::add_scaled(points[0], simd::broadcast(-1), shift_regression.predict_responses(shifts)[0], points[0],
                   points.values.size());

  for (simd::Lanes& u : pivot) u = layer.to_normal.apply(u);
  const QuadraticRegression scale_regression(pivot);
  std::vector<double> log_scales = fit_log_scales(points, scale_regression, layer.pivot_index);
  parameter_count +=
      shrink_coefficients(log_scales, layer.pivot_index, kFlowFit.log_scale_noise / effective_draw_count);
  layer.log_scale_coefficients = scale_regression.convert_to_layer_basis(log_scales);
  layer.log_det_coefficients.assign(kBasisSize, 0);
  for (std::size_t k = 0; k < log_scales.size(); ++k)
    layer.log_det_coefficients[k % kBasisSize] += layer.log_scale_coefficients[k];
  return parameter_count;
}

/// Returns log π − log q for the latent Student-t q.
simd::LaneVector compute_latent_log_weights(const DrawSet& latent) {
  const auto d = static_cast<double>(latent.positions.dimension);
  const double nu = kFlowFit.base_degrees_of_freedom + kFlowFit.degrees_per_dimension * d;
  simd::LaneVector log_weights(latent.log_densities.size());
  for (std::size_t f = 0; f < log_weights.size(); ++f) {
    const simd::Lanes squared_norm = simd::sum_of_squares(latent.positions[f], latent.positions.dimension);
    log_weights[f] = latent.log_densities[f] + (nu + d) / 2 * simd::log(1 / nu * squared_norm + 1);
  }
  return log_weights;
}

/// A layer together with its effect on the draws.
struct LayerCandidate {
  LayerCandidate(FlowLayer fitted_layer, DrawSet input, double effective_parameter_count)
      : layer(std::move(fitted_layer)), latent(std::move(input)), parameter_count(effective_parameter_count) {
    simd::LaneVector log_jacobians(latent.log_densities.size());
    layer.apply_inverse(latent.positions[0], log_jacobians.data(), log_jacobians.size());
    simd::add_scaled(latent.log_densities.data(), simd::broadcast(-1), log_jacobians.data(),
                     latent.log_densities.data(), log_jacobians.size());
    log_weights = compute_latent_log_weights(latent);
    divergence = compute_renyi_divergence(log_weights);
  }

  /// Adds Akaike's correction for overfitting.
  double estimate_true_divergence(double effective_draw_count) const {
    return divergence + parameter_count / effective_draw_count;
  }

  FlowLayer layer;
  DrawSet latent;
  double parameter_count;
  simd::LaneVector log_weights;
  double divergence = 0;
};

/// Returns 1 − q / π at each draw, with the ratio normalised to a mean of 1.
simd::LaneVector compute_control_variate_weights(const simd::LaneVector& log_weights) {
  const auto point_count = static_cast<double>(log_weights.size() * simd::kLanes);
  const double mean = compute_robust_moments(log_weights).mean;
  simd::LaneVector weights = log_weights;
  simd::Lanes total{};
  for (simd::Lanes& w : weights) {
    w = simd::exp(simd::min(-1 * w + mean, kFlowFit.max_refinement_log_weight));
    total += w;
  }
  for (simd::Lanes& w : weights) w = -point_count / simd::sum(total) * w + 1;
  return weights;
}

void refine_shifts_and_scales(const SampleMatrix& latent, const simd::LaneVector& weights, FlowLayer& layer) {
  const std::size_t d = latent.dimension;
  const simd::LaneVector normal_pivot = latent.copy_column(layer.pivot_index);
  simd::LaneVector pivot = normal_pivot;
  for (simd::Lanes& u : pivot) u = layer.from_normal.apply(u);
  SampleMatrix shift_scores = latent;
  SampleMatrix scale_scores = latent;
  simd::clamp_and_zero_nan(shift_scores[0], kFlowFit.max_refinement_coordinate, shift_scores.values.size());
  for (std::size_t f = 0; f < weights.size(); ++f) {
    simd::Lanes* z = shift_scores[f];
    z[layer.pivot_index] = {};
    for (std::size_t i = 0; i < d; ++i)
      scale_scores[f][i] = 0.5 * weights[f] * (z[i] * z[i] - (i == layer.pivot_index ? 0 : 1));
    simd::scale(weights[f], z, z, d);
  }
  const QuadraticRegression shift_regression(pivot);
  const QuadraticRegression scale_regression(normal_pivot);
  const std::vector<double> shifts =
      shift_regression.convert_to_layer_basis(shift_regression.fit_coefficients(shift_scores));
  const std::vector<double> log_scales =
      scale_regression.convert_to_layer_basis(scale_regression.fit_coefficients(scale_scores));
  for (std::size_t k = 0; k < shifts.size(); ++k)
    layer.shift_coefficients[k] += shifts[k] * std::exp(layer.log_scale_coefficients[k - k % kBasisSize]);
  for (std::size_t k = 0; k < shifts.size(); ++k) {
    layer.log_scale_coefficients[k] += log_scales[k];
    layer.log_det_coefficients[k % kBasisSize] += log_scales[k];
  }
}

/// Lowers each inner knot that has too much probability below it.
void refine_pivot_marginal(const simd::LaneVector& normal_pivot, const simd::LaneVector& weights, FlowLayer& layer) {
  const auto point_count = static_cast<double>(weights.size() * simd::kLanes);
  std::vector<double> quantiles = layer.from_normal.outputs;
  for (std::size_t k = 1; k + 1 < quantiles.size(); ++k) {
    const double knot = kFlowFit.normal_knots[k];
    const auto select_below = [knot](double u, double weight) { return u < knot ? weight : 0; };
    simd::Lanes excess{};
    for (std::size_t f = 0; f < weights.size(); ++f) excess += simd::map(select_below, normal_pivot[f], weights[f]);
    const double density = std::exp(-knot * knot / 2) / std::sqrt(2 * std::numbers::pi);
    const double change =
        std::clamp(simd::sum(excess) / point_count / density, -kFlowFit.max_knot_change, kFlowFit.max_knot_change);
    quantiles[k] = layer.from_normal.apply(simd::broadcast(knot - change))[0];
  }
  set_pivot_marginal(quantiles, layer);
}

/// One step of Fisher scoring with the density as a control variate. The mean score over the draws is mostly sampling
/// noise, which the mean weighted by q / π shares. The better q fits, the less noise their difference has.
FlowLayer refine_layer(const LayerCandidate& candidate) {
  const simd::LaneVector weights = compute_control_variate_weights(candidate.log_weights);
  FlowLayer layer = candidate.layer;
  refine_shifts_and_scales(candidate.latent.positions, weights, layer);
  refine_pivot_marginal(candidate.latent.positions.copy_column(layer.pivot_index), weights, layer);
  return layer;
}

/// Completes `layer`, whose reflection is set, by regression on `input`, and then refines it while that helps.
LayerCandidate fit_layer(FlowLayer layer, const DrawSet& input, double effective_draw_count) {
  SampleMatrix reflected = input.positions;
  layer.reflect_points(reflected[0], reflected.get_frame_count());
  set_pivot_marginal(compute_knot_quantiles(reflected.copy_column(layer.pivot_index)), layer);
  constexpr auto kKnotCount = static_cast<double>(kFlowFit.normal_knots.size());
  const double parameter_count = kKnotCount + fit_shifts_and_scales(std::move(reflected), effective_draw_count, layer);
  LayerCandidate best(std::move(layer), input, parameter_count);

  const double full_parameter_count = kKnotCount + 2 * kBasisSize * static_cast<double>(input.positions.dimension - 1);
  for (int refinement = 0; refinement < kFlowFit.max_refinement_count; ++refinement) {
    // A refinement fits every parameter, each with a noise that is proportional to the variance of the log weights.
    const double refined_parameter_count = full_parameter_count * estimate_log_weight_variance(best.log_weights);
    if (refinement == 0 && refined_parameter_count > best.parameter_count) break;
    LayerCandidate refined(refine_layer(best), input, refined_parameter_count);
    if (!(refined.estimate_true_divergence(effective_draw_count) < best.estimate_true_divergence(effective_draw_count)))
      break;
    best = std::move(refined);
  }
  return best;
}

}  // namespace

FlowFit fit_flow(const DrawSet& draws, const MixtureComponent& base, double effective_draw_count, double other_work) {
  const std::size_t d = draws.positions.dimension;
  FlowFit fit{{base.mean, base.scale}, draws};
  NormalisingFlow& flow = fit.flow;
  DrawSet& latent = fit.latent_draws;
  SampleMatrix standardised = draws.positions;
  std::vector<double> inverse_scales = base.scale.standard_deviations;
  for (double& scale : inverse_scales) scale = 1 / scale;
  simd::LaneVector offset(d);
  for (std::size_t f = 0; f < standardised.get_frame_count(); ++f) {
    simd::add_offsets(draws.positions[f], -1, base.mean, offset.data());
    base.scale.inverse_factor.apply(offset.data(), latent.positions[f]);
    simd::multiply_diagonal(inverse_scales, offset.data(), standardised[f]);
  }

  std::vector<std::size_t> used_parameters;
  while (flow.layers.size() < std::min(kFlowFit.max_layer_count, d)) {
    const simd::LaneVector log_weights = compute_latent_log_weights(latent);
    if (!(compute_robust_moments(log_weights).standard_deviation > kFlowFit.min_log_weight_deviation)) break;
    std::vector<double> scores = compute_pivot_scores(latent.positions, standardised);
    for (const std::size_t parameter : used_parameters) scores[parameter] = -1;
    used_parameters.push_back(find_max_index(d, [&](std::size_t i) { return scores[i]; }));
    LayerCandidate candidate =
        fit_layer(make_reflection_layer(flow, used_parameters.back()), latent, effective_draw_count);

    const double gain =
        compute_renyi_divergence(log_weights) - candidate.estimate_true_divergence(effective_draw_count);
    const double previous_work = other_work + flow.get_work();
    flow.layers.push_back(std::move(candidate.layer));
    if (!(kLogTimePerDivergence * gain > std::log((other_work + flow.get_work()) / previous_work))) {
      flow.layers.pop_back();
      break;
    }
    latent = std::move(candidate.latent);
  }
  if (flow.is_identity()) return {};
  return fit;
}

}  // namespace lockstep::mcmc
