// The mode, intervals and limits of a marginal distribution, with their Monte Carlo errors.
#include "diagnostics/marginal.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "diagnostics/basin.hpp"
#include "diagnostics/diagnosis.hpp"
#include "diagnostics/ranks.hpp"

namespace lockstep::diagnostics {
namespace {

/// The error is half the distance between the quantiles one standard error of `probability` to either side.
Estimate estimate_quantile(std::span<const double> sorted, double probability, double ess) {
  const double error = std::sqrt(probability * (1 - probability) / ess);
  return {compute_quantile(sorted, probability),
          (compute_quantile(sorted, probability + error) - compute_quantile(sorted, probability - error)) / 2};
}

/// The smallest distance between two distinct values.
double find_resolution(std::span<const double> sorted) {
  double resolution = std::numeric_limits<double>::infinity();
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const double gap = sorted[i] - sorted[i - 1];
    resolution = std::min(resolution, gap > 0 ? gap : resolution);
  }
  return resolution;
}

/// Splits the sample at each significant minimum of the density. The density is measured by the widths of bins of equal
/// probability, so neither heavy tails nor distant modes affect it.
std::vector<Basin> find_basins(std::span<const double> sorted, double ess) {
  // With √ESS / 3 bins, both the resolution and the precision of a bin improve with the ESS.
  constexpr double kRootEssPerBin = 3;
  constexpr double kMaxBinCount = 128;
  // The log of a bin's width has the standard error √(bin count / ESS). Among many bins of a flat density, the
  // extremes differ by fewer standard errors than this.
  constexpr double kMinValleyDepth = 7.5;
  const double resolution = find_resolution(sorted);
  const double bin_count = std::clamp(std::floor(std::sqrt(ess) / kRootEssPerBin), 1.0, kMaxBinCount);
  const double min_width_ratio = std::exp(kMinValleyDepth * std::sqrt(bin_count / ess));
  const auto is_significantly_wider = [&](double wide, double narrow) {
    return wide - 2 * resolution > min_width_ratio * (narrow + resolution);
  };

  const auto total_count = static_cast<double>(sorted.size());
  const auto get_bin_start = [&](double bin) { return static_cast<std::size_t>(bin / bin_count * (total_count - 1)); };
  std::vector<Basin> basins;
  std::size_t basin_start = 0;
  const auto add_basin = [&](std::size_t end) {
    basins.emplace_back(sorted.subspan(basin_start, end - basin_start), total_count, total_count / ess, resolution);
    basin_start = end;
  };
  double peak_width = std::numeric_limits<double>::infinity();
  double valley_width = 0;
  double valley_bin = 0;
  for (int bin = 0; bin < bin_count; ++bin) {
    const double width = sorted[get_bin_start(bin + 1)] - sorted[get_bin_start(bin)];
    if (is_significantly_wider(valley_width, peak_width) && is_significantly_wider(valley_width, width)) {
      std::size_t split = get_bin_start(valley_bin) + 1;
      for (std::size_t i = split; i <= get_bin_start(valley_bin + 1); ++i) {
        if (sorted[i] - sorted[i - 1] > sorted[split] - sorted[split - 1]) split = i;
      }
      add_basin(split);
      peak_width = valley_width = width;
    } else if (width < peak_width) {
      peak_width = valley_width = width;
    } else if (width > valley_width) {
      valley_width = width, valley_bin = bin;
    }
  }
  add_basin(sorted.size());
  return basins;
}

/// Bisects for the density that `draw_count` draws exceed, and takes the shortest interval for each basin's part of
/// them.
std::vector<Interval> find_highest_density_set(const std::vector<Basin>& basins, double draw_count) {
  constexpr double kLogDensityTolerance = 1e-6;
  if (basins.size() == 1) return {basins[0].estimate_shortest_interval(draw_count)};
  const auto count_draws_above = [&](double density) {
    return std::transform_reduce(basins.begin(), basins.end(), 0.0, std::plus(),
                                 [&](const Basin& basin) { return basin.count_draws_above(density); });
  };
  double low = std::log(std::numeric_limits<double>::min());
  double high = -low;
  while (high - low > kLogDensityTolerance) {
    const double middle = (low + high) / 2;
    (count_draws_above(std::exp(middle)) >= draw_count ? low : high) = middle;
  }
  const double density = std::exp(low);
  const double fraction = draw_count / count_draws_above(density);
  std::vector<Interval> intervals;
  for (const Basin& basin : basins) {
    if (basin.count_draws_above(density) == 0) continue;
    const Interval interval = basin.estimate_shortest_interval(fraction * basin.count_draws_above(density));
    // Two intervals touch if the minimum between their basins exceeds `density` too.
    if (!intervals.empty() && interval.low.value - intervals.back().high.value <=
                                  std::hypot(interval.low.error, intervals.back().high.error)) {
      intervals.back().high = interval.high;
    } else {
      intervals.push_back(interval);
    }
  }
  return intervals;
}

/// Sets the mode and the smallest set of a discrete quantity: its most frequent values, with adjacent ones joined.
void add_discrete_intervals(std::span<const std::span<const double>> ties, double draw_count, Intervals& intervals) {
  std::vector<std::size_t> selected(ties.size());
  std::iota(selected.begin(), selected.end(), 0);
  std::ranges::stable_sort(selected, std::greater(), [&](std::size_t tie) { return ties[tie].size(); });
  intervals.mode = {ties[selected[0]][0], 0};
  std::size_t selected_count = 0;
  for (std::size_t covered = 0; static_cast<double>(covered) < draw_count;) {
    covered += ties[selected[selected_count++]].size();
  }
  selected.resize(selected_count);
  std::ranges::sort(selected);
  for (std::size_t i = 0; i < selected.size(); ++i) {
    const Estimate value{ties[selected[i]][0], 0};
    if (i == 0 || selected[i] != selected[i - 1] + 1) intervals.smallest.push_back({value, value});
    intervals.smallest.back().high = value;
  }
}

}  // namespace

double QuantileEss::interpolate(double probability) const {
  constexpr double kTailDistance = 0.45;
  return std::lerp(median, probability < 0.5 ? lower : upper,
                   std::min(std::abs(probability - 0.5) / kTailDistance, 1.0));
}

std::optional<std::vector<std::span<const double>>> group_discrete_values(std::span<const double> sorted) {
  std::vector<std::span<const double>> ties;
  for (auto begin = sorted.begin(); begin != sorted.end(); begin += std::ssize(ties.back())) {
    if (ties.size() == kMaxDiscreteValueCount) return std::nullopt;
    ties.emplace_back(begin, std::upper_bound(begin, sorted.end(), *begin));
  }
  return ties;
}

void add_intervals(std::span<const double> sorted, const QuantileEss& ess, double level, ElementSummary& summary) {
  const auto estimate_at = [&](double p) { return estimate_quantile(sorted, p, ess.interpolate(p)); };
  summary.mcse_median = estimate_at(0.5).error;
  Intervals& intervals = summary.intervals.emplace();
  intervals.central = {estimate_at((1 - level) / 2), estimate_at((1 + level) / 2)};
  intervals.lower_limit = estimate_at(1 - level);
  intervals.upper_limit = estimate_at(level);
  const double draw_count = level * static_cast<double>(sorted.size());
  if (const auto ties = group_discrete_values(sorted)) return add_discrete_intervals(*ties, draw_count, intervals);

  // The ESS of a narrow bin is limited only by repeated draws, so the largest ESS of a quantile approximates it.
  // Antithetic chains raise the ESS of the median but not that of a bin, hence the cap relative to the tails.
  constexpr double kMaxMedianToTailRatio = 1.5;
  const double tail_ess = std::max(ess.lower, ess.upper);
  const double bin_ess = std::min(std::max(tail_ess, ess.median), kMaxMedianToTailRatio * tail_ess);
  const std::vector<Basin> basins = find_basins(sorted, bin_ess);
  intervals.mode = std::ranges::max_element(basins, {}, &Basin::get_peak_density)->estimate_mode();
  intervals.smallest = find_highest_density_set(basins, draw_count);
}

}  // namespace lockstep::diagnostics
