// Fitting, merging and ranking of regions.
#include "mcmc/adaptation/mode_clusterer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

ModeClusterer::ModeClusterer(const target::Target& target, target::Evaluator& evaluator)
    : evaluator_(evaluator), has_gradient_(target.get_traits().has_gradient), dimension_(target.get_dimension()) {}

void ModeClusterer::add_paths(std::vector<optimise::OptimisationPath> paths) {
  std::ranges::stable_sort(paths, std::greater<>(),
                           [](const optimise::OptimisationPath& path) { return path.final_iterate.log_density; });
  std::size_t fits_left =
      dimension_ <= kOptions.max_dense_dimension ? kOptions.max_fit_count : kOptions.max_high_dimension_fit_count;
  std::size_t unconverged_fits_left = kOptions.max_unconverged_fit_count;
  for (const optimise::OptimisationPath& path : paths) {
    if (Region* known = find_mode_at(path.final_iterate.position)) {
      ++known->path_count;
    } else if (fits_left > 0 && (path.has_converged || unconverged_fits_left > 0) && may_hold_mass(path)) {
      --fits_left;
      if (!path.has_converged) --unconverged_fits_left;
      add_or_merge_region(fit_region(path));
    }
  }
}

std::vector<Region> ModeClusterer::get_significant_regions() const {
  std::vector<Region> regions = regions_;
  std::ranges::stable_sort(regions, std::greater<>(), &Region::get_log_mass);
  const double min_log_mass = regions.front().get_log_mass() - kOptions.negligible_log_mass_ratio - get_tolerance();
  std::erase_if(regions, [&](const Region& region) { return region.get_log_mass() < min_log_mass; });
  if (std::ranges::any_of(regions, &Region::is_mode)) {
    std::erase_if(regions, [](const Region& region) { return !region.is_mode; });
    return regions;
  }
  // These regions will share one metric. The broadest is the furthest from any funnel.
  const auto get_log_volume = [](const Region& region) { return region.approximation.metric.log_det_factor; };
  std::ranges::stable_sort(regions, std::greater<>(), get_log_volume);
  const double min_log_volume = get_log_volume(regions.front()) - get_tolerance();
  std::erase_if(regions, [&](const Region& region) { return get_log_volume(region) < min_log_volume; });
  return regions;
}

double ModeClusterer::get_tolerance() const {
  return kOptions.log_mass_tolerance + kOptions.log_mass_tolerance_per_dimension * static_cast<double>(dimension_);
}

Region* ModeClusterer::find_mode_at(const std::vector<double>& position) {
  if (regions_.empty()) return nullptr;
  const simd::LaneVector point = simd::broadcast(position);
  simd::LaneVector offset(dimension_);
  simd::LaneVector whitened(dimension_);
  for (Region& region : regions_) {
    if (!region.is_mode) continue;
    simd::add_offsets(point.data(), -1, region.approximation.centre, offset.data());
    region.approximation.metric.inverse_factor.apply(offset.data(), whitened.data());
    if (simd::sum_of_squares(whitened.data(), dimension_)[0] < 1) return &region;
  }
  return nullptr;
}

bool ModeClusterer::may_hold_mass(const optimise::OptimisationPath& path) const {
  const double max_gap =
      path.has_converged
          ? kOptions.max_log_density_gap + kOptions.max_log_density_gap_per_dimension * static_cast<double>(dimension_)
          : 0;
  return std::ranges::none_of(regions_, [&](const Region& region) {
    return region.is_mode && path.final_iterate.log_density < region.approximation.log_density - max_gap;
  });
}

// The region is the maximum if the mass is there. In a hierarchical model the maximum is often far from the mass, or in
// the neck of a funnel. The region is then an earlier iterate of the path, as in Pathfinder (Zhang et al. 2022).
Region ModeClusterer::fit_region(const optimise::OptimisationPath& path) {
  const bool is_dense = dimension_ <= (has_gradient_ ? kOptions.max_dense_dimension : kOptions.max_dense_dimension / 2);
  optimise::NormalApproximation at_end =
      is_dense ? optimise::fit_dense_laplace(evaluator_, path.final_iterate, has_gradient_)
               : optimise::fit_diagonal_laplace(evaluator_, path.final_iterate, has_gradient_);
  const bool is_maximum = at_end.is_local_maximum && (is_dense || path.has_converged);
  if (!has_gradient_) return {std::move(at_end), is_maximum};

  std::vector<optimise::NormalApproximation> candidates;
  double max_log_mass = -std::numeric_limits<double>::infinity();
  for (const optimise::Iterate& iterate : path.iterates) {
    // An iterate near the maximum would repeat its approximation.
    if (is_maximum && iterate.log_density > path.final_iterate.log_density - get_tolerance()) break;
    candidates.push_back(optimise::fit_diagonal_laplace(evaluator_, iterate, true));
    max_log_mass = std::fmax(max_log_mass, candidates.back().get_log_mass());
  }
  if (is_maximum && at_end.get_log_mass() >= max_log_mass - get_tolerance()) return {std::move(at_end), true};
  candidates.push_back(is_dense ? optimise::fit_diagonal_laplace(evaluator_, path.final_iterate, true) : at_end);
  max_log_mass = std::fmax(max_log_mass, candidates.back().get_log_mass());
  const double min_log_mass = max_log_mass - kOptions.early_iterate_tolerance_count * get_tolerance();
  const auto is_heavy = [&](const optimise::NormalApproximation& candidate) {
    return candidate.get_log_mass() >= min_log_mass;
  };
  return {*std::find_if(candidates.begin(), candidates.end() - 1, is_heavy), false};
}

bool ModeClusterer::are_connected(const optimise::NormalApproximation& from, const optimise::NormalApproximation& to) {
  simd::Lanes fractions;
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane)
    fractions[lane] = std::pow(static_cast<double>(lane + 1) / (simd::kLanes + 1), kOptions.valley_grid_exponent);
  simd::LaneVector points(dimension_);
  for (std::size_t i = 0; i < dimension_; ++i) points[i] = (to.centre[i] - from.centre[i]) * fractions + from.centre[i];
  simd::Lanes log_densities{};
  evaluator_.evaluate(points.data(), &log_densities, nullptr, simd::kAllLanes);
  const double min_log_density = std::min(from.log_density, to.log_density) - kOptions.max_valley_depth;
  return simd::make_mask(std::greater<>(), log_densities, min_log_density) == simd::kAllLanes;
}

void ModeClusterer::add_or_merge_region(Region added) {
  if (!std::isfinite(added.get_log_mass()) && !regions_.empty()) return;
  const double max_log_volume_ratio =
      std::sqrt(kOptions.max_squared_log_volume_ratio_per_dimension * static_cast<double>(dimension_));
  for (Region& region : regions_) {
    const double log_volume_ratio =
        added.approximation.metric.log_det_factor - region.approximation.metric.log_det_factor;
    if (added.is_mode && region.is_mode && log_volume_ratio < max_log_volume_ratio &&
        are_connected(added.approximation, region.approximation)) {
      ++region.path_count;
      return;
    }
  }
  regions_.push_back(std::move(added));
}

}  // namespace lockstep::mcmc
