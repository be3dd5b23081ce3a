// Sets of points, and the parallel evaluation of a model's densities and maps on them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "lockstep/draws.hpp"
#include "model/model_core.hpp"

namespace lockstep::analysis {

struct Points {
  std::size_t count = 0;
  std::size_t dimension = 0;
  /// Indexed [point][coordinate]. The draws of a chain are consecutive.
  std::vector<double> values;

  Points() = default;
  Points(std::size_t count, std::size_t dimension) : count(count), dimension(dimension), values(count * dimension) {}
  explicit Points(std::span<const double> point)
      : count(1), dimension(point.size()), values(point.begin(), point.end()) {}

  std::span<double> operator[](std::size_t index) { return {values.data() + index * dimension, dimension}; }
  std::span<const double> operator[](std::size_t index) const { return {values.data() + index * dimension, dimension}; }
  std::vector<double> get_column(std::size_t coordinate) const;
  /// At most `max_count` evenly spaced points.
  Points thin(std::size_t max_count) const;
  /// Copies the points from `first_index` on into the lanes. Lanes past the end repeat the last point.
  void load_block(std::size_t first_index, simd::LaneVector& lanes) const;
};

/// The number of blocks of lanes that hold `point_count` points.
inline std::size_t count_blocks(std::size_t point_count) { return (point_count + simd::kLanes - 1) / simd::kLanes; }

/// Calls `task(begin, end)` in parallel on ranges that partition [0, count). The ranges are few enough that each task
/// can make its own evaluator.
void for_each_range(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task);

/// The elements `element_indexes` of every k-th draw, for the smallest k that gives at most `max_count` points, or one
/// point for each chain.
Points read_points(const Draws& draws, std::span<const std::size_t> element_indexes, std::size_t max_count);

/// The map from a model's unconstrained coordinates to the elements of its parameters.
std::unique_ptr<model::Map> make_constrain_map(const model::ModelCore& core);

/// The outputs of `map` at each point. `map` must not be random.
Points apply_map(const model::Map& map, const Points& points);
/// Only the outputs `output_indexes`.
Points apply_map(const model::Map& map, const Points& points, std::span<const std::size_t> output_indexes);
std::vector<double> compute_log_densities(const target::Target& target, const Points& points);

/// 0, 1, ..., `count` - 1
std::vector<std::size_t> make_indexes(std::size_t count);
bool are_all_finite(std::span<const double> values);

}  // namespace lockstep::analysis
