// The part of a marginal distribution around one mode: its mode and shortest intervals, with their Monte Carlo errors.
#include "diagnostics/basin.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace lockstep::diagnostics {
namespace {

/// A bound of the support is more than this many effective draws beyond the last draw with probability e⁻⁸.
constexpr double kMaxEffectiveDrawsToBound = 8;

double compute_uniform_sd(double width) { return width / std::sqrt(12.0); }

/// The number in [low, high] with the fewest significant digits.
double find_shortest_decimal(double low, double high) {
  if (low <= 0 && high >= 0) return 0;
  const auto leading_exponent = static_cast<int>(std::floor(std::log10(std::max(std::abs(low), std::abs(high)))));
  const double middle = (low + high) / 2;
  for (int exponent = leading_exponent; exponent >= leading_exponent - std::numeric_limits<double>::digits10;
       --exponent) {
    const double power = std::pow(10.0, std::abs(exponent));
    const double candidate = exponent < 0 ? std::round(middle * power) / power : std::round(middle / power) * power;
    if (candidate >= low && candidate <= high) return candidate;
  }
  return middle;
}

}  // namespace

Basin::Basin(std::span<const double> sorted, double total_count, double draws_per_effective_draw, double resolution)
    : sorted_(sorted),
      total_count_(total_count),
      draws_per_effective_draw_(draws_per_effective_draw),
      ess_(get_draw_count() / draws_per_effective_draw) {
  // The optimal bandwidth for a mode shrinks as n^(-1/7), more slowly than that for the density.
  constexpr double kBandwidthExponent = -1.0 / 7;
  const Peak peak = find_peak(sorted);
  centre_ = sorted[peak.first_index + sorted.size() / 8];  // the middle of the peak's quarter of the draws
  const double bandwidth = std::max(peak.scale * std::pow(ess_, kBandwidthExponent), resolution);
  if (peak.scale > 0) kde_ = estimate_central_density(bandwidth);
}

double Basin::get_peak_density() const {
  return is_atom() ? std::numeric_limits<double>::max() : get_draw_count() * std::ranges::max(kde_.density);
}

double Basin::count_draws_above(double density) const {
  if (is_atom()) return static_cast<double>(std::ranges::count(sorted_, centre_));
  double count = 0;
  for (std::size_t bin = 0; bin < kde_.counts.size(); ++bin) {
    count += get_draw_count() * kde_.density[bin] > density ? kde_.counts[bin] : 0;
  }
  return count;
}

Estimate Basin::estimate_mode() const {
  // At a bound, the local linear estimate of a density f has the variance 1.8 f / (n h).
  constexpr double kBoundVarianceFactor = 1.8;
  // The mode is at a bound if the density there is within this many standard errors of the maximum.
  constexpr double kBoundTolerance = 2;
  if (is_atom()) return {centre_, 0};
  const Estimate maximum = estimate_maximum(kde_);
  const double peak = get_peak_density() / get_draw_count();
  const double min_density = peak - kBoundTolerance * std::sqrt(kBoundVarianceFactor * peak / (ess_ * kde_.bandwidth));
  const bool is_at_lower_bound = kde_.low == sorted_.front() && kde_.density.front() > min_density;
  const bool is_at_upper_bound =
      kde_.get_bin_centre(kde_.counts.size()) > sorted_.back() && kde_.density.back() > min_density;
  if (is_at_lower_bound && is_at_upper_bound) {
    return {maximum.value, compute_uniform_sd(sorted_.back() - sorted_.front())};
  }
  if (is_at_lower_bound || is_at_upper_bound) {
    const Estimate bound = estimate_bound(is_at_upper_bound);
    const double distance = std::abs(maximum.value - bound.value);
    return distance < kde_.bin_width ? bound : Estimate{bound.value, distance};
  }
  // The bias is proportional to the squared bandwidth, so doubling that square shifts the estimate by the bias.
  const double bias =
      estimate_maximum(estimate_central_density(std::numbers::sqrt2 * kde_.bandwidth)).value - maximum.value;
  return {maximum.value, std::hypot(maximum.error, bias)};
}

Interval Basin::estimate_shortest_interval(double draw_count) const {
  const auto size = static_cast<std::ptrdiff_t>(std::clamp(std::ceil(draw_count), 1.0, get_draw_count()));
  const std::ptrdiff_t last_start = std::ssize(sorted_) - size;
  const auto get_width = [&](std::ptrdiff_t start) { return sorted_[start + size - 1] - sorted_[start]; };
  std::ptrdiff_t start = 0;
  for (std::ptrdiff_t i = 1; i <= last_start; ++i) start = get_width(i) < get_width(start) ? i : start;

  // A window is extended to a bound only if it is within this fraction of its possible starts from that bound.
  constexpr double kMaxBoundFraction = 0.125;
  const double bound_distance = std::min(kMaxEffectiveDrawsToBound * std::max(draws_per_effective_draw_, 1.0),
                                         kMaxBoundFraction * static_cast<double>(last_start));
  if (static_cast<double>(start) <= bound_distance) return {estimate_bound(false), estimate_endpoint(size - 1, 0)};
  if (static_cast<double>(last_start - start) <= bound_distance) {
    return {estimate_endpoint(last_start, 0), estimate_bound(true)};
  }

  // The start of the shortest window converges only as n^(-1/3), so the widths are smoothed by a moving average. The
  // search and the average each extend one radius, which leaves a fifth of the distance to the nearer end unused.
  const auto get_radius = [](std::ptrdiff_t distance) { return distance * 2 / 5; };
  const std::ptrdiff_t radius = get_radius(std::min({start, last_start - start, size}));
  double moving_sum = 0;
  double min_moving_sum = 0;
  const std::ptrdiff_t first_start = start - radius;
  start = first_start;
  for (std::ptrdiff_t i = first_start + 1; i <= first_start + 2 * radius; ++i) {
    moving_sum += get_width(i + radius) - get_width(i - radius - 1);
    if (moving_sum < min_moving_sum) min_moving_sum = moving_sum, start = i;
  }

  // At the optimum the densities at the two ends are equal, so the error is their noise over the width's curvature.
  const std::ptrdiff_t step = std::min({2 * radius, get_radius(2 * start), get_radius(2 * (last_start - start))});
  const double curvature =
      (get_width(start - step) - 2 * get_width(start) + get_width(start + step)) / std::pow(step, 2);
  const double noise = std::hypot(estimate_spacing(start), estimate_spacing(start + size - 1)) *
                       std::sqrt(draws_per_effective_draw_ / static_cast<double>(2 * radius + 1));
  const double max_start_error = compute_uniform_sd(static_cast<double>(last_start));
  const double start_error = curvature > 0 ? std::min(noise / curvature, max_start_error) : max_start_error;
  return {estimate_endpoint(start, start_error), estimate_endpoint(start + size - 1, start_error)};
}

KernelDensity Basin::estimate_central_density(double bandwidth) const {
  // In bandwidths: the widest range that `estimate_density` resolves with its greatest number of bins.
  constexpr double kRadius = 200;
  return estimate_density(sorted_, bandwidth, centre_ - kRadius * bandwidth, centre_ + kRadius * bandwidth);
}

/// The vertex of a parabola through the highest bins. Its variance is that of the slope, f / (4 √π n h³), over f″².
Estimate Basin::estimate_maximum(const KernelDensity& kde) const {
  // The curvature is a second difference over two bandwidths.
  constexpr std::ptrdiff_t kCurvatureBinCount = 10;
  const auto& f = kde.density;
  const std::ptrdiff_t top = std::ranges::max_element(f) - f.begin();
  const std::ptrdiff_t step = std::min({top, std::ssize(f) - 1 - top, kCurvatureBinCount});
  if (step == 0) return {kde.get_bin_centre(top), kde.bandwidth};
  const double offset = (f[top + 1] - f[top - 1]) / (2 * (2 * f[top] - f[top - 1] - f[top + 1]));
  const double curvature = (2 * f[top] - f[top - step] - f[top + step]) / f[top];
  const double slope_noise = std::sqrt(std::numbers::inv_sqrtpi / (4 * ess_ * kde.bandwidth * f[top]));
  const double distance = static_cast<double>(step) * kde.bin_width;
  return {kde.get_bin_centre(top) + offset * kde.bin_width,
          slope_noise * distance / kde.bandwidth * distance / curvature};
}

/// The mean distance between adjacent draws near `index`.
double Basin::estimate_spacing(std::ptrdiff_t index) const {
  const auto radius = static_cast<std::ptrdiff_t>(std::sqrt(get_draw_count() * draws_per_effective_draw_) / 2) + 1;
  const std::ptrdiff_t low = std::max<std::ptrdiff_t>(index - radius, 0);
  const std::ptrdiff_t high = std::min(index + radius, std::ssize(sorted_) - 1);
  return high > low ? (sorted_[high] - sorted_[low]) / static_cast<double>(high - low) : 0;
}

/// The order statistic `index`, with the binomial error of its rank added to `index_error`.
Estimate Basin::estimate_endpoint(std::ptrdiff_t index, double index_error) const {
  const auto rank = static_cast<double>(index);
  return {sorted_[index],
          estimate_spacing(index) *
              std::sqrt(index_error * index_error + draws_per_effective_draw_ * rank * (1 - rank / total_count_))};
}

/// A bound lies a few spacings beyond the extreme draw, and is assumed to be the shortest decimal number there.
Estimate Basin::estimate_bound(bool is_upper) const {
  const double extreme = is_upper ? sorted_.back() : sorted_.front();
  const double error =
      estimate_spacing(is_upper ? std::ssize(sorted_) - 1 : 0) * std::max(draws_per_effective_draw_, 1.0);
  const double limit = extreme + (is_upper ? kMaxEffectiveDrawsToBound : -kMaxEffectiveDrawsToBound) * error;
  return {find_shortest_decimal(std::min(extreme, limit), std::max(extreme, limit)), error};
}

}  // namespace lockstep::diagnostics
