// Draws of a prior: the coupled coordinates by MCMC, and then the others in the reverse order of their elimination.
#include <algorithm>
#include <cmath>

#include "analysis/prior.hpp"
#include "analysis/slice_sampler.hpp"
#include "core/cancellation.hpp"
#include "simd/arrays.hpp"

namespace lockstep::analysis {

using simd::kLanes;
using simd::Lanes;
using simd::LaneVector;

std::vector<bool> Prior::find_ancestors(std::span<const std::size_t> element_indexes) const {
  // It keeps the perturbation above the rounding of a large coordinate.
  constexpr double kRelativePerturbation = 0.0625;
  std::vector<bool> is_needed(coordinates_.size());
  const auto mapper = constrain_->make_mapper();
  LaneVector position = simd::broadcast(initial_points_[0]);
  LaneVector values(constrain_->get_output_count());
  for (std::size_t j = 0; j < is_needed.size(); ++j) {
    core::check_cancellation();
    position[j][1] += 1 + kRelativePerturbation * std::abs(position[j][0]);
    mapper->evaluate(position.data(), nullptr, values.data());
    position[j][1] = position[j][0];
    is_needed[j] = std::any_of(element_indexes.begin(), element_indexes.end(),
                               [&](auto e) { return values[e][0] != values[e][1]; });
  }
  for (const std::size_t j : elimination_order_) {
    if (!is_needed[j]) continue;
    for (const std::size_t s : coordinates_[j].summands) {
      for (const std::size_t parent : summand_coordinates_[s]) is_needed[parent] = true;
    }
  }
  return is_needed;
}

Points Prior::draw_elements(std::span<const std::size_t> element_indexes) const {
  // The draws only serve a plot, so they are few, and limited to about three seconds and a small coupled part.
  constexpr std::size_t kBlockCount = 64;
  constexpr double kWorkBudget = 1e11;
  constexpr double kEvaluationsPerStep = 12;
  constexpr std::size_t kMaxCoupledCount = 30;
  const std::vector<bool> is_needed = find_ancestors(element_indexes);
  const auto needed_count = static_cast<double>(std::count(is_needed.begin(), is_needed.end(), true));
  if (needed_count * kBlockCount * kLanes * kSliceStepCount * kEvaluationsPerStep * summand_map_->get_cost() >
      kWorkBudget)
    return {};

  Points points(kBlockCount * kLanes, coordinates_.size());
  for (std::size_t i = 0; i < points.count; ++i)
    std::copy_n(initial_points_[i % initial_points_.count].begin(), points.dimension, points[i].begin());
  const std::vector<std::size_t> coupled = get_coupled_coordinates();
  if (std::any_of(coupled.begin(), coupled.end(), [&](std::size_t j) { return is_needed[j]; })) {
    const Sample sample = coupled.size() > kMaxCoupledCount || find_improper_coupled_coordinate()
                              ? Sample()
                              : sample_coupled_coordinates().sample;
    const Points coupled_draws = !sample.convergence_failure ? sample.points.thin(points.count) : Points();
    for (std::size_t i = 0; i < points.count; ++i) {
      for (std::size_t k = 0; k < coupled.size(); ++k)
        points[i][coupled[k]] = i < coupled_draws.count ? coupled_draws[i][k] : kUndefined;
    }
  }

  Points result(points.count, element_indexes.size());
  for_each_range(kBlockCount, [&](std::size_t begin, std::size_t end) {
    const auto mapper = summand_map_->make_mapper();
    const auto constrainer = constrain_->make_mapper();
    LaneVector position;
    LaneVector summands(summand_coordinates_.size());
    LaneVector values(constrain_->get_output_count());
    for (std::size_t block = begin; block < end; ++block) {
      simd::Random random(options_.seed, block, simd::StreamPurpose::kAnalysis, 2);
      points.load_block(block * kLanes, position);
      for (auto j = elimination_order_.rbegin(); j != elimination_order_.rend(); ++j) {
        if (!is_needed[*j]) continue;
        const auto density = [&](const Lanes& abscissas) {
          core::check_cancellation();
          position[*j] = abscissas;
          mapper->evaluate(position.data(), nullptr, summands.data());
          return sum_summands(*j, summands);
        };
        const bool is_proper = coordinates_[*j].integral->outcome == UnivariateIntegral::Outcome::kFinite;
        position[*j] = is_proper ? draw_by_slice_sampling(density, position[*j], random) : simd::broadcast(kUndefined);
      }
      constrainer->evaluate(position.data(), nullptr, values.data());
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        for (std::size_t k = 0; k < element_indexes.size(); ++k)
          result[block * kLanes + lane][k] = values[element_indexes[k]][lane];
      }
    }
  });
  return result;
}

}  // namespace lockstep::analysis
