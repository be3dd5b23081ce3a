// Draws in unconstrained coordinates: those of a run, or new ones from any density.
#include "analysis/sample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/sample_target.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep::analysis {
namespace {

/// The first `dimension` elements as points, and the last element as their log density.
Sample read_leading_elements(const Draws& draws, std::size_t dimension, std::size_t max_count) {
  const std::size_t last_index = draws.elements().size() - 1;
  return {read_points(draws, make_indexes(dimension), max_count), draws.chains(),
          read_points(draws, {&last_index, 1}, max_count).values};
}

std::string get_run_name(const Run& run) { return run.file().empty() ? "the run" : run.file().string(); }

}  // namespace

std::span<const double> Sample::get_best_point() const {
  return points[std::ranges::max_element(log_densities) - log_densities.begin()];
}

Sample read_sample(const Model& model, const Run& run, std::size_t max_count) {
  std::size_t element_count = 0;
  for (const Variable& parameter : model.parameters()) {
    if (parameter.size() > 0 && run.find_element_index(parameter.name) != element_count) {
      throw Error(
          fmt::format("{} is not a run of this model: they differ before '{}'", get_run_name(run), parameter.name));
    }
    element_count += parameter.size();
  }
  if (element_count > run.elements().size()) {
    throw Error(get_run_name(run) + " is not a run of this model: it has fewer parameters");
  }
  if (run.draws() == 0 || run.elements().empty()) {
    throw Error(fmt::format("{} has no draws yet; continue it with {}", get_run_name(run), spell_operation("resume")));
  }
  Sample sample = read_leading_elements(run, element_count, max_count);
  sample.points = apply_map(*model.get_core().make_unconstraining_map(), sample.points);
  return sample;
}

std::optional<AnalysisIssue> check_convergence(const Run& run) {
  const Summary summary = run.summary({.include_derived = false});
  if (summary.converged) return std::nullopt;
  return AnalysisIssue{AnalysisIssueKind::kRunNotConverged, {get_run_name(run)}, {}, summary.warnings.at(0)};
}

Sample draw_sample(const target::Target& target, const Points& initial_points, std::uint64_t seed) {
  driver::TargetSamplingOptions options{.seed = seed};
  const Points thinned = initial_points.thin(options.chain_count);
  for (std::size_t i = 0; i < thinned.count; ++i) {
    options.initial_points.emplace_back(thinned[i].begin(), thinned[i].end());
  }
  const Result result = driver::sample_target(target, options);
  Sample sample = read_leading_elements(result.run, target.get_dimension(), result.run.chains() * result.run.draws());
  if (!result.summary.converged) sample.convergence_failure = result.summary.warnings.at(0);
  return sample;
}

}  // namespace lockstep::analysis
