// Sets of points, and the parallel evaluation of a model's densities and maps on them.
#include "analysis/points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "core/cancellation.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::analysis {

using simd::kLanes;

std::vector<double> Points::get_column(std::size_t coordinate) const {
  std::vector<double> column(count);
  for (std::size_t i = 0; i < count; ++i) column[i] = (*this)[i][coordinate];
  return column;
}

Points Points::thin(std::size_t max_count) const {
  Points thinned(std::min(max_count, count), dimension);
  for (std::size_t i = 0; i < thinned.count; ++i) {
    std::ranges::copy((*this)[i * count / thinned.count], thinned[i].begin());
  }
  return thinned;
}

void Points::load_block(std::size_t first_index, simd::LaneVector& lanes) const {
  lanes.resize(dimension);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const auto point = (*this)[std::min(first_index + lane, count - 1)];
    for (std::size_t j = 0; j < dimension; ++j) lanes[j][lane] = point[j];
  }
}

void for_each_range(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task) {
  // More ranges than threads balance the load.
  constexpr std::size_t kRangesPerThread = 2;
  const std::size_t range_count = std::min(count, kRangesPerThread * parallel::get_thread_count());
  parallel::for_each_index(
      range_count, [&](std::size_t range) { task(range * count / range_count, (range + 1) * count / range_count); });
}

Points read_points(const Draws& draws, std::span<const std::size_t> element_indexes, std::size_t max_count) {
  // One read covers a run file's chunk of elements, and about 4 MiB.
  constexpr std::size_t kElementsPerRead = 32;
  constexpr std::size_t kValuesPerRead = 1 << 19;
  const std::size_t chain_count = draws.chains();
  if (chain_count == 0 || draws.draws() == 0) return {0, element_indexes.size()};
  const std::size_t stride = (draws.draws() - 1) / std::max<std::size_t>(1, max_count / chain_count) + 1;
  const std::size_t length = (draws.draws() - 1) / stride + 1;
  const std::size_t points_per_read =
      std::max<std::size_t>(1, kValuesPerRead / kElementsPerRead / chain_count / stride);

  Points points(chain_count * length, element_indexes.size());
  std::vector<double> buffer;
  for (std::size_t first = 0; first < length; first += points_per_read) {
    const std::size_t point_count = std::min(points_per_read, length - first);
    const std::size_t draw_count = (point_count - 1) * stride + 1;
    for (std::size_t begin = 0, end = 1; begin < element_indexes.size(); begin = end++) {
      core::check_cancellation();
      const std::size_t max_end = std::min(element_indexes.size(), begin + kElementsPerRead);
      while (end < max_end && element_indexes[end] == element_indexes[end - 1] + 1) ++end;
      buffer.resize((end - begin) * chain_count * draw_count);
      draws.read({element_indexes[begin], end - begin, first * stride, draw_count}, buffer.data());
      for (std::size_t chain = 0; chain < chain_count; ++chain) {
        for (std::size_t t = 0; t < point_count; ++t) {
          const auto point = points[chain * length + first + t];
          for (std::size_t e = begin; e < end; ++e) {
            point[e] = buffer[((e - begin) * chain_count + chain) * draw_count + t * stride];
          }
        }
      }
    }
  }
  return points;
}

std::unique_ptr<model::Map> make_constrain_map(const model::ModelCore& core) {
  const std::vector<std::string> no_derived_quantities;
  return core.make_quantities(&no_derived_quantities).map;
}

Points apply_map(const model::Map& map, const Points& points) {
  return apply_map(map, points, make_indexes(map.get_output_count()));
}

Points apply_map(const model::Map& map, const Points& points, std::span<const std::size_t> output_indexes) {
  Points results(points.count, output_indexes.size());
  for_each_range(count_blocks(points.count), [&](std::size_t begin, std::size_t end) {
    const auto mapper = map.make_mapper();
    simd::LaneVector inputs;
    simd::LaneVector outputs(map.get_output_count());
    for (std::size_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
      core::check_cancellation();
      points.load_block(first, inputs);
      mapper->evaluate(inputs.data(), nullptr, outputs.data());
      for (std::size_t j = 0; j < output_indexes.size(); ++j) {
        for (std::size_t i = first; i < std::min(first + kLanes, points.count); ++i) {
          results[i][j] = outputs[output_indexes[j]][i - first];
        }
      }
    }
  });
  return results;
}

std::vector<double> compute_log_densities(const target::Target& target, const Points& points) {
  std::vector<double> results(points.count);
  for_each_range(count_blocks(points.count), [&](std::size_t begin, std::size_t end) {
    const auto evaluator = target.make_evaluator();
    simd::LaneVector position;
    simd::Lanes log_density{};
    for (std::size_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
      core::check_cancellation();
      const std::size_t lane_count = std::min(kLanes, points.count - first);
      points.load_block(first, position);
      evaluator->evaluate(position.data(), &log_density, nullptr, simd::kAllLanes >> (kLanes - lane_count));
      std::copy_n(log_density.begin(), lane_count, &results[first]);
    }
  });
  return results;
}

std::vector<std::size_t> make_indexes(std::size_t count) {
  std::vector<std::size_t> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

bool are_all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace lockstep::analysis
