// `probe MODEL.stan [DATA]` sets a model up on one core and prints, as JSON, how long that and a gradient take, and the
// compiled density, gradient and stored quantities at a few random points.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>
#include <lockstep/error.hpp>
#include <lockstep/stan.hpp>
#include <random>

#include "model/model_core.hpp"
#include "parallel/parallel.hpp"

namespace {

using namespace lockstep;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kPointCount = 3;
constexpr int kMaxAttemptCount = 100;
constexpr double kTimingSeconds = 0.03;

double get_seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A JSON array, with the names for non-finite numbers that Python reads.
std::string format_lane(std::span<const simd::Lanes> values, std::size_t lane) {
  std::string text;
  for (const simd::Lanes& lanes : values) {
    const double x = lanes[lane];
    text += text.empty() ? "" : ",";
    text += std::isnan(x) ? "NaN" : std::isinf(x) ? (x > 0 ? "Infinity" : "-Infinity") : fmt::format("{}", x);
  }
  return "[" + text + "]";
}

/// Draws each lane again until its density is finite, at most kMaxAttemptCount times.
simd::LaneVector draw_valid_points(target::Evaluator& evaluator, std::size_t dimension) {
  std::mt19937_64 random(1);
  simd::LaneVector points(dimension);
  simd::Lanes density = simd::broadcast(NAN);
  const auto is_finite = [](double x) { return std::isfinite(x); };
  for (int attempt = 0; attempt < kMaxAttemptCount && !std::all_of(density.begin(), density.end(), is_finite);
       ++attempt) {
    const double radius = attempt % 2 == 0 ? 1 : attempt % 4 == 1 ? 2 : 0.1;
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      if (is_finite(density[lane])) continue;
      for (simd::Lanes& x : points) x[lane] = std::uniform_real_distribution(-radius, radius)(random);
    }
    evaluator.evaluate(points.data(), &density, nullptr, simd::kAllLanes);
  }
  return points;
}

void probe_program(const char* program, const char* data) {
  const auto start = Clock::now();
  const Model model = StanProgram::read(program).model(data != nullptr ? Data::read(data) : Data());
  const auto evaluator = model.get_core().get_target().make_evaluator();
  const double density_setup = get_seconds_since(start);
  const model::Quantities quantities = model.get_core().make_quantities();
  const double setup = get_seconds_since(start);

  simd::LaneVector points = draw_valid_points(*evaluator, model.dimension());
  simd::LaneVector stored(quantities.map->get_output_count());
  const simd::Lanes seeds = simd::broadcast(0.5);
  quantities.map->make_mapper()->evaluate(points.data(), &seeds, stored.data());
  // The peer is given the constrained values, which do not hold the length of a unit vector's coordinates.
  model.get_core().make_unconstraining_map()->make_mapper()->evaluate(stored.data(), nullptr, points.data());

  simd::Lanes density;
  simd::LaneVector gradient(model.dimension());
  double min_seconds = INFINITY;
  for (const auto timing = Clock::now(); get_seconds_since(timing) < kTimingSeconds;) {
    const int repeat_count = min_seconds < 1e-5 ? 100 : 1;
    const auto before = Clock::now();
    for (int i = 0; i < repeat_count; ++i)
      evaluator->evaluate(points.data(), &density, gradient.data(), simd::kAllLanes);
    min_seconds = std::min(min_seconds, get_seconds_since(before) / repeat_count);
  }

  std::vector<std::string> variables;
  for (const Variable& v : quantities.variables) {
    variables.push_back(fmt::format(R"({{"name":"{}","shape":{},"parameter":{}}})", v.name, v.shape,
                                    v.role == Variable::Role::kParameter));
  }
  std::vector<std::string> coordinates;
  for (std::size_t i = 0; i < model.dimension(); ++i)
    coordinates.push_back(model.get_core().get_target().get_coordinate_name(i));
  std::vector<std::string> results;
  for (std::size_t lane = 0; lane < kPointCount; ++lane) {
    results.push_back(fmt::format(R"({{"lp":{},"gradient":{},"values":{}}})", format_lane({&density, 1}, lane),
                                  format_lane(gradient, lane), format_lane(stored, lane)));
  }
  fmt::print(
      R"({{"setup":{},"density_setup":{},"gradient_seconds":{},"coordinates":{},"variables":[{}],"points":[{}]}})",
      setup, density_setup, min_seconds / simd::kLanes, coordinates, fmt::join(variables, ","),
      fmt::join(results, ","));
  for (const auto& warnings : {model.get_core().get_warnings(), quantities.warnings}) {
    for (const std::string& warning : warnings) fmt::print(stderr, "{}\n", warning);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw UsageError("usage: probe MODEL.stan [DATA]");
  parallel::run_in_arena(1, [&] { probe_program(argv[1], argv[2]); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
