// Sets of points stored in lanes, and their robust and weighted moments.
#pragma once

#include <cstddef>
#include <vector>

#include "simd/lanes.hpp"

namespace lockstep::serialisation {
class Archive;
}

namespace lockstep::mcmc {

/// The ratio of a normal's standard deviation to its mean absolute deviation, √(π / 2).
inline constexpr double kNormalDeviationRatio = 1.2533;

/// A frame is 16 points, one in each lane.
struct SampleMatrix {
  std::size_t dimension = 0;
  simd::LaneVector values;

  std::size_t get_frame_count() const { return values.empty() ? 0 : values.size() / dimension; }
  double get_point_count() const { return static_cast<double>(get_frame_count() * simd::kLanes); }
  simd::Lanes* operator[](std::size_t frame) { return &values[frame * dimension]; }
  const simd::Lanes* operator[](std::size_t frame) const { return &values[frame * dimension]; }
  void append_frame(const simd::Lanes* frame) { values.insert(values.end(), frame, frame + dimension); }
  simd::LaneVector copy_column(std::size_t coordinate) const;

  void visit_fields(serialisation::Archive& archive);
};

/// Points with the target's log density at each.
struct DrawSet {
  SampleMatrix positions;
  /// One element for each frame.
  simd::LaneVector log_densities;
};

/// Estimates of a mean and a standard deviation that stay finite under heavy tails.
struct RobustMoments {
  double mean = 0;
  double standard_deviation = 0;

  void visit_fields(serialisation::Archive& archive);
};

RobustMoments compute_robust_moments(const simd::LaneVector& values);

/// Returns the values of all lanes in one vector.
std::vector<double> flatten_lanes(const simd::LaneVector& values);

/// A draw further out than this many robust standard deviations is an outlier: for a normal, one in 2 million is.
inline constexpr double kOutlierDistance = 5;

/// Reduces `weights` so that no point contributes more to a covariance than one at `max_distance` robust standard
/// deviations from the mean.
void downweight_outliers(const SampleMatrix& points, double max_distance, simd::LaneVector& weights);

/// Weighted deviations from the weighted mean, scaled so that their cross products are the covariance.
struct CentredSample {
  CentredSample(const SampleMatrix& points, const simd::LaneVector& weights);

  std::vector<double> compute_standard_deviations() const;
  std::vector<double> compute_covariance() const;

  double total_weight = 0;
  std::vector<double> mean;
  SampleMatrix deviations;
};

/// Returns the first index below `count`, which must be positive, at which `score` is largest.
template <class Score>
std::size_t find_max_index(std::size_t count, const Score& score) {
  std::size_t best_index = 0;
  for (std::size_t index = 1; index < count; ++index) {
    if (score(index) > score(best_index)) best_index = index;
  }
  return best_index;
}

}  // namespace lockstep::mcmc
