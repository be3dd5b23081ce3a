// Runs batches of L-BFGS paths, each twice as large as the last, until no mode has been reached only once.
#include "mcmc/adaptation/mode_search.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "mcmc/adaptation/mode_clusterer.hpp"
#include "mcmc/gather.hpp"
#include "optimise/starts.hpp"
#include "simd/random.hpp"

namespace lockstep::serialisation {

void visit_fields(Archive& archive, optimise::Iterate& iterate) {
  archive.field("position", iterate.position);
  archive.field("standard_deviations", iterate.standard_deviations);
  archive.field("log_density", iterate.log_density);
}

void visit_fields(Archive& archive, optimise::OptimisationPath& path) {
  archive.field("iterates", path.iterates);
  archive.field("end", path.final_iterate);
  archive.field("is_converged", path.has_converged);
}

}  // namespace lockstep::serialisation

namespace lockstep::mcmc {
namespace {

/// Work is counted for one path.
struct ModeSearchOptions {
  /// It leaves room in a Mixture for the components that later fits add.
  std::size_t max_mode_count = 24;
  std::size_t max_batch_count = 4;
  /// A further batch may take a few seconds, which is this much work at `batch_iteration_count` iterations for each
  /// path of the previous batch.
  double max_batch_work = 1e11;
  double batch_iteration_count = 200;
  /// The iterations of a typical path, from which the work of a task is estimated.
  double typical_iteration_count = 30;
  /// The work of an L-BFGS iteration without the evaluations, for each coordinate.
  double iteration_work_per_dimension = 100;

  /// The first batch has 64 paths if an iteration is cheap, 16 if it is expensive, and 32 otherwise.
  double max_cheap_iteration_work = 1e4;
  double min_expensive_iteration_work = 1e6;
  /// A path has converged when it expects to gain less log density than this. The chains need no more.
  double tolerance = 1e-3;
  /// A dense approximation needs a converged path. Otherwise an earlier iterate is nearly as good.
  std::size_t max_iteration_count_for_dense_fit = 400;
  std::size_t max_iteration_count = 128;
  /// After this many evaluations, or twice as many cheap ones, a path is dropped if it is more than
  /// `pruning_log_density_gap` + d below a converged one.
  std::size_t min_evaluations_before_pruning = 40;
  double pruning_log_density_gap = 10;

  /// A mode matters to the completeness of the search if its log mass is within this of the heaviest: a ratio of 0.7%.
  double relevant_log_mass_ratio = 5;
  /// With more relevant modes than this reached only once, the search is reported as incomplete.
  std::size_t max_singleton_count = 2;
};

constexpr ModeSearchOptions kModeSearch{};

/// The result of one parallel task.
struct PathGroup {
  std::vector<optimise::OptimisationPath> paths;
  std::uint64_t evaluation_count = 0;

  void visit_fields(serialisation::Archive& archive) {
    archive.field("paths", paths);
    archive.field("evaluation_count", evaluation_count);
  }
};

/// The size and the optimiser's options of the first batch.
struct SearchPlan {
  explicit SearchPlan(const target::Target& target) {
    const target::Traits traits = target.get_traits();
    const auto d = static_cast<double>(target.get_dimension());
    const double gradient_work = traits.has_gradient ? traits.gradient_cost : 2 * d * traits.density_cost;
    iteration_work = kModeSearch.iteration_work_per_dimension * d + gradient_work;
    const std::size_t effort = iteration_work < kModeSearch.max_cheap_iteration_work ? 2 : 1;
    group_count = iteration_work < kModeSearch.min_expensive_iteration_work ? 2 : 1;
    group_size = effort * simd::kLanes;
    const bool has_dense_fit =
        traits.has_gradient && target.get_dimension() <= ModeClusterer::kOptions.max_dense_dimension;
    local_options = {.has_gradient = traits.has_gradient,
                     .max_iteration_count = has_dense_fit ? kModeSearch.max_iteration_count_for_dense_fit
                                                          : kModeSearch.max_iteration_count,
                     .tolerance = kModeSearch.tolerance,
                     .min_evaluations_before_pruning = effort * kModeSearch.min_evaluations_before_pruning,
                     .pruning_log_density_gap = kModeSearch.pruning_log_density_gap + d};
  }

  double iteration_work;
  std::size_t group_count;
  std::size_t group_size;
  optimise::LocalOptions local_options;
};

PathGroup run_batch(std::span<const std::vector<double>> starts, const SearchPlan& plan, WorkspacePool& workspaces,
                    Communicator& communicator) {
  std::vector<PathGroup> groups(starts.size() / plan.group_size);
  const double group_work =
      kModeSearch.typical_iteration_count * plan.iteration_work * static_cast<double>(plan.group_size);
  parallel_for_and_gather(communicator, groups, group_work, [&](std::size_t index, PathGroup& group) {
    const auto workspace = workspaces.acquire();
    optimise::CountingEvaluator evaluator(*workspace->evaluator);
    group.paths = optimise::maximise_from_starts(evaluator, starts.subspan(index * plan.group_size, plan.group_size),
                                                 plan.local_options);
    group.evaluation_count = evaluator.get_point_count();
  });
  PathGroup batch;
  for (PathGroup& group : groups) {
    std::move(group.paths.begin(), group.paths.end(), std::back_inserter(batch.paths));
    batch.evaluation_count += group.evaluation_count;
  }
  return batch;
}

bool is_relevant(const Region& region, const Region& heaviest) {
  return region.get_log_mass() > heaviest.get_log_mass() - kModeSearch.relevant_log_mass_ratio;
}

/// By the Good-Turing estimate, modes that one path reached indicate about as many that none reached.
std::size_t count_singleton_modes(const std::vector<Region>& regions) {
  return std::ranges::count_if(regions, [&](const Region& region) {
    return region.is_mode && region.path_count == 1 && is_relevant(region, regions.front());
  });
}

}  // namespace

ModeSearchResult search_for_modes(std::span<const std::vector<double>> initial_points, std::uint64_t seed,
                                  WorkspacePool& workspaces, Communicator& communicator) {
  const target::Target& target = workspaces.get_parameterisation().get_target();
  const SearchPlan plan(target);
  const auto workspace = workspaces.acquire();
  optimise::CountingEvaluator evaluator(*workspace->evaluator);
  ModeClusterer clusterer(target, evaluator);
  ModeSearchResult result;
  std::vector<Region> regions;
  for (std::size_t batch_index = 0; batch_index < kModeSearch.max_batch_count; ++batch_index) {
    const Points starts =
        optimise::find_starts(target, evaluator,
                              {.start_count = (plan.group_count << batch_index) * plan.group_size,
                               .seed = simd::derive_seed(seed, batch_index),
                               .given_starts = batch_index == 0 ? initial_points : initial_points.first(0)});
    PathGroup batch = run_batch(starts, plan, workspaces, communicator);
    result.evaluation_count += batch.evaluation_count;
    for (const optimise::OptimisationPath& path : batch.paths)
      result.max_log_density = std::max(result.max_log_density, path.final_iterate.log_density);
    clusterer.add_paths(std::move(batch.paths));
    regions = clusterer.get_significant_regions();

    if (regions.size() == 1 || regions.size() > kModeSearch.max_mode_count || count_singleton_modes(regions) == 0)
      break;
    const double next_work =
        kModeSearch.batch_iteration_count * plan.iteration_work * static_cast<double>(starts.size());
    if (next_work > kModeSearch.max_batch_work) break;
  }

  const bool has_too_many = regions.size() > kModeSearch.max_mode_count;
  result.are_regions_modes = regions.front().is_mode;
  result.is_incomplete = count_singleton_modes(regions) > kModeSearch.max_singleton_count ||
                         (has_too_many && is_relevant(regions[kModeSearch.max_mode_count], regions.front()));
  if (has_too_many) regions.resize(kModeSearch.max_mode_count);
  for (Region& region : regions) result.regions.push_back(std::move(region.approximation));
  result.evaluation_count += evaluator.get_point_count();
  return result;
}

}  // namespace lockstep::mcmc
