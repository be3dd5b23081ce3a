// Callbacks on a block of points, as Eigen arrays.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <lockstep/callback.hpp>
#include <utility>

namespace lockstep {

/// A row for each point and a column for each element, so that arithmetic on columns vectorises.
using Points = Eigen::Map<const Eigen::Array<double, PointBlock::kPoints, Eigen::Dynamic>>;
using LogDensities = Eigen::Map<Eigen::Array<double, PointBlock::kPoints, 1>>;
using Gradients = Eigen::Map<Eigen::Array<double, PointBlock::kPoints, Eigen::Dynamic>>;

inline Callback on_block(std::function<void(Points, LogDensities)> log_density) {
  return {.block = [log_density = std::move(log_density)](const PointBlock& block) {
    log_density(Points(block.points, PointBlock::kPoints, static_cast<Eigen::Index>(block.dimension)),
                LogDensities(block.log_density));
  }};
}

/// The gradients have no columns if no gradient is requested.
inline Callback on_block(std::function<void(Points, LogDensities, Gradients)> log_density) {
  const auto call = [log_density = std::move(log_density)](const PointBlock& block) {
    const auto columns = static_cast<Eigen::Index>(block.dimension);
    log_density(Points(block.points, PointBlock::kPoints, columns), LogDensities(block.log_density),
                Gradients(block.gradient, PointBlock::kPoints, block.gradient == nullptr ? 0 : columns));
  };
  return {.block = call, .has_gradient = true};
}

}  // namespace lockstep
