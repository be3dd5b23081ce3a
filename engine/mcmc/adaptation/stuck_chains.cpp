// A chain is assessed by the mass of its region, since a low density alone may belong to a broad mode.
#include "mcmc/adaptation/stuck_chains.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/median.hpp"

namespace lockstep::mcmc {
namespace {

/// Returns, for each chain, the mean of `get_value(frame)` over the later half of `window`.
template <class Function>
std::vector<double> compute_chain_means(const Window& window, const Function& get_value) {
  std::vector<double> means;
  const std::size_t record_count = window.get_record_count();
  const std::size_t first_record = record_count / 2;
  for (std::size_t block = 0; block < window.block_count; ++block) {
    simd::Lanes total{};
    for (std::size_t time = first_record; time < record_count; ++time)
      total += get_value(time * window.block_count + block);
    for (const double sum : total) means.push_back(sum / static_cast<double>(record_count - first_record));
  }
  return means;
}

/// Estimates the log volume of each chain's region up to a constant, from its gradients or else from its displacements.
std::vector<double> estimate_log_volumes(const Window& window) {
  // It keeps the logarithm finite for a chain that has not moved.
  constexpr double kMinMagnitude = 1e-300;
  std::vector<double> log_volumes(window.block_count * simd::kLanes);
  const bool has_gradients = window.has_gradients();
  for (std::size_t i = 0; i < window.positions.dimension; ++i) {
    const std::vector<double> magnitudes = compute_chain_means(window, [&](std::size_t f) {
      return simd::abs(has_gradients ? window.gradients[f][i]
                                     : window.positions[f][i] - window.positions[f % window.block_count][i]);
    });
    for (std::size_t chain = 0; chain < magnitudes.size(); ++chain)
      log_volumes[chain] += (has_gradients ? -1 : 1) * std::log(magnitudes[chain] + kMinMagnitude);
  }
  return log_volumes;
}

std::vector<bool> find_chains_of_negligible_mass(const Window& window) {
  // The median absolute deviation of a normal is about 1 / 1.5 standard deviations.
  constexpr double kDeviationsPerMedianDeviation = 1.5;
  // A region is negligible if its log mass is this far below that of the median chain, beyond the scatter of chains.
  constexpr double kNegligibleLogMassRatio = 10;

  const std::vector<double> log_densities =
      compute_chain_means(window, [&](std::size_t f) { return window.log_densities[f]; });
  const double median = core::compute_median(log_densities);
  std::vector<double> deviations = log_densities;
  for (double& deviation : deviations) deviation = std::abs(deviation - median);
  // The log density of a normal has the standard deviation √(d / 2).
  const double scatter = std::max(kDeviationsPerMedianDeviation * core::compute_median(deviations),
                                  std::sqrt(static_cast<double>(window.positions.dimension) / 2));
  const double threshold = median - kNegligibleLogMassRatio - kOutlierDistance * scatter;

  std::vector<bool> is_negligible(log_densities.size());
  if (!(*std::min_element(log_densities.begin(), log_densities.end()) < threshold)) return is_negligible;
  const std::vector<double> log_volumes = estimate_log_volumes(window);
  const double median_log_volume = core::compute_median(log_volumes);
  for (std::size_t chain = 0; chain < log_densities.size(); ++chain)
    is_negligible[chain] = log_densities[chain] + std::max(0.0, log_volumes[chain] - median_log_volume) < threshold;
  return is_negligible;
}

void copy_chain(std::size_t from, std::size_t to, std::span<ScheduledBlock> blocks, Window& window) {
  const auto copy_lane = [&](const simd::Lanes* source, simd::Lanes* destination, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) destination[i][to % simd::kLanes] = source[i][from % simd::kLanes];
  };
  const Block& source = blocks[from / simd::kLanes];
  ScheduledBlock& destination = blocks[to / simd::kLanes];
  const std::size_t d = source.position.size();
  copy_lane(source.position.data(), destination.position.data(), d);
  copy_lane(&source.log_density, &destination.log_density, 1);
  destination.invalidate_caches();
  for (std::size_t time = 0; time < window.get_record_count(); ++time) {
    const std::size_t from_frame = time * window.block_count + from / simd::kLanes;
    const std::size_t to_frame = time * window.block_count + to / simd::kLanes;
    copy_lane(window.positions[from_frame], window.positions[to_frame], d);
    copy_lane(&window.log_densities[from_frame], &window.log_densities[to_frame], 1);
    if (window.has_gradients()) copy_lane(window.gradients[from_frame], window.gradients[to_frame], d);
  }
}

}  // namespace

std::size_t restart_stuck_chains(std::span<ScheduledBlock> blocks, Window& window, bool is_unimodal) {
  // A chain without a move is exceptional only if the median chain is away from its start this often.
  constexpr double kMinTypicalMovedFraction = 0.9;
  const std::vector<double> moved_fractions = compute_chain_means(window, [&](std::size_t f) {
    const auto differs = [](double a, double b) { return a != b ? 1.0 : 0.0; };
    return simd::map(differs, window.positions[f][0], window.positions[f % window.block_count][0]);
  });
  const bool do_most_chains_move = core::compute_median(moved_fractions) > kMinTypicalMovedFraction;
  const std::vector<bool> is_negligible =
      is_unimodal ? find_chains_of_negligible_mass(window) : std::vector<bool>(moved_fractions.size());

  std::vector<std::size_t> kept_chains;
  std::vector<std::size_t> stuck_chains;
  for (std::size_t chain = 0; chain < moved_fractions.size(); ++chain) {
    const bool is_stuck = is_negligible[chain] || (do_most_chains_move && moved_fractions[chain] == 0);
    (is_stuck ? stuck_chains : kept_chains).push_back(chain);
  }
  for (std::size_t k = 0; k < stuck_chains.size() && !kept_chains.empty(); ++k)
    copy_chain(kept_chains[k % kept_chains.size()], stuck_chains[k], blocks, window);
  return std::count(is_negligible.begin(), is_negligible.end(), true);
}

}  // namespace lockstep::mcmc
