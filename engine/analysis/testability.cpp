// Detects the models whose fit a p-value cannot test.
#include "analysis/testability.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/cancellation.hpp"
#include "math/family.hpp"
#include "simd/arrays.hpp"

namespace lockstep::analysis {
namespace {

/// Whether the observation is the outcome of one trial. A fitted model's likelihood of such data is typical of that
/// model whatever the true distribution.
bool is_single_trial(const model::Observation& observation, const simd::LaneVector& arguments) {
  const math::Family& family = *math::find_family(observation.family);
  return family.is_categorical ||
         (family.trial_count_index && arguments[observation.first_argument + *family.trial_count_index][0] <= 1);
}

/// The effect of one coordinate on the distributions of the observations.
struct Influence {
  std::size_t observation_count = 0;
  std::size_t last_observation = 0;
  bool changes_a_mean = false;
};

/// Lane 0 of `arguments` and `means` is at the reference point, and `lane` has one coordinate perturbed.
Influence measure_influence(std::size_t lane, const model::Observations& observations,
                            const simd::LaneVector& arguments, const simd::LaneVector& means) {
  constexpr double kRoundingTolerance = 1e-12;
  const auto changes = [&](const simd::Lanes& x) {
    return std::abs(x[lane] - x[0]) > kRoundingTolerance * std::abs(x[0]);
  };
  Influence influence;
  const auto& list = observations.list;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::size_t end = i + 1 < list.size() ? list[i + 1].first_argument : arguments.size();
    const auto own_arguments = std::span(arguments).subspan(list[i].first_argument, end - list[i].first_argument);
    if (std::ranges::none_of(own_arguments, changes)) continue;
    ++influence.observation_count;
    influence.last_observation = i;
    // For a distribution without a mean, the first argument is the location.
    const auto location = std::isnan(means[list[i].first_value][0])
                              ? own_arguments.first(std::min(own_arguments.size(), list[i].value_count))
                              : std::span(means).subspan(list[i].first_value, list[i].value_count);
    influence.changes_a_mean = influence.changes_a_mean || std::ranges::any_of(location, changes);
  }
  return influence;
}

}  // namespace

std::optional<AnalysisIssue> find_untestable_cause(const Model& model, const model::Observations& observations,
                                                   std::span<const double> point) {
  using Kind = AnalysisIssueKind;
  // Far above rounding, and small enough to stay in the typical set.
  constexpr double kRelativePerturbation = 0.01;
  if (observations.simulation_failure_reason)
    return AnalysisIssue{.kind = Kind::kCannotSimulate, .cause = *observations.simulation_failure_reason};
  if (observations.list.empty()) return AnalysisIssue{Kind::kNoObservations};
  const std::size_t value_count = observations.values.size();
  const AnalysisIssue saturation{.kind = Kind::kSaturatedModel,
                                 .values = {static_cast<double>(point.size()), static_cast<double>(value_count)}};
  if (point.size() >= value_count) return saturation;

  const auto argument_mapper = observations.argument_map->make_mapper();
  const auto mean_mapper = observations.mean_map->make_mapper();
  simd::LaneVector arguments(observations.argument_map->get_output_count());
  simd::LaneVector means(value_count);
  std::vector<bool> has_own_parameter(observations.list.size());
  std::optional<std::size_t> noise_coordinate;
  for (std::size_t first = 0; first < point.size(); first += simd::kLanes - 1) {
    core::check_cancellation();
    const std::size_t perturbed_count = std::min(simd::kLanes - 1, point.size() - first);
    simd::LaneVector position = simd::broadcast(point);
    for (std::size_t k = 0; k < perturbed_count; ++k) {
      position[first + k][k + 1] += kRelativePerturbation * (1 + std::abs(point[first + k]));
    }
    argument_mapper->evaluate(position.data(), nullptr, arguments.data());
    mean_mapper->evaluate(position.data(), nullptr, means.data());
    if (std::ranges::all_of(observations.list, [&](const auto& o) { return is_single_trial(o, arguments); })) {
      return AnalysisIssue{Kind::kSingleTrials};
    }
    for (std::size_t k = 0; k < perturbed_count; ++k) {
      const Influence influence = measure_influence(k + 1, observations, arguments, means);
      if (influence.observation_count == 1) has_own_parameter[influence.last_observation] = true;
      if (influence.observation_count > 0 && !influence.changes_a_mean && !noise_coordinate)
        noise_coordinate = first + k;
    }
  }
  const auto saturated_count = static_cast<std::size_t>(std::ranges::count(has_own_parameter, true));
  if (2 * saturated_count > value_count) return saturation;
  if (!noise_coordinate) return std::nullopt;
  return AnalysisIssue{Kind::kFittedNoise, {model.get_core().get_target().get_coordinate_name(*noise_coordinate)}};
}

}  // namespace lockstep::analysis
