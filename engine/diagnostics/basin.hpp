// The part of a marginal distribution around one mode: its mode and shortest intervals, with their Monte Carlo errors.
#pragma once

#include <cstddef>
#include <span>

#include "diagnostics/kernel_density.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

class Basin {
 public:
  /// `sorted` is a contiguous part of `total_count` sorted draws, in which distinct values are at least `resolution`
  /// apart. It must outlive the basin.
  Basin(std::span<const double> sorted, double total_count, double draws_per_effective_draw, double resolution);

  /// The greatest density, in draws per unit of the value.
  double get_peak_density() const;
  /// The number of draws at which the density, in draws per unit of the value, exceeds `density`.
  double count_draws_above(double density) const;
  Estimate estimate_mode() const;
  /// The shortest interval that holds `draw_count` draws.
  Interval estimate_shortest_interval(double draw_count) const;

 private:
  double get_draw_count() const { return static_cast<double>(sorted_.size()); }
  /// Whether a quarter of the draws are equal, so that there is no density.
  bool is_atom() const { return kde_.density.empty(); }
  KernelDensity estimate_central_density(double bandwidth) const;
  Estimate estimate_maximum(const KernelDensity& kde) const;
  double estimate_spacing(std::ptrdiff_t index) const;
  Estimate estimate_endpoint(std::ptrdiff_t index, double index_error) const;
  Estimate estimate_bound(bool is_upper) const;

  std::span<const double> sorted_;
  double total_count_;
  double draws_per_effective_draw_;
  double ess_;
  double centre_ = 0;
  KernelDensity kde_;
};

}  // namespace lockstep::diagnostics
