// Dense and low-rank covariance estimates.
#include "mcmc/adaptation/metric_fit.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "core/cancellation.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/eigensystem.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/random.hpp"

namespace lockstep::mcmc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using optimise::Metric;

struct MetricFitOptions {
  /// Up to this dimension a dense metric costs no more to apply than a low-rank one.
  std::size_t max_always_dense_dimension = 32;
  /// Above this dimension the three matrices of a dense metric, 2 MiB each, no longer fit in a cache.
  std::size_t max_dense_dimension = 512;
  /// The counted work of a dense fit, over d³.
  double dense_fit_work_factor = 400;
  /// A dense fit needs more than `dense_draws_per_dimension` d + `dense_extra_draw_count` distinct draws, so that both
  /// covariances are well conditioned.
  double dense_draws_per_dimension = 2;
  double dense_extra_draw_count = 8;
  /// The noise in a dense fit's log eigenvalues is about this times √(d / n) for n draws.
  double dense_noise_factor = 0.7;

  /// Otherwise this many directions are taken from the draws, and as many from the gradients, within the next limits.
  Index max_subspace_rank = 24;
  std::size_t min_dimensions_per_direction = 4;
  double min_draws_per_direction = 16;
  int subspace_iteration_count = 2;
  /// The noise in the log eigenvalues of that fit.
  double subspace_noise = 0.2;
  /// A single direction is cheap, so its estimate takes more iterations.
  int longest_axis_iteration_count = 5;

  /// Where the density is flat, gradients give no scale. A scale then exceeds that of the draws by at most this factor.
  double max_scale_growth = 10;
  /// Chains that have not moved give no scale. In one fit to draws, a scale shrinks by at most this factor.
  double min_scale_ratio = 1e-3;
  /// In a fit to draws, the previous scales count as this many effective draws, and its correlations as this many
  /// for each dimension.
  double prior_scale_draw_count = 3;
  double prior_correlation_draws_per_dimension = 2;

  /// Eigenvalues are at least this fraction of the largest, which is about 50 rounding errors.
  double min_relative_eigenvalue = 1e-14;
  /// The square of a usable scale is a finite, normal number.
  double min_scale = 1e-150;
  double max_scale = 1e150;
};

constexpr MetricFitOptions kMetricFit{};

/// Directions are selected on half of the chains and measured on the other half, which avoids selection bias.
constexpr simd::Mask kSelectionLanes = 0x00ff;
constexpr simd::Mask kMeasurementLanes = simd::kAllLanes & ~kSelectionLanes;

std::span<const double> get_elements(const MatrixXd& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// Returns the sum of a bᵀ over the points.
MatrixXd compute_cross_products(const SampleMatrix& a, const SampleMatrix& b) {
  core::check_cancellation();
  MatrixXd transposed(b.dimension, a.dimension);
  simd::sum_outer_products(a[0], a.dimension, b[0], b.dimension, a.get_frame_count(), transposed.data());
  return transposed.transpose();
}

/// Returns the coordinates of `points` along the columns of `basis`, with zeros outside `lanes`.
SampleMatrix project_points(const SampleMatrix& points, const MatrixXd& basis, simd::Mask lanes) {
  const auto rank = static_cast<std::size_t>(basis.cols());
  SampleMatrix result{rank, simd::LaneVector(rank * points.get_frame_count())};
  simd::LaneVector projection(rank);
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) {
    simd::multiply(basis.data(), rank, points.dimension, simd::ProductKind::kFull, points[f], projection.data());
    simd::blend(lanes, projection.data(), result[f], rank);
  }
  return result;
}

/// Gram-Schmidt with one reorthogonalisation. A column that depends on the earlier ones becomes 0.
void orthonormalise_columns(MatrixXd& basis) {
  constexpr double kMinRelativeResidual = 1e-12;
  for (Index k = 0; k < basis.cols(); ++k) {
    const double norm = basis.col(k).norm();
    for (int pass = 0; pass < 2; ++pass) {
      for (Index j = 0; j < k; ++j) basis.col(k) -= basis.col(j).dot(basis.col(k)) * basis.col(j);
    }
    const double residual_norm = basis.col(k).norm();
    basis.col(k) *= residual_norm > kMinRelativeResidual * norm ? 1 / residual_norm : 0;
  }
}

/// Finds the leading principal axes of the selection lanes, by subspace iteration from random combinations of points.
MatrixXd find_principal_axes(const SampleMatrix& points, Index rank, int iteration_count) {
  SampleMatrix scores{static_cast<std::size_t>(rank), simd::LaneVector(rank * points.get_frame_count())};
  simd::LaneVector noise(scores.values.size());
  simd::Random(0, 0, simd::StreamPurpose::kSearch).draw_normal(noise.data(), noise.size());
  simd::blend(kSelectionLanes, noise.data(), scores.values.data(), noise.size());
  for (int iteration = 0;; ++iteration) {
    MatrixXd basis = compute_cross_products(points, scores);
    orthonormalise_columns(basis);
    if (iteration == iteration_count) return basis;
    scores = project_points(points, basis, kSelectionLanes);
  }
}

/// Decomposes `matrix`, and raises its smallest eigenvalues above the rounding error.
linalg::Eigensystem decompose_positive_definite(const MatrixXd& matrix) {
  core::check_cancellation();
  linalg::Eigensystem system = linalg::decompose_symmetric(matrix);
  const double min_value = kMetricFit.min_relative_eigenvalue * system.values.maxCoeff();
  system.values = system.values.cwiseMax(min_value);
  return system;
}

/// Solves Σ G Σ = X. With G = L Lᵀ, the solution is L⁻ᵀ (Lᵀ X L)^½ L⁻¹, whose middle factor is well conditioned.
MatrixXd compute_geometric_mean(MatrixXd draw_covariance, MatrixXd gradient_covariance) {
  // The trace of G is at least this over the trace of X, so that zero gradients still give a ridge.
  constexpr double kMinTraceProduct = 1e-6;
  const double gradient_trace = std::max(gradient_covariance.trace(), kMinTraceProduct / draw_covariance.trace());
  draw_covariance.diagonal().array() += kMetricFit.min_relative_eigenvalue * draw_covariance.trace();
  gradient_covariance.diagonal().array() += kMetricFit.min_relative_eigenvalue * gradient_trace;
  const linalg::Cholesky cholesky(gradient_covariance);
  const MatrixXd& factor = cholesky.get_factor();
  const MatrixXd right_product = draw_covariance * factor;
  const linalg::Eigensystem middle = decompose_positive_definite(factor.transpose() * right_product);
  const double max_variance_growth = kMetricFit.max_scale_growth * kMetricFit.max_scale_growth;
  const VectorXd fourth_roots = middle.values.cwiseSqrt().cwiseMin(max_variance_growth * middle.values).cwiseSqrt();
  const MatrixXd axes = cholesky.solve_lower_transposed(middle.vectors * fourth_roots.asDiagonal());
  return axes * axes.transpose();
}

/// A covariance in scaled coordinates: `variances` along the orthonormal `axes`, and 1 in every other direction.
struct Spectrum {
  MatrixXd axes;
  VectorXd variances;
};

/// Returns the number of axes, taken in `order`, that minimises the work of a trajectory. It needs σ_max (Σ σ⁻⁴)^¼
/// leapfrog steps, over the scales σ that the metric leaves uncorrected. Log variances are shrunk to 0 by `noise`.
Index choose_rank(const VectorXd& log_variances, const std::vector<Index>& order, Index dimension, double noise,
                  double gradient_work) {
  constexpr double kWorkPerMatrixElement = 0.7;
  constexpr double kWorkPerCoordinate = 10;
  // A trajectory also applies the metric at both of its ends.
  constexpr double kProductsPerLeapfrog = 1.3;
  Index best_rank = log_variances.size();
  double best_work = std::numeric_limits<double>::infinity();
  double max_variance = 1;
  auto stiffness = static_cast<double>(dimension);
  for (Index rank = log_variances.size(); rank >= 0; --rank) {
    const double product_work = kWorkPerMatrixElement * static_cast<double>(dimension * std::min(2 * rank, dimension));
    const double leapfrog_work =
        gradient_work + kWorkPerCoordinate * static_cast<double>(dimension) + kProductsPerLeapfrog * product_work;
    const double work = leapfrog_work * std::sqrt(max_variance * std::sqrt(stiffness));
    if (work <= best_work) {
      best_work = work;
      best_rank = rank;
    }
    if (rank == 0) break;
    const double log_variance = log_variances[order[rank - 1]];
    const double variance = std::exp(std::copysign(std::max(0.0, std::abs(log_variance) - noise), log_variance));
    max_variance = std::max(max_variance, variance);
    stiffness += 1 / (variance * variance) - 1;
  }
  return best_rank;
}

/// Keeps the axes of `spectrum` whose variances are furthest from 1.
Metric make_cheapest_metric(const std::vector<double>& scales, const Spectrum& spectrum, double noise,
                            double gradient_work) {
  const auto d = static_cast<Index>(scales.size());
  const VectorXd log_variances = spectrum.variances.array().log();
  std::vector<Index> order(log_variances.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return std::abs(log_variances[a]) > std::abs(log_variances[b]); });
  const Index rank = choose_rank(log_variances, order, d, noise, gradient_work);

  const bool is_dense_cheaper = 2 * rank >= d || rank > static_cast<Index>(optimise::LinearMap::kMaxRank);
  if (log_variances.size() == d && is_dense_cheaper) {
    const MatrixXd axes = Eigen::Map<const VectorXd>(scales.data(), d).asDiagonal() * spectrum.axes *
                          spectrum.variances.cwiseSqrt().asDiagonal();
    return Metric::make_dense(d, get_elements(axes * axes.transpose()));
  }
  MatrixXd axes(d, rank);
  std::vector<double> variances;
  for (Index k = 0; k < rank; ++k) {
    axes.col(k) = spectrum.axes.col(order[k]);
    variances.push_back(spectrum.variances[order[k]]);
  }
  return Metric::make_low_rank(scales, get_elements(axes), variances);
}

/// Decomposes `covariance`, and moves `bulk_variance`, the variance of most directions, into `scales`. If that is not
/// finite and positive, the median eigenvalue replaces it.
Spectrum compute_spectrum(const MatrixXd& covariance, double bulk_variance, std::vector<double>& scales) {
  const linalg::Eigensystem system = decompose_positive_definite(covariance);
  if (!(bulk_variance > 0 && std::isfinite(bulk_variance))) bulk_variance = system.values[system.values.size() / 2];
  for (double& scale : scales) scale *= std::sqrt(bulk_variance);
  return {system.vectors, system.values / bulk_variance};
}

/// Returns an orthonormal basis of the `rank` leading axes of `draws` together with those of `gradients`.
MatrixXd find_joint_subspace(const SampleMatrix& draws, const SampleMatrix& gradients, Index rank) {
  MatrixXd axes(draws.dimension, 2 * rank);
  axes.leftCols(rank) = find_principal_axes(draws, rank, kMetricFit.subspace_iteration_count);
  axes.rightCols(rank) = find_principal_axes(gradients, rank, kMetricFit.subspace_iteration_count);
  orthonormalise_columns(axes);
  Index kept_count = 0;
  for (Index k = 0; k < axes.cols(); ++k) {
    // The norm is 0 or 1.
    if (axes.col(k).squaredNorm() > 0.5) axes.col(kept_count++) = axes.col(k);
  }
  return axes.leftCols(kept_count);
}

struct SubspaceMoments {
  MatrixXd covariance;
  /// The total variance in the orthogonal complement.
  double residual_variance = 0;
};

SubspaceMoments measure_in_subspace(const SampleMatrix& points, const MatrixXd& basis) {
  const SampleMatrix projected = project_points(points, basis, kMeasurementLanes);
  SubspaceMoments moments{compute_cross_products(projected, projected)};
  const simd::Lanes squares = simd::sum_of_squares(points[0], points.values.size());
  simd::Lanes measured_squares{};
  simd::blend(kMeasurementLanes, &squares, &measured_squares, 1);
  moments.residual_variance = simd::sum(measured_squares) - moments.covariance.trace();
  return moments;
}

Spectrum compute_subspace_spectrum(const SampleMatrix& draws, const SampleMatrix& gradients, Index rank,
                                   std::vector<double>& scales) {
  const MatrixXd basis = find_joint_subspace(draws, gradients, rank);
  if (basis.cols() == 0) return {};
  const SubspaceMoments of_draws = measure_in_subspace(draws, basis);
  const SubspaceMoments of_gradients = measure_in_subspace(gradients, basis);
  const MatrixXd covariance = compute_geometric_mean(of_draws.covariance, of_gradients.covariance);
  if (!covariance.allFinite()) return {};
  Spectrum spectrum =
      compute_spectrum(covariance, std::sqrt(of_draws.residual_variance / of_gradients.residual_variance), scales);
  spectrum.axes = basis * spectrum.axes;
  return spectrum;
}

/// Returns the diagonal Fisher fit, and rescales `draws` and `gradients` to its coordinates.
std::vector<double> extract_diagonal_scales(CentredSample& draws, CentredSample& gradients, const Metric& previous) {
  std::vector<double> scales = draws.compute_standard_deviations();
  const std::vector<double> gradient_scales = gradients.compute_standard_deviations();
  std::vector<double> inverse_scales(scales.size());
  for (std::size_t i = 0; i < scales.size(); ++i) {
    scales[i] = std::min(std::sqrt(scales[i] / gradient_scales[i]), kMetricFit.max_scale_growth * scales[i]);
    if (!(scales[i] > 0)) scales[i] = previous.standard_deviations[i];
    inverse_scales[i] = 1 / scales[i];
  }
  for (std::size_t f = 0; f < draws.deviations.get_frame_count(); ++f) {
    simd::multiply_diagonal(inverse_scales, draws.deviations[f], draws.deviations[f]);
    simd::multiply_diagonal(scales, gradients.deviations[f], gradients.deviations[f]);
  }
  return scales;
}

Metric choose_usable_metric(Metric fitted, const Metric& previous) {
  const auto is_usable = [](double scale) { return scale > kMetricFit.min_scale && scale < kMetricFit.max_scale; };
  if (std::isfinite(fitted.log_det_factor) && std::ranges::all_of(fitted.standard_deviations, is_usable)) return fitted;
  return previous;
}

}  // namespace

Metric fit_metric_to_draws(const CentredSample& draws, double effective_draw_count, const Metric& previous) {
  const std::size_t d = previous.get_dimension();
  std::vector<double> scales = draws.compute_standard_deviations();
  std::vector<double> scale_ratios(d);
  const double scale_weight = effective_draw_count / (effective_draw_count + kMetricFit.prior_scale_draw_count);
  for (std::size_t i = 0; i < d; ++i) {
    scale_ratios[i] =
        std::pow(std::max(scales[i] / previous.standard_deviations[i], kMetricFit.min_scale_ratio), scale_weight);
    scales[i] = previous.standard_deviations[i] * scale_ratios[i];
  }
  if (d > kMetricFit.max_dense_dimension) return choose_usable_metric(Metric::make_diagonal(scales), previous);

  const double prior_draw_count = kMetricFit.prior_correlation_draws_per_dimension * static_cast<double>(d);
  const double weight = effective_draw_count / (effective_draw_count + prior_draw_count);
  // The previous metric is rescaled by the smallest ratio, so that it does not dominate any coordinate.
  const double ratio = *std::min_element(scale_ratios.begin(), scale_ratios.end());
  std::vector<double> covariance = draws.compute_covariance();
  const std::vector<double> previous_covariance = previous.compute_covariance_matrix();
  for (std::size_t k = 0; k < d * d; ++k)
    covariance[k] = weight * covariance[k] + (1 - weight) * ratio * ratio * previous_covariance[k];
  return choose_usable_metric(Metric::make_dense(d, covariance), previous);
}

Metric fit_metric_to_gradients(CentredSample draws, CentredSample gradients, const FisherFitInputs& inputs,
                               const Metric& previous) {
  const std::size_t d = previous.get_dimension();
  const auto size = static_cast<double>(d);
  std::vector<double> scales = extract_diagonal_scales(draws, gradients, previous);
  const bool is_small = d <= kMetricFit.max_always_dense_dimension;
  const bool is_dense_affordable =
      is_small || (d <= kMetricFit.max_dense_dimension &&
                   kMetricFit.dense_fit_work_factor * size * size * size < inputs.work_budget);
  const bool has_draws_for_dense =
      inputs.distinct_draw_count > kMetricFit.dense_draws_per_dimension * size + kMetricFit.dense_extra_draw_count;

  if (is_dense_affordable && has_draws_for_dense) {
    const MatrixXd covariance =
        compute_geometric_mean(compute_cross_products(draws.deviations, draws.deviations),
                               compute_cross_products(gradients.deviations, gradients.deviations));
    if (!covariance.allFinite()) return previous;
    if (is_small) {
      const Eigen::Map<const VectorXd> diagonal(scales.data(), static_cast<Index>(d));
      return choose_usable_metric(
          Metric::make_dense(d, get_elements(diagonal.asDiagonal() * covariance * diagonal.asDiagonal())), previous);
    }
    const Spectrum spectrum = compute_spectrum(covariance, 0, scales);
    const double noise = kMetricFit.dense_noise_factor * std::sqrt(size / inputs.distinct_draw_count);
    return choose_usable_metric(make_cheapest_metric(scales, spectrum, noise, inputs.gradient_work), previous);
  }

  const auto rank =
      std::min<Index>({kMetricFit.max_subspace_rank, static_cast<Index>(d / kMetricFit.min_dimensions_per_direction),
                       static_cast<Index>(inputs.distinct_draw_count / kMetricFit.min_draws_per_direction)});
  if (is_small || rank <= 0) return previous;
  const Spectrum spectrum = compute_subspace_spectrum(draws.deviations, gradients.deviations, rank, scales);
  return choose_usable_metric(make_cheapest_metric(scales, spectrum, kMetricFit.subspace_noise, inputs.gradient_work),
                              previous);
}

double estimate_longest_axis(const CentredSample& draws, const Metric& metric) {
  double longest = 0;
  const std::vector<double> scales = draws.compute_standard_deviations();
  for (std::size_t i = 0; i < scales.size(); ++i)
    longest = std::max(longest, scales[i] / metric.standard_deviations[i]);

  SampleMatrix whitened = draws.deviations;
  for (std::size_t f = 0; f < whitened.get_frame_count(); ++f)
    metric.inverse_factor.apply(draws.deviations[f], whitened[f]);
  const MatrixXd axis = find_principal_axes(whitened, 1, kMetricFit.longest_axis_iteration_count);
  const SampleMatrix projected = project_points(whitened, axis, kMeasurementLanes);
  // The measurement lanes hold half of the weight.
  return std::fmax(longest, std::sqrt(2 * compute_cross_products(projected, projected)(0, 0)));
}

}  // namespace lockstep::mcmc
