// Robust and weighted moments of points in lanes.
#include "mcmc/adaptation/sample_matrix.hpp"

#include <cmath>
#include <functional>
#include <limits>

#include "core/cancellation.hpp"
#include "serialisation/lanes.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

simd::LaneVector SampleMatrix::copy_column(std::size_t coordinate) const {
  simd::LaneVector column(get_frame_count());
  for (std::size_t frame = 0; frame < column.size(); ++frame) column[frame] = (*this)[frame][coordinate];
  return column;
}

void SampleMatrix::visit_fields(serialisation::Archive& archive) {
  archive.field("dimension", dimension);
  archive.field("values", values);
  archive.require(values.empty() || (dimension > 0 && values.size() % dimension == 0));
}

void RobustMoments::visit_fields(serialisation::Archive& archive) {
  archive.field("mean", mean);
  archive.field("standard_deviation", standard_deviation);
}

// Winsorises at kOutlierDistance, and repeats while that shrinks the standard deviation.
RobustMoments compute_robust_moments(const simd::LaneVector& values) {
  constexpr int kMaxIterationCount = 12;
  constexpr double kConvergedRatio = 0.9;
  const auto count = static_cast<double>(values.size() * simd::kLanes);
  RobustMoments moments{values.front()[0], std::numeric_limits<double>::infinity()};
  for (int iteration = 0; iteration < kMaxIterationCount; ++iteration) {
    const double limit = kOutlierDistance * moments.standard_deviation;
    const auto winsorise = [&](const simd::Lanes& x) { return simd::min(simd::max(x - moments.mean, -limit), limit); };
    simd::Lanes offset_sum{};
    for (const simd::Lanes& x : values) offset_sum += winsorise(x);
    const double mean_offset = simd::sum(offset_sum) / count;
    simd::Lanes distance_sum{};
    simd::Lanes max_distance{};
    for (const simd::Lanes& x : values) {
      const simd::Lanes distance = simd::abs(winsorise(x) - mean_offset);
      distance_sum += distance;
      max_distance = simd::max(max_distance, distance);
    }
    const RobustMoments next{moments.mean + mean_offset, kNormalDeviationRatio * simd::sum(distance_sum) / count};
    const bool has_converged =
        next.standard_deviation > kConvergedRatio * moments.standard_deviation ||
        simd::make_mask(std::greater<>(), max_distance, kOutlierDistance * next.standard_deviation) == 0;
    moments = next;
    if (has_converged) break;
  }
  return moments;
}

std::vector<double> flatten_lanes(const simd::LaneVector& values) {
  std::vector<double> flat;
  flat.reserve(values.size() * simd::kLanes);
  for (const simd::Lanes& lanes : values) flat.insert(flat.end(), lanes.begin(), lanes.end());
  return flat;
}

void downweight_outliers(const SampleMatrix& points, double max_distance, simd::LaneVector& weights) {
  // The largest ratio of a coordinate's distance to `max_distance`, and at least 1.
  simd::LaneVector ratios(points.get_frame_count(), simd::broadcast(1));
  for (std::size_t i = 0; i < points.dimension; ++i) {
    core::check_cancellation();
    const simd::LaneVector column = points.copy_column(i);
    const RobustMoments moments = compute_robust_moments(column);
    if (!(moments.standard_deviation > 0)) continue;
    const double inverse_limit = 1 / (max_distance * moments.standard_deviation);
    for (std::size_t f = 0; f < column.size(); ++f)
      ratios[f] = simd::max(inverse_limit * simd::abs(column[f] - moments.mean), ratios[f]);
  }
  for (std::size_t f = 0; f < weights.size(); ++f) weights[f] = weights[f] / (ratios[f] * ratios[f]);
}

CentredSample::CentredSample(const SampleMatrix& points, const simd::LaneVector& weights)
    : mean(points.dimension), deviations(points) {
  core::check_cancellation();
  const std::size_t d = points.dimension;
  simd::LaneVector sums(d);
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) {
    total_weight += simd::sum(weights[f]);
    simd::add_scaled(sums.data(), weights[f], points[f], sums.data(), d);
  }
  for (std::size_t i = 0; i < d; ++i) mean[i] = simd::sum(sums[i]) / total_weight;
  for (std::size_t f = 0; f < points.get_frame_count(); ++f) {
    simd::add_offsets(points[f], -1, mean, deviations[f]);
    simd::scale(simd::sqrt(1 / total_weight * weights[f]), deviations[f], deviations[f], d);
  }
}

std::vector<double> CentredSample::compute_standard_deviations() const {
  simd::LaneVector sums(deviations.dimension);
  for (std::size_t f = 0; f < deviations.get_frame_count(); ++f) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += deviations[f][i] * deviations[f][i];
  }
  std::vector<double> result(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) result[i] = std::sqrt(simd::sum(sums[i]));
  return result;
}

std::vector<double> CentredSample::compute_covariance() const {
  const std::size_t d = deviations.dimension;
  std::vector<double> covariance(d * d);
  simd::sum_outer_products(deviations[0], d, deviations[0], d, deviations.get_frame_count(), covariance.data());
  return covariance;
}

}  // namespace lockstep::mcmc
