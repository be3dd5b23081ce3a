// A wide search, then the refinement of the best point that it found.
#include "optimise/global.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>

#include "core/cancellation.hpp"
#include "optimise/laplace.hpp"
#include "optimise/local.hpp"
#include "optimise/starts.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/random.hpp"

namespace lockstep::optimise {
namespace {

/// Streams 0 and 1 belong to the starts and to annealing.
constexpr std::uint64_t kRefinementStream = 2;

/// The target in the coordinates in which `approximation` is a standard normal.
class WhitenedEvaluator final : public target::Evaluator {
 public:
  WhitenedEvaluator(target::Evaluator& inner, const NormalApproximation& approximation)
      : inner_(inner), approximation_(approximation), position_(approximation.centre.size()), scratch_(position_) {}

  const simd::LaneVector& unwhiten(const simd::Lanes* whitened) {
    approximation_.metric.covariance_factor.apply(whitened, position_.data());
    simd::add_offsets(position_.data(), 1, approximation_.centre, position_.data());
    return position_;
  }

  void evaluate(const simd::Lanes* whitened, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override {
    inner_.evaluate(unwhiten(whitened).data(), log_density, gradient, active);
    if (gradient == nullptr) return;
    // Aᵀ g = A⁻¹ Σ g
    approximation_.metric.covariance.apply(gradient, scratch_.data());
    approximation_.metric.inverse_factor.apply(scratch_.data(), gradient);
  }

  void set_fatal_errors_enabled(bool enabled) override { inner_.set_fatal_errors_enabled(enabled); }

 private:
  target::Evaluator& inner_;
  const NormalApproximation& approximation_;
  simd::LaneVector position_;
  simd::LaneVector scratch_;
};

OptimisationPath find_best_path(target::Evaluator& evaluator, std::span<const std::vector<double>> starts,
                                const LocalOptions& options) {
  const std::vector<OptimisationPath> paths = maximise_from_starts(evaluator, starts, options);
  return *std::ranges::max_element(paths, {},
                                   [](const OptimisationPath& path) { return path.final_iterate.log_density; });
}

/// Optimises again in whitened coordinates, from `best` and from 15 points around it, until that gains nothing. This
/// completes a badly conditioned optimisation, and can reach a better maximum nearby.
void refine_maximum(target::Evaluator& evaluator, OptimisationPath& best, LocalOptions local_options,
                    std::uint64_t seed, const RefinementOptions& options) {
  local_options.tolerance = options.tolerance;
  const std::size_t dimension = best.final_iterate.position.size();
  const auto approximate = dimension <= options.max_dense_dimension ? fit_dense_laplace : fit_diagonal_laplace;
  simd::Random random(seed, 0, simd::StreamPurpose::kSearch, kRefinementStream);
  simd::Lanes radii{};
  for (std::size_t lane = 1; lane < simd::kLanes; ++lane) {
    radii[lane] = options.perturbation_scale * std::pow(options.perturbation_growth_factor, lane);
  }
  for (int round = 0; round < options.max_round_count; ++round) {
    const NormalApproximation approximation = approximate(evaluator, best.final_iterate, local_options.has_gradient);
    WhitenedEvaluator whitened_evaluator(evaluator, approximation);
    simd::LaneVector whitened(dimension);
    random.draw_normal(whitened.data(), dimension);
    simd::scale(radii, whitened.data(), whitened.data(), dimension);
    const simd::Lanes log_densities =
        maximise(whitened_evaluator, whitened, simd::kAllLanes, local_options).log_density;

    const auto lane = static_cast<std::size_t>(std::ranges::max_element(log_densities) - log_densities.begin());
    const double gain = log_densities[lane] - best.final_iterate.log_density;
    if (gain > 0) {
      best.final_iterate.position = simd::get_lane(whitened_evaluator.unwhiten(whitened.data()), lane);
      best.final_iterate.log_density = log_densities[lane];
    }
    best.has_converged = gain < options.absolute_gain_tolerance +
                                    options.relative_gain_tolerance * std::abs(best.final_iterate.log_density);
    if (best.has_converged) return;
  }
}

struct ScanPeak {
  double coordinate_value = 0;
  /// −inf if the log density only decreases away from the centre.
  double log_density = -std::numeric_limits<double>::infinity();
};

/// The highest point along `coordinate` at which the log density is higher than one step nearer to `centre`.
ScanPeak scan_coordinate(target::Evaluator& evaluator, const Iterate& centre, std::size_t coordinate,
                         double standard_deviation, const CoordinateScanOptions& options) {
  simd::LaneVector points = simd::broadcast(centre.position);
  ScanPeak peak;
  for (const double sign : {-1, 1}) {
    const double first_offset = sign * options.first_offset * standard_deviation;
    double previous_value = centre.log_density;
    for (std::size_t block = 0; block < options.blocks_per_side; ++block) {
      core::check_cancellation();
      for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
        const double growth = std::pow(options.offset_growth_factor, static_cast<double>(block * simd::kLanes + lane));
        points[coordinate][lane] = centre.position[coordinate] + first_offset * growth;
      }
      simd::Lanes values{};
      evaluator.evaluate(points.data(), &values, nullptr, simd::kAllLanes);
      for (std::size_t lane = 0; lane < simd::kLanes; previous_value = values[lane++]) {
        if (values[lane] > previous_value && values[lane] > peak.log_density)
          peak = {points[coordinate][lane], values[lane]};
      }
    }
  }
  return peak;
}

/// Optimises from the best other peak along each coordinate, and from their combination. This finds the maximum of a
/// sum of multimodal terms in any dimension, where annealing leaves a few coordinates in a wrong mode.
void improve_by_coordinate_scans(target::Evaluator& evaluator, OptimisationPath& best,
                                 const LocalOptions& local_options, const CoordinateScanOptions& options) {
  for (int round = 0; round < options.max_round_count; ++round) {
    std::vector<std::vector<double>> starts;
    std::vector<double> combined_start = best.final_iterate.position;
    const std::vector<double> standard_deviations =
        fit_diagonal_laplace(evaluator, best.final_iterate, false).metric.standard_deviations;
    for (std::size_t i = 0; i < combined_start.size(); ++i) {
      const ScanPeak peak = scan_coordinate(evaluator, best.final_iterate, i, standard_deviations[i], options);
      if (peak.log_density > best.final_iterate.log_density) combined_start[i] = peak.coordinate_value;
      if (std::isfinite(peak.log_density)) starts.emplace_back(best.final_iterate.position)[i] = peak.coordinate_value;
    }
    if (starts.empty()) return;
    starts.push_back(combined_start);
    OptimisationPath candidate = find_best_path(evaluator, starts, local_options);
    if (!(candidate.final_iterate.log_density > best.final_iterate.log_density + options.min_gain)) return;
    best = std::move(candidate);
  }
}

std::optional<std::size_t> find_unbounded_coordinate(target::Evaluator& evaluator, const std::vector<double>& position,
                                                     const UnboundednessOptions& options) {
  std::vector<std::size_t> order(position.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return std::abs(position[a]) > std::abs(position[b]); });
  order.resize(std::min(order.size(), options.max_coordinate_count));
  for (const std::size_t i : order) {
    if (!(std::abs(position[i]) > options.min_magnitude)) break;
    const double spacing = std::max(options.min_spacing, options.relative_spacing * std::abs(position[i]));
    simd::LaneVector points = simd::broadcast(position);
    for (int lane = 0; lane < 3; ++lane) points[i][lane] -= (lane + 1) * std::copysign(spacing, position[i]);
    simd::Lanes values{};
    evaluator.evaluate(points.data(), &values, nullptr, simd::get_first_lanes_mask(3));
    const double outer_increase = values[0] - values[1];
    const double inner_increase = values[1] - values[2];
    const bool is_linear = std::abs(inner_increase / outer_increase - 1) < options.linearity_tolerance;
    if (outer_increase > options.min_increase && is_linear) return i;
  }
  return std::nullopt;
}

std::size_t choose_population_size(double point_work, const SearchBudgetOptions& budget) {
  if (point_work < budget.max_cheap_point_work) return budget.cheap_population_size;
  return point_work < budget.min_expensive_point_work ? budget.moderate_population_size
                                                      : budget.expensive_population_size;
}

}  // namespace

Maximum find_maximum(const target::Target& target, const GlobalOptions& options) {
  const std::unique_ptr<target::Evaluator> target_evaluator = target.make_evaluator();
  CountingEvaluator evaluator(*target_evaluator);
  if (target.get_dimension() == 0) {
    simd::Lanes log_density{};
    evaluator.evaluate(nullptr, &log_density, nullptr, 1);
    return {.log_density = log_density[0], .has_converged = true, .evaluation_count = 1};
  }

  const SearchBudgetOptions& budget = options.budget;
  const target::Traits traits = target.get_traits();
  const auto dimension = static_cast<double>(target.get_dimension());
  const double point_work = traits.density_cost + budget.point_overhead + budget.coordinate_overhead * dimension;
  const std::size_t population_size = choose_population_size(point_work, budget);
  const auto sweep_count =
      static_cast<std::size_t>(std::clamp(budget.annealing_work / (point_work * population_size),
                                          budget.min_sweep_count, budget.max_sweeps_per_coordinate * dimension));
  const LocalOptions local_options{.has_gradient = traits.has_gradient,
                                   .max_iteration_count = budget.max_iteration_count,
                                   .tolerance = budget.tolerance,
                                   .min_evaluations_before_pruning = point_work < budget.max_cheap_point_work
                                                                         ? budget.cheap_evaluations_before_pruning
                                                                         : budget.evaluations_before_pruning};

  const std::vector<std::vector<double>> given_starts(options.start.empty() ? 0 : 1, options.start);
  std::vector<std::vector<double>> starts = find_starts(
      target, evaluator, {.start_count = population_size, .seed = options.seed, .given_starts = given_starts});
  // Annealing finds the best of many shallow maxima. The original starts find a narrow maximum that it would miss.
  const std::vector<std::vector<double>> annealed =
      anneal(evaluator, starts, sweep_count, options.seed, options.annealing);
  starts.insert(starts.begin(), annealed.begin(), annealed.end());
  OptimisationPath best = find_best_path(evaluator, starts, local_options);
  if (dimension * point_work < options.scan.max_work)
    improve_by_coordinate_scans(evaluator, best, local_options, options.scan);
  refine_maximum(evaluator, best, local_options, options.seed, options.refinement);

  const std::optional<std::size_t> unbounded =
      find_unbounded_coordinate(evaluator, best.final_iterate.position, options.unboundedness);
  return {.position = best.final_iterate.position,
          .log_density = best.final_iterate.log_density,
          .has_converged = best.has_converged && !unbounded,
          .unbounded_coordinate = unbounded,
          .evaluation_count = evaluator.get_point_count()};
}

}  // namespace lockstep::optimise
