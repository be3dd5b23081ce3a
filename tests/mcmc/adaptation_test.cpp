// The fits and adapters of warm-up, on inputs for which the exact result is known.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "mcmc/adaptation/flow_fit.hpp"
#include "mcmc/adaptation/importance_weights.hpp"
#include "mcmc/adaptation/metric_fit.hpp"
#include "mcmc/adaptation/mixture_fit.hpp"
#include "mcmc/adaptation/step_size_adapter.hpp"
#include "mcmc/adaptation/stuck_chains.hpp"
#include "mcmc/adaptation/thinning.hpp"
#include "mcmc/adaptation/window.hpp"
#include "simd/math.hpp"

namespace lockstep::mcmc {
namespace {

using optimise::Metric;

SampleMatrix draw_standard_normals(std::size_t dimension, std::size_t frame_count) {
  SampleMatrix points{dimension, simd::LaneVector(dimension * frame_count)};
  simd::Random(1, 0, simd::StreamPurpose::kAnalysis).draw_normal(points[0], points.values.size());
  return points;
}

SampleMatrix map_points(const optimise::LinearMap& map, const SampleMatrix& points) {
  SampleMatrix result = points;
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) map.apply(points[f], result[f]);
  return result;
}

CentredSample centre_points(const SampleMatrix& points) {
  return {points, simd::LaneVector(points.get_frame_count(), simd::broadcast(1))};
}

Metric make_identity_metric(std::size_t dimension) { return Metric::make_diagonal(std::vector<double>(dimension, 1)); }

/// The covariance of an autoregression with `correlation`, whose scales span four orders of magnitude.
Metric make_autoregressive_metric(std::size_t dimension, double correlation) {
  const auto get_scale = [&](std::size_t i) { return std::pow(1e4, static_cast<double>(i) / dimension); };
  std::vector<double> covariance;
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j < dimension; ++j)
      covariance.push_back(get_scale(i) * get_scale(j) * std::pow(correlation, i > j ? i - j : j - i));
  }
  return Metric::make_dense(dimension, covariance);
}

/// The largest difference between the covariances, relative to the product of the `expected` scales.
double compute_relative_error(const Metric& actual, const Metric& expected) {
  const std::size_t d = expected.get_dimension();
  const std::vector<double> a = actual.compute_covariance_matrix();
  const std::vector<double> b = expected.compute_covariance_matrix();
  double error = 0;
  for (std::size_t k = 0; k < d * d; ++k)
    error = std::max(
        error, std::abs(a[k] - b[k]) / (expected.standard_deviations[k / d] * expected.standard_deviations[k % d]));
  return error;
}

/// Fits to `points` and to the gradients of N(0, `truth`) at them.
Metric fit_to_normal_gradients(const SampleMatrix& points, const Metric& truth, double work_budget) {
  // With z = A⁻¹ x, the gradient is −A⁻ᵀ z, whose element i is −(A⁻¹ e_i) · z.
  const std::size_t d = truth.get_dimension();
  const SampleMatrix whitened = map_points(truth.inverse_factor, points);
  SampleMatrix gradients = points;
  simd::LaneVector column(d);
  for (std::size_t i = 0; i < d; ++i) {
    simd::LaneVector axis(d);
    axis[i].fill(-1);
    truth.inverse_factor.apply(axis.data(), column.data());
    for (std::size_t f = 0; f < points.get_frame_count(); ++f)
      gradients[f][i] = simd::dot(column.data(), whitened[f], d);
  }
  return fit_metric_to_gradients(centre_points(points), centre_points(gradients),
                                 {points.get_point_count(), 1e6, work_budget}, make_identity_metric(d));
}

TEST(MetricFit, IsExactForANormalFromFewPointsOfAnotherDistribution) {
  const Metric truth = make_autoregressive_metric(6, 0.9);
  const SampleMatrix uncorrelated =
      map_points(Metric::make_diagonal(truth.standard_deviations).covariance_factor, draw_standard_normals(6, 2));
  EXPECT_LT(compute_relative_error(fit_to_normal_gradients(uncorrelated, truth, 0), truth), 1e-9);
}

TEST(MetricFit, FindsOneLongAxisInHighDimensionAtLowRank) {
  constexpr std::size_t kDimension = 200;
  const std::vector<double> direction(kDimension, 1 / std::sqrt(kDimension));
  const Metric truth = Metric::make_low_rank(std::vector<double>(kDimension, 3), direction, std::vector<double>{2500});
  const SampleMatrix draws = map_points(truth.covariance_factor, draw_standard_normals(kDimension, 128));
  EXPECT_NEAR(estimate_longest_axis(centre_points(draws), make_identity_metric(kDimension)), 3 * 50, 15);

  const Metric fitted = fit_to_normal_gradients(draws, truth, 0);
  EXPECT_TRUE(fitted.covariance.dense.empty());
  EXPECT_GE(fitted.covariance.get_rank(), 1);
  EXPECT_LT(compute_relative_error(fitted, truth), 0.1);
  EXPECT_NEAR(estimate_longest_axis(centre_points(draws), fitted), 1, 0.25);
}

TEST(MetricFit, InterpolatesBetweenThePreviousMetricAndTheSampleCovariance) {
  const CentredSample draws =
      centre_points(map_points(make_autoregressive_metric(4, 0.8).covariance_factor, draw_standard_normals(4, 10)));
  const Metric previous = make_autoregressive_metric(4, -0.3);
  EXPECT_LT(compute_relative_error(fit_metric_to_draws(draws, 0, previous), previous), 1e-12);
  EXPECT_LT(compute_relative_error(fit_metric_to_draws(draws, 1e12, previous),
                                   Metric::make_dense(4, draws.compute_covariance())),
            1e-9);
}

TEST(MetricFit, KeepsThePreviousMetricIfTheDrawsAreNotFinite) {
  SampleMatrix points = draw_standard_normals(2, 4);
  points[1][0][3] = INFINITY;
  const Metric previous = make_autoregressive_metric(2, 0.5);
  EXPECT_EQ(fit_metric_to_draws(centre_points(points), 64, previous).compute_covariance_matrix(),
            previous.compute_covariance_matrix());
  EXPECT_EQ(fit_metric_to_gradients(centre_points(points), centre_points(points), {64, 1, 0}, previous)
                .compute_covariance_matrix(),
            previous.compute_covariance_matrix());
}

/// Exact draws of `truth`, with its normalised log density. Frames in which a draw failed are repeated.
DrawSet draw_from_mixture(const Mixture& truth, std::size_t frame_count) {
  const std::size_t d = truth.components[0].mean.size();
  DrawSet draws{{d}};
  simd::Random random(2, 0, simd::StreamPurpose::kAnalysis);
  ProposalScratch scratch(d);
  simd::LaneVector point(d);
  while (draws.log_densities.size() < frame_count) {
    simd::Lanes log_density;
    truth.draw_points(random, point.data(), &log_density, 1, scratch);
    if (simd::get_finite_mask(log_density) != simd::kAllLanes) continue;
    draws.positions.append_frame(point.data());
    draws.log_densities.push_back(log_density);
  }
  return draws;
}

Mixture make_mixture(std::vector<MixtureComponent> components, double degrees_of_freedom) {
  Mixture mixture{std::move(components), degrees_of_freedom};
  mixture.normalise();
  return mixture;
}

TEST(Mixture, HasTheCauchyDensity) {
  const Mixture mixture =
      make_mixture({{1, {-1}, Metric::make_diagonal({2})}, {3, {4}, Metric::make_diagonal({0.5})}}, 1);
  const auto compute_cauchy = [](double x, double scale) { return scale / std::numbers::pi / (scale * scale + x * x); };
  const SampleMatrix points = draw_standard_normals(1, 1);
  ProposalScratch scratch(1);
  const simd::Lanes log_density = mixture.compute_log_density(points[0], scratch);
  const std::vector<simd::LaneVector> responsibilities = compute_responsibilities(mixture, points);
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
    const double first = 0.25 * compute_cauchy(points[0][0][lane] + 1, 2);
    const double second = 0.75 * compute_cauchy(points[0][0][lane] - 4, 0.5);
    EXPECT_NEAR(log_density[lane], std::log(first + second), 1e-13);
    EXPECT_NEAR(responsibilities[0][0][lane], first / (first + second), 1e-13);
  }
}

TEST(MixtureFit, KeepsAnExactProposal) {
  const Mixture truth = make_mixture({{1, {1, 2, 3}, make_autoregressive_metric(3, 0.5)}}, 8);
  const DrawSet draws = draw_from_mixture(truth, 1024);
  const ImportanceDiagnostics exact = compute_importance_diagnostics(compute_log_weights(draws, truth));
  EXPECT_NEAR(exact.log_weight_variance, 0, 1e-20);
  EXPECT_NEAR(exact.autocorrelation_time, 1, 1e-9);

  const Mixture fitted = fit_mixture(draws, truth, {16384, 1000, 2});
  ASSERT_EQ(fitted.size(), 1);
  EXPECT_EQ(fitted.degrees_of_freedom, 8);
  EXPECT_LT(compute_relative_error(fitted.components[0].scale, truth.components[0].scale), 1e-12);
}

TEST(MixtureFit, RecoversTheTailsOfAStudentT) {
  const Mixture truth = make_mixture({{1, {0, 0}, make_identity_metric(2)}}, 4);
  const DrawSet draws = draw_from_mixture(truth, 1024);
  const Mixture fitted =
      fit_mixture(draws, make_mixture({{1, {0, 0}, Metric::make_diagonal({1.4, 1.4})}}, 32), {16384, 1000});
  EXPECT_EQ(fitted.degrees_of_freedom, 4);
  EXPECT_NEAR(compute_renyi_divergence(compute_log_weights(draws, fitted)), 0, 0.02);
}

TEST(MixtureFit, RecoversTheWeightsAndMeansOfTwoComponents) {
  const Mixture truth =
      make_mixture({{0.3, {-5, 0}, make_identity_metric(2)}, {0.7, {5, 2}, Metric::make_diagonal({0.5, 2})}}, 16);
  const DrawSet draws = draw_from_mixture(truth, 512);
  const Mixture initial =
      make_mixture({{1, {-3, 1}, Metric::make_diagonal({2, 2})}, {1, {3, 1}, Metric::make_diagonal({2, 2})}}, 16);
  const Mixture fitted = fit_mixture(draws, initial, {8192, 1000});
  ASSERT_EQ(fitted.size(), 2);
  for (std::size_t k = 0; k < 2; ++k) {
    EXPECT_NEAR(fitted.components[k].weight, truth.components[k].weight, 0.03);
    for (std::size_t i = 0; i < 2; ++i) EXPECT_NEAR(fitted.components[k].mean[i], truth.components[k].mean[i], 0.12);
  }
  EXPECT_LT(estimate_log_weight_variance(compute_log_weights(draws, fitted)), 0.03);
}

TEST(ImportanceWeights, GiveTheDivergenceAndTailIndexOfExactLaws) {
  // For π = N(0, 1) and q = N(m, 1), log π / q = m² / 2 − m x. The divergence of order α is α m² / 2.
  constexpr double kShift = 0.5;
  simd::LaneVector log_weights = draw_standard_normals(1, 4096).values;
  for (simd::Lanes& x : log_weights) x = -kShift * x + kShift * kShift / 2;
  EXPECT_NEAR(compute_renyi_divergence(log_weights), 1.7 * kShift * kShift / 2, 0.01);
  EXPECT_NEAR(estimate_log_weight_variance(log_weights), kShift * kShift, 0.01);

  // For π = Exp(1) and q = Exp(r), log π / q = (r − 1) x, and the weights of draws of q have k = 1 − 1 / r.
  simd::Random(3, 0, simd::StreamPurpose::kAnalysis).draw_uniform(log_weights.data(), log_weights.size());
  for (simd::Lanes& u : log_weights) u = -(4.0 - 1) * simd::log(u);
  EXPECT_NEAR(compute_importance_diagnostics(log_weights).pareto_k, 0.75, 0.05);
}

TEST(Flow, InvertsItselfAndReportsItsJacobian) {
  const std::vector<double> knots = {-2, -1, 0, 1, 2};
  const std::vector<double> values = {-4, -1.5, 0.1, 0.8, 1.2};
  const FlowLayer layer{.householder_vector = {0.6, 0.8},
                        .pivot_index = 1,
                        .to_normal = PiecewiseLinearMap::from_knots(values, knots),
                        .from_normal = PiecewiseLinearMap::from_knots(knots, values),
                        .shift_coefficients = {0.1, -0.3, 0.4, 0, 0, 0},
                        .log_scale_coefficients = {0.2, 0.3, -0.1, 0, 0, 0},
                        .log_det_coefficients = {0.2, 0.3, -0.1}};
  const NormalisingFlow flow{{1, -2}, Metric::make_dense(2, std::vector<double>{4, 1, 1, 3}), {layer, layer}};
  ProposalScratch scratch(2);
  const simd::LaneVector x = draw_standard_normals(2, 1).values;
  simd::LaneVector z = x;
  const simd::Lanes log_jacobian = flow.apply_inverse(z.data(), scratch);
  simd::LaneVector round_trip = z;
  simd::Lanes forward_log_jacobian{};
  flow.apply_forward(round_trip.data(), &forward_log_jacobian, 1, scratch);
  EXPECT_LT(simd::sum(simd::abs(forward_log_jacobian - log_jacobian)), 1e-11);
  EXPECT_LT(simd::sum(simd::abs(round_trip[0] - x[0]) + simd::abs(round_trip[1] - x[1])), 1e-11);

  std::vector<simd::LaneVector> perturbed(2, x);
  for (std::size_t i = 0; i < 2; ++i) {
    perturbed[i][i] = x[i] + 1e-7;
    flow.apply_inverse(perturbed[i].data(), scratch);
  }
  const simd::Lanes determinant = 1e14 * ((perturbed[0][0] - z[0]) * (perturbed[1][1] - z[1]) -
                                          (perturbed[0][1] - z[1]) * (perturbed[1][0] - z[0]));
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane)
    EXPECT_NEAR(std::log(std::abs(determinant[lane])), log_jacobian[lane] - flow.scale.log_det_factor, 1e-5);
}

/// The pivot's score is symmetric in a pair of coordinates, so it identifies u only if several coordinates depend on
/// it.
constexpr std::size_t kFunnelDimension = 4;

/// Exact draws of u ~ N(0, 1) and each y ~ N(`curvature` (u² − 1), exp(`log_scale_slope` u)), which one layer
/// represents.
DrawSet draw_curved_funnel(double curvature, double log_scale_slope) {
  DrawSet draws{draw_standard_normals(kFunnelDimension, 1024)};
  for (std::size_t f = 0; f < draws.positions.get_frame_count(); ++f) {
    simd::Lanes* x = draws.positions[f];
    draws.log_densities.push_back(-0.5 * simd::sum_of_squares(x, kFunnelDimension) -
                                  (kFunnelDimension - 1) * log_scale_slope * x[0]);
    for (std::size_t i = 1; i < kFunnelDimension; ++i)
      x[i] = curvature * (x[0] * x[0] - 1) + simd::exp(log_scale_slope * x[0]) * x[i];
  }
  return draws;
}

MixtureComponent make_funnel_base(double y_scale) {
  std::vector<double> scales(kFunnelDimension, y_scale);
  scales[0] = 1;
  return {1, std::vector<double>(kFunnelDimension), Metric::make_diagonal(scales)};
}

TEST(FlowFit, RecoversTheShiftAndScaleOfACurvedFunnel) {
  // As in warm-up, the base has the target's covariance. The variance of y is 2 · 0.3² + exp(2 · 0.5²).
  const double scale = std::sqrt(0.18 + std::exp(0.5));
  const FlowFit fit = fit_flow(draw_curved_funnel(0.3, 0.5), make_funnel_base(scale), 16384, 1000);
  ASSERT_FALSE(fit.flow.is_identity());
  const FlowLayer& layer = fit.flow.layers[0];
  ASSERT_EQ(layer.pivot_index, 0);
  // The reflection negates u.
  const std::vector<double> expected_shift = {0, 0, 0.3 / scale};
  const std::vector<double> expected_log_scale = {-std::log(scale), -0.5, 0};
  for (std::size_t k = FlowLayer::kBasisSize; k < FlowLayer::kBasisSize * kFunnelDimension; ++k) {
    EXPECT_NEAR(layer.shift_coefficients[k], expected_shift[k % FlowLayer::kBasisSize], 0.04);
    EXPECT_NEAR(layer.log_scale_coefficients[k], expected_log_scale[k % FlowLayer::kBasisSize], 0.04);
  }
  const Mixture normal = make_mixture({make_funnel_base(1)}, 1e6);
  EXPECT_LT(estimate_log_weight_variance(compute_log_weights(fit.latent_draws, normal)), 0.02);
}

TEST(FlowFit, IsTheIdentityForANormal) {
  EXPECT_TRUE(fit_flow(draw_curved_funnel(0, 0), make_funnel_base(1), 16384, 1000).flow.is_identity());
}

/// The acceptance rate of a normal random walk with `step_size` on a standard normal.
double compute_walk_acceptance(double step_size) { return 2 / std::numbers::pi * std::atan(2 / step_size); }

TEST(StepSizeAdapter, FindsTheExactStepSizeFromAnyScale) {
  for (const double target : {0.234, 0.44, 0.8}) {
    const double expected = 2 / std::tan(std::numbers::pi / 2 * target);
    for (double step_size : {1e-8, 1.0, 1e8}) {
      StepSizeAdapter adapter(target, 1.5);
      for (int round = 0; round < 60; ++round)
        step_size = adapter.update_step_size(step_size, compute_walk_acceptance(step_size));
      EXPECT_NEAR(step_size / expected, 1, 1e-3) << "target " << target;
    }
  }
}

TEST(StepSizeAdapter, AveragesOutNoiseAndRecoversAfterAChange) {
  const SampleMatrix noise = draw_standard_normals(1, 400);
  StepSizeAdapter adapter(0.5, 1.5);
  double step_size = 1;
  for (const simd::Lanes& z : noise.values)
    step_size = adapter.update_step_size(step_size, compute_walk_acceptance(step_size) + 0.1 * z[0]);
  EXPECT_NEAR(step_size, 2, 0.15);

  adapter.restore_gain();
  for (int round = 0; round < 32; ++round)
    step_size = adapter.update_step_size(step_size, compute_walk_acceptance(step_size / 10));
  EXPECT_NEAR(step_size, 20, 0.5);
}

TEST(StepSizeAdapter, StaysFiniteAndPositiveIfTheTargetIsUnreachable) {
  for (const double acceptance : {0.0, 1.0}) {
    StepSizeAdapter adapter;
    double step_size = 1;
    for (int round = 0; round < 2000; ++round) step_size = adapter.update_step_size(step_size, acceptance);
    EXPECT_TRUE(std::isnormal(step_size * step_size));
  }
}

TEST(WindowStatistics, GiveTheMomentsAndTimeOfAnAutoregression) {
  // The second coordinate has the lag-1 correlation 0.8, and so the autocorrelation time 1.8 / 0.2.
  Window window(2, 1, 3);
  window.positions = draw_standard_normals(2, 2048);
  for (std::size_t f = 0; f < 2048; ++f) {
    if (f > 0) window.positions[f][1] = 0.8 * window.positions[f - 1][1] + 0.6 * window.positions[f][1];
    window.log_densities.push_back(-0.5 * simd::sum_of_squares(window.positions[f], 2));
  }
  const WindowStatistics statistics = compute_window_statistics(window);
  EXPECT_EQ(statistics.slowest_coordinate, 1);
  EXPECT_NEAR(statistics.autocorrelation_time, 3 * 9, 3);
  EXPECT_NEAR(statistics.coordinate_moments[1].mean, 0, 0.08);
  EXPECT_NEAR(statistics.coordinate_moments[1].standard_deviation, 1, 0.05);

  WindowStatistics shifted = statistics;
  shifted.coordinate_moments[0].mean += 0.1;
  EXPECT_TRUE(do_windows_agree(statistics, shifted));
  shifted.coordinate_moments[0].mean += 0.3;
  EXPECT_FALSE(do_windows_agree(statistics, shifted));
}

TEST(Thinning, IsOneForIndependentDrawsAndGrowsWithTheCostOfStorage) {
  EXPECT_EQ(choose_thinning({1, 100}, 1000).step_count, 1);
  const Performance correlated{40, 1000};
  EXPECT_GT(choose_thinning(correlated, 1000).step_count, 2 * choose_thinning(correlated, 1).step_count);
}

TEST(StuckChains, AreRestartedForNegligibleMassButNotForLowDensity) {
  // Normals in 10 dimensions. Chain 1 is in a mode that is 1,000 times wider and has the same mass. Chain 2 has the
  // same low density without the volume.
  constexpr std::size_t kDimension = 10;
  simd::Lanes scales = simd::broadcast(1);
  simd::Lanes log_peaks{};
  scales[1] = 1000;
  log_peaks[1] = log_peaks[2] = -10 * std::log(1000);
  const SampleMatrix z = draw_standard_normals(kDimension, 20);
  Window window(kDimension, 1, 1);
  simd::LaneVector scaled(kDimension);
  for (std::size_t f = 0; f < z.get_frame_count(); ++f) {
    window.log_densities.push_back(log_peaks - 0.5 * simd::sum_of_squares(z[f], kDimension));
    simd::scale(simd::broadcast(-1) / scales, z[f], scaled.data(), kDimension);
    window.gradients.append_frame(scaled.data());
    simd::scale(scales, z[f], scaled.data(), kDimension);
    window.positions.append_frame(scaled.data());
  }
  std::vector<ScheduledBlock> blocks = {{Block{.position = scaled, .log_density = window.log_densities.back()}}};
  EXPECT_EQ(restart_stuck_chains(blocks, window, true), 1);
  EXPECT_EQ(blocks[0].position[0][1], scaled[0][1]);
  EXPECT_GT(blocks[0].log_density[2], -30);
}

}  // namespace
}  // namespace lockstep::mcmc
