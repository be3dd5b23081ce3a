// Evaluates a model's targets and maps at one point.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <lockstep/builder.hpp>
#include <lockstep/distributions.hpp>
#include <lockstep/functions.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "model/model_core.hpp"

namespace lockstep::test {

inline simd::LaneVector broadcast_point(const std::vector<double>& point) {
  simd::LaneVector block;
  for (const double x : point) block.push_back(simd::broadcast(x));
  return block;
}

inline std::vector<double> extract_first_lane(const simd::LaneVector& block) {
  std::vector<double> point;
  for (const simd::Lanes& lanes : block) point.push_back(lanes[0]);
  return point;
}

inline double evaluate_log_density(const target::Target& target, const std::vector<double>& point) {
  simd::Lanes value;
  target.make_evaluator()->evaluate(broadcast_point(point).data(), &value, nullptr, 1);
  return value[0];
}

inline std::vector<double> evaluate_gradient(const target::Target& target, const std::vector<double>& point) {
  simd::LaneVector gradient(point.size());
  target.make_evaluator()->evaluate(broadcast_point(point).data(), nullptr, gradient.data(), 1);
  return extract_first_lane(gradient);
}

inline std::vector<double> evaluate_map(const model::Map& map, const std::vector<double>& point, double seed = 0.5) {
  simd::LaneVector outputs(map.get_output_count());
  const simd::Lanes seeds = simd::broadcast(seed);
  map.make_mapper()->evaluate(broadcast_point(point).data(), &seeds, outputs.data());
  return extract_first_lane(outputs);
}

inline double compute_normal_log_density(double x, double mean, double sd) {
  return -0.5 * std::pow((x - mean) / sd, 2) - std::log(sd * std::sqrt(2 * std::numbers::pi));
}

/// Whether `action` throws an Error whose message contains `part`.
template <class Action>
::testing::AssertionResult fails_with(const std::string& part, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return ::testing::AssertionResult(std::string(error.what()).find(part) != std::string::npos) << error.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace lockstep::test
