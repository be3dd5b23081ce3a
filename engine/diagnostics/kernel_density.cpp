// Binned kernel density estimates that stay unbiased at a boundary of the support.
#include "diagnostics/kernel_density.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::diagnostics {

Peak find_peak(std::span<const double> sorted) {
  const std::size_t window_size = sorted.size() / 4;
  std::size_t best_index = 0;
  double min_width = sorted[window_size] - sorted[0];
  for (std::size_t i = 1; i + window_size < sorted.size(); ++i) {
    if (sorted[i + window_size] - sorted[i] < min_width)
      min_width = sorted[i + window_size] - sorted[i], best_index = i;
  }
  // 2 Φ⁻¹(5/8)
  constexpr double kCentralQuarterOfNormal = 0.6373;
  return {best_index, min_width / kCentralQuarterOfNormal};
}

// The bounds of a quantity are not known, so the sample's extremes replace them: where the density decays, the
// correction is negligible. With the kernel's moments a₀, a₁, a₂ over the bins that exist, the weight of a bin at the
// offset u is K(u) (a₂ - a₁ u) / (a₀ a₂ - a₁²), which reproduces any linear density (Jones 1993).
KernelDensity estimate_density(std::span<const double> sorted, double bandwidth, double low, double high) {
  constexpr double kBinsPerBandwidth = 5;
  constexpr double kMinBinCount = 8;
  constexpr double kMaxBinCount = 2048;
  // In bandwidths. The kernel has 6e-5 of its mass further out.
  constexpr double kKernelRadius = 4;
  low = std::max(low, sorted.front());
  high = std::min(high, sorted.back());
  const auto bin_count =
      static_cast<std::ptrdiff_t>(std::clamp((high - low) / bandwidth * kBinsPerBandwidth, kMinBinCount, kMaxBinCount));
  KernelDensity result{low, (high - low) / static_cast<double>(bin_count)};
  result.bandwidth = std::max(bandwidth, result.bin_width);
  result.counts.resize(bin_count);
  result.density.resize(bin_count);
  auto bin_begin = std::lower_bound(sorted.begin(), sorted.end(), low);
  for (std::ptrdiff_t bin = 0; bin < bin_count; ++bin) {
    const auto bin_end = std::upper_bound(
        bin_begin, sorted.end(), bin + 1 == bin_count ? high : result.get_bin_centre(bin) + result.bin_width / 2);
    result.counts[bin] = static_cast<double>(bin_end - bin_begin);
    bin_begin = bin_end;
  }

  const double bandwidth_in_bins = result.bandwidth / result.bin_width;
  const auto radius =
      static_cast<std::ptrdiff_t>(std::min(kKernelRadius * bandwidth_in_bins, static_cast<double>(bin_count)));
  std::vector<double> kernel(radius + 1);
  for (std::ptrdiff_t u = 0; u <= radius; ++u)
    kernel[u] = std::exp(-0.5 * std::pow(static_cast<double>(u) / bandwidth_in_bins, 2));
  for (std::ptrdiff_t bin = 0; bin < bin_count; ++bin) {
    double a0 = 0, a1 = 0, a2 = 0, weighted_count = 0, weighted_offset = 0;
    for (std::ptrdiff_t other = std::max(bin - radius, std::ptrdiff_t{0});
         other <= std::min(bin + radius, bin_count - 1); ++other) {
      const auto u = static_cast<double>(other - bin);
      const double weight = kernel[std::abs(other - bin)];
      a0 += weight, a1 += weight * u, a2 += weight * u * u;
      weighted_count += weight * result.counts[other], weighted_offset += weight * u * result.counts[other];
    }
    const double count = std::max(0.0, (a2 * weighted_count - a1 * weighted_offset) / (a0 * a2 - a1 * a1));
    result.density[bin] = count / (static_cast<double>(sorted.size()) * result.bin_width);
  }
  return result;
}

}  // namespace lockstep::diagnostics
