// The global mode of the posterior density, with the standard deviations that its curvature implies.
#include "analysis/mode.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.hpp"
#include "lockstep/error.hpp"
#include "optimise/global.hpp"
#include "simd/random.hpp"

namespace lockstep {
namespace analysis {
namespace {

struct Step {
  std::size_t coordinate;
  double size;

  Step operator-() const { return {coordinate, -size}; }
};

/// A copy of `position` for each of `displacements`, moved by all of its steps.
Points displace(std::span<const double> position, const std::vector<std::vector<Step>>& displacements) {
  Points points(displacements.size(), position.size());
  for (std::size_t i = 0; i < displacements.size(); ++i) {
    std::ranges::copy(position, points[i].begin());
    for (const Step& step : displacements[i]) points[i][step.coordinate] += step.size;
  }
  return points;
}

/// A maximum on a bound is at infinity in its coordinate. Moves each such coordinate until its parameter equals the
/// bound, and returns the other coordinates.
std::vector<std::size_t> snap_to_bounds(const target::Target& density, const model::Map& constrain,
                                        optimise::Maximum& maximum) {
  // The exponential of minus this distance is 0.
  constexpr double kSaturationDistance = 800;
  // A search that approaches a bound ends further than this from the origin.
  constexpr double kMinCandidateDistance = 5;
  constexpr double kLogDensityTolerance = 1e-9;
  std::vector<std::size_t> free_coordinates;
  for (std::size_t j = 0; j < maximum.position.size(); ++j) {
    const double outward_step = std::copysign(kSaturationDistance, maximum.position[j]);
    const Points distant = displace(maximum.position, {{{j, outward_step}}, {{j, 2 * outward_step}}});
    const Points values =
        std::abs(maximum.position[j]) > kMinCandidateDistance ? apply_map(constrain, distant) : Points();
    const bool saturates = values.count > 0 && std::ranges::equal(values[0], values[1]);
    const double log_density = saturates ? compute_log_densities(density, distant)[0] : kUndefined;
    if (std::isfinite(log_density) && log_density >= maximum.log_density - kLogDensityTolerance) {
      maximum.position[j] += outward_step;
      maximum.log_density = log_density;
    } else {
      free_coordinates.push_back(j);
    }
  }
  return free_coordinates;
}

/// For each of `coordinates`, a step over which the log density falls by about `target_drop`. A coordinate along which
/// it is flat gets none.
std::vector<Step> select_steps(const target::Target& density, const optimise::Maximum& maximum,
                               const std::vector<std::size_t>& coordinates, double target_drop) {
  constexpr double kInitialSize = 1e-4;
  constexpr double kMaxSize = 1e20;
  constexpr int kMaxIterationCount = 30;
  // The accepted ratio between the drop and its target, either way.
  constexpr double kDropTolerance = 4;
  // One iteration changes the step by at most the square root of this ratio.
  constexpr double kMaxDropRatio = 1e4;
  std::vector<Step> steps;
  for (const std::size_t j : coordinates) {
    double size = kInitialSize;
    for (int iteration = 0; iteration < kMaxIterationCount && size < kMaxSize; ++iteration) {
      const auto sides = compute_log_densities(density, displace(maximum.position, {{{j, size}}, {{j, -size}}}));
      const double ratio = (maximum.log_density - (sides[0] + sides[1]) / 2) / target_drop;
      if (ratio > 1 / kDropTolerance && ratio < kDropTolerance) {
        steps.push_back({j, size});
        break;
      }
      size *= 1 / std::sqrt(std::isnan(ratio) ? kMaxDropRatio : std::clamp(ratio, 1 / kMaxDropRatio, kMaxDropRatio));
    }
  }
  return steps;
}

/// Inverts the Hessian, found by central differences, and maps it to the parameters by the Jacobian of `constrain`.
void add_standard_deviations(const target::Target& density, const model::Map& constrain,
                             const optimise::Maximum& maximum, const std::vector<std::size_t>& free_coordinates,
                             Mode& mode) {
  // In the units of target::CostModel: about a second, and the copying of one coordinate of a displaced point.
  constexpr double kWorkBudget = 3e10;
  constexpr double kCoordinateCost = 30;
  // The drop is near the square root of the rounding error of the log density, which balances that error against the
  // truncation error of the differences.
  constexpr double kDropScale = 1e-7;
  constexpr double kMinDropFactor = 10;
  const auto free_count = static_cast<double>(free_coordinates.size());
  if (free_count * free_count * (density.get_traits().density_cost + kCoordinateCost * free_count) > kWorkBudget)
    return;
  const std::vector<Step> steps = select_steps(
      density, maximum, free_coordinates, kDropScale * (kMinDropFactor + std::sqrt(std::abs(maximum.log_density))));
  const auto size = static_cast<Eigen::Index>(steps.size());
  Eigen::MatrixXd curvature = Eigen::MatrixXd::Zero(size, size);
  Eigen::MatrixXd jacobian(size, mode.parameters.size());
  for (Eigen::Index i = 0; i < size; ++i) {
    const Step a = steps[i];
    std::vector<std::vector<Step>> corners;
    for (const Step b : std::span(steps).first(i + 1))
      corners.insert(corners.end(), {{a, b}, {-a, -b}, {a, -b}, {-a, b}});
    const std::vector<double> f = compute_log_densities(density, displace(maximum.position, corners));
    for (Eigen::Index k = 0; k <= i; ++k) {
      curvature(i, k) = ((f[4 * k + 2] - f[4 * k]) + (f[4 * k + 3] - f[4 * k + 1])) / 4;
    }
    const Points sides = apply_map(constrain, displace(maximum.position, {{a}, {-a}}));
    for (Eigen::Index e = 0; e < jacobian.cols(); ++e) jacobian(i, e) = (sides[0][e] - sides[1][e]) / 2;
  }
  const linalg::Cholesky cholesky(std::move(curvature));
  if (!cholesky.is_positive_definite()) return;
  const Eigen::MatrixXd whitened = cholesky.solve_lower(std::move(jacobian));
  for (Eigen::Index e = 0; e < whitened.cols(); ++e) {
    if (const double sd = whitened.col(e).norm(); sd > 0) mode.parameters[e].sd = sd;
  }
}

/// Where the curvature leaves a parameter undetermined, a second search distinguishes a ridge from a kink or a bound.
std::optional<AnalysisIssue> check_uniqueness(const target::Target& density, const model::Map& constrain,
                                              const Mode& mode, std::uint64_t seed) {
  // Both are far above the precision of a search without gradients.
  constexpr double kLogDensityTolerance = 1e-3;
  constexpr double kMinRelativeDistance = 0.01;
  const auto is_undetermined = [](const Mode::Parameter& parameter) { return std::isnan(parameter.sd); };
  if (std::ranges::none_of(mode.parameters, is_undetermined)) return std::nullopt;
  optimise::Maximum other = optimise::find_maximum(density, {.seed = seed});
  snap_to_bounds(density, constrain, other);
  if (other.log_density < mode.log_density - kLogDensityTolerance) return std::nullopt;
  const Points values = apply_map(constrain, Points(other.position));
  for (std::size_t e = 0; e < mode.parameters.size(); ++e) {
    const Mode::Parameter& parameter = mode.parameters[e];
    const double distance = std::abs(values[0][e] - parameter.value);
    if (is_undetermined(parameter) && distance > kMinRelativeDistance * (1 + std::abs(parameter.value))) {
      return AnalysisIssue{AnalysisIssueKind::kModeNotUnique, {parameter.name}, {values[0][e]}};
    }
  }
  return std::nullopt;
}

std::optional<AnalysisIssue> check_maximum(const optimise::Maximum& maximum, const target::Target& density) {
  if (maximum.unbounded_coordinate)
    return AnalysisIssue{AnalysisIssueKind::kUnboundedDensity,
                         {density.get_coordinate_name(*maximum.unbounded_coordinate)}};
  if (!maximum.has_converged) return AnalysisIssue{AnalysisIssueKind::kModeSearchNotConverged};
  return std::nullopt;
}

}  // namespace

UnconstrainedMode find_unconstrained_mode(const model::ModelCore& core, const Sample& posterior, std::uint64_t seed) {
  const auto density = core.make_density({.jacobian = false});
  const std::span<const double> best = posterior.get_best_point();
  const optimise::Maximum maximum = optimise::find_maximum(*density, {seed, {best.begin(), best.end()}});
  return {maximum.position, check_maximum(maximum, *density)};
}

}  // namespace analysis

Mode find_mode(const Model& model, const ModeOptions& options) {
  const model::ModelCore& core = model.get_core();
  const auto density = core.make_density({.jacobian = false});
  optimise::GlobalOptions search{.seed = options.seed};
  if (!options.init.empty()) search.start = core.unconstrain(options.init, true);
  optimise::Maximum maximum = optimise::find_maximum(*density, search);

  const auto constrain = analysis::make_constrain_map(core);
  const std::vector<std::size_t> free_coordinates = analysis::snap_to_bounds(*density, *constrain, maximum);
  const analysis::Points values = analysis::apply_map(*constrain, analysis::Points(maximum.position));
  Mode mode{maximum.log_density};
  for (const Variable& parameter : model.parameters()) {
    for (std::size_t i = 0; i < parameter.size(); ++i) {
      mode.parameters.push_back(
          {format_element_name(parameter.name, parameter.shape, i), values[0][mode.parameters.size()]});
    }
  }
  std::optional<AnalysisIssue> issue = analysis::check_maximum(maximum, *density);
  if (!issue) {
    analysis::add_standard_deviations(*density, *constrain, maximum, free_coordinates, mode);
    issue = analysis::check_uniqueness(*density, *constrain, mode, simd::derive_seed(options.seed, 1));
  }
  if (issue) mode.issues.push_back(*issue);
  return mode;
}

const Mode::Parameter& Mode::operator[](const std::string& name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) throw Error(fmt::format("the model has no parameter '{}'", name));
  return *found;
}

}  // namespace lockstep
