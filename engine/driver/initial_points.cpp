// Random initial points, and those that an earlier run's draws provide.
#include "driver/initial_points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "core/cancellation.hpp"
#include "driver/run_options.hpp"
#include "lockstep/error.hpp"
#include "lockstep/sample.hpp"
#include "lockstep/spelling.hpp"
#include "simd/arrays.hpp"
#include "simd/random.hpp"

namespace lockstep::driver {
namespace {

using BlockFunction = std::function<void(const simd::Lanes* inputs, simd::Lanes* outputs)>;

/// Applies `function` to `points` in blocks. The spare lanes of the last block repeat the last point.
Points map_points(const Points& points, std::size_t output_count, const BlockFunction& function) {
  Points results;
  for (std::size_t first = 0; first < points.size(); first += simd::kLanes) {
    simd::LaneVector inputs(points[first].size());
    simd::LaneVector outputs(output_count);
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      simd::set_lane(inputs, lane, points[std::min(first + lane, points.size() - 1)]);
    }
    function(inputs.data(), outputs.data());
    for (std::size_t lane = 0; lane < std::min(simd::kLanes, points.size() - first); ++lane) {
      results.push_back(simd::get_lane(outputs, lane));
    }
  }
  return results;
}

Points unconstrain_points(const model::ModelCore& model, const Points& parameter_values) {
  const auto map = model.make_unconstraining_map();
  const auto mapper = map->make_mapper();
  return map_points(parameter_values, map->get_output_count(), [&](const simd::Lanes* inputs, simd::Lanes* outputs) {
    mapper->evaluate(inputs, nullptr, outputs);
  });
}

}  // namespace

std::vector<double> evaluate_log_densities(const target::Target& target, const Points& points) {
  const auto evaluator = target.make_evaluator();
  const auto evaluate = [&](const simd::Lanes* position, simd::Lanes* log_density) {
    evaluator->evaluate(position, log_density, nullptr, simd::kAllLanes);
  };
  std::vector<double> log_densities;
  for (const std::vector<double>& outputs : map_points(points, 1, evaluate)) log_densities.push_back(outputs[0]);
  return log_densities;
}

bool is_same_log_density(double expected, double actual) {
  if (!std::isfinite(expected)) return !std::isfinite(actual);
  return std::abs(actual - expected) <= 1e-6 + 1e-9 * std::abs(expected);
}

Points draw_uniform_points(std::size_t dimension, std::size_t point_count, double radius, std::uint64_t seed) {
  Points points;
  simd::Random random(seed, 0, simd::StreamPurpose::kSearch);
  simd::LaneVector uniforms(dimension);
  for (std::size_t index = 0; index < point_count; ++index) {
    if (index % simd::kLanes == 0) random.draw_uniform(uniforms.data(), dimension);
    points.push_back(simd::get_lane(uniforms, index % simd::kLanes));
    for (double& coordinate : points.back()) coordinate = radius == 0 ? 0 : radius * (2 * coordinate - 1);
  }
  return points;
}

Points draw_initial_points(const target::Target& target, std::size_t point_count, double radius, std::uint64_t seed) {
  // As in CmdStan.
  const std::size_t attempt_count = radius == 0 ? 1 : 100;
  Points points;
  Points candidates;
  for (std::size_t attempt = 0; attempt < attempt_count && points.size() < point_count; ++attempt) {
    core::check_cancellation();
    candidates = draw_uniform_points(target.get_dimension(), point_count, radius, simd::derive_seed(seed, attempt));
    const std::vector<double> log_densities = evaluate_log_densities(target, candidates);
    for (std::size_t index = 0; index < point_count && points.size() < point_count; ++index) {
      if (std::isfinite(log_densities[index])) points.push_back(candidates[index]);
    }
  }
  if (!points.empty()) return points;
  const std::string cause = target.explain_non_finite_density(candidates.front());
  throw Error(fmt::format("the density is not finite at any initial point of {}{}{}",
                          spell_option("init", fmt::format("{}", radius)), cause.empty() ? "" : ": ", cause));
}

LastDraws read_last_draws(const Run& run, const model::ModelCore& model) {
  const std::vector<Variable>& parameters = model.get_parameters();
  const auto stored_parameters = std::span(run.variables()).first(std::min(parameters.size(), run.variables().size()));
  if (run.draws() == 0 || model.get_target().get_dimension() == 0 ||
      !are_same_variables(parameters, stored_parameters) || run.elements().back().role != Element::Role::kLogDensity) {
    return {};
  }

  std::size_t element_count = 0;
  for (const Variable& parameter : parameters) element_count += parameter.size();
  std::vector<double> values(element_count * run.chains());
  std::vector<double> log_densities(run.chains());
  run.read({0, element_count, run.draws() - 1, 1}, values.data());
  run.read({run.elements().size() - 1, 1, run.draws() - 1, 1}, log_densities.data());
  Points parameter_values(std::min(run.chains(), kMaxInitialPointCount));
  for (std::size_t chain = 0; chain < parameter_values.size(); ++chain) {
    for (std::size_t element = 0; element < element_count; ++element) {
      parameter_values[chain].push_back(values[element * run.chains() + chain]);
    }
  }

  LastDraws last_draws;
  Points points = unconstrain_points(model, parameter_values);
  for (std::size_t chain = 0; chain < points.size(); ++chain) {
    if (!std::ranges::all_of(points[chain], [](double coordinate) { return std::isfinite(coordinate); })) continue;
    last_draws.points.push_back(std::move(points[chain]));
    last_draws.stored_log_densities.push_back(log_densities[chain]);
  }
  return last_draws;
}

bool has_invertible_constraints(const model::ModelCore& model) {
  const std::vector<double> point = draw_uniform_points(model.get_target().get_dimension(), 1, 1, 0).front();
  const std::vector<double> round_trip = unconstrain_points(model, {model::constrain(model, point)}).front();
  return std::ranges::equal(point, round_trip,
                            [](double first, double second) { return std::abs(first - second) < 1e-6; });
}

bool are_same_variables(std::span<const Variable> first, std::span<const Variable> second) {
  return std::ranges::equal(first, second, [](const Variable& left, const Variable& right) {
    return left.name == right.name && left.shape == right.shape;
  });
}

}  // namespace lockstep::driver

lockstep::Data lockstep::draw_initial_values(const Model& model, double radius, std::uint64_t seed) {
  driver::validate_init_radius(radius);
  const driver::Points points = driver::draw_initial_points(model.get_core().get_target(), 1, radius, seed);
  const std::vector<double> elements = model::constrain(model.get_core(), points.front());
  Data values;
  const double* first = elements.data();
  for (const Variable& parameter : model.parameters()) {
    values.set(parameter.name, {first, first + parameter.size()}, parameter.shape);
    first += parameter.size();
  }
  return values;
}
