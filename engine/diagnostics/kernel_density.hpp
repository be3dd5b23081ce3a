// Binned kernel density estimates that stay unbiased at a boundary of the support.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lockstep::diagnostics {

/// A density at the centres of equal bins.
struct KernelDensity {
  /// The lower edge of the first bin.
  double low = 0;
  double bin_width = 0;
  double bandwidth = 0;
  /// The number of draws in each bin.
  std::vector<double> counts;
  /// Normalised by the size of the whole sample.
  std::vector<double> density;

  double get_bin_centre(std::size_t bin) const { return low + (static_cast<double>(bin) + 0.5) * bin_width; }
};

/// The shortest window that holds a quarter of the sample. Heavy tails and other modes do not affect it.
struct Peak {
  std::size_t first_index = 0;
  /// The standard deviation of the normal distribution whose central quarter has the same width.
  double scale = 0;
};
Peak find_peak(std::span<const double> sorted);

/// A Gaussian kernel with a local linear correction at the ends of the sample, over its part within [low, high].
KernelDensity estimate_density(std::span<const double> sorted, double bandwidth, double low, double high);

}  // namespace lockstep::diagnostics
