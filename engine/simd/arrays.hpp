// Vector and matrix operations with one point in each lane, on the widest instruction set that the processor has.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simd/lanes.hpp"

namespace lockstep::simd {

// In the functions of this group, `out` may be one of the inputs.

/// out = x + a y
void add_scaled(const Lanes* x, const Lanes& a, const Lanes* y, Lanes* out, std::size_t count);
/// out = a x
void scale(const Lanes& a, const Lanes* x, Lanes* out, std::size_t count);
/// out[i] = x[i] + a offsets[i]
void add_offsets(const Lanes* x, double a, std::span<const double> offsets, Lanes* out);
/// out[i] = factors[i] x[i]
void multiply_diagonal(std::span<const double> factors, const Lanes* x, Lanes* out);
/// x[i] *= factors[i]
void multiply_elements(const Lanes* factors, Lanes* x, std::size_t count);
/// Copies the lanes in `mask`, and leaves the others of `to` unchanged.
void blend(Mask mask, const Lanes* from, Lanes* to, std::size_t count);
/// Replaces NaN by 0, and clamps every other value to ± `limit`.
void clamp_and_zero_nan(Lanes* x, double limit, std::size_t count);
Lanes dot(const Lanes* x, const Lanes* y, std::size_t count);
inline Lanes sum_of_squares(const Lanes* x, std::size_t count) { return dot(x, x, count); }
/// The lanes that hold NaN.
Mask get_nan_mask(const Lanes& x);

/// The Metropolis test. Sets `probability` = min(1, exp `log_ratio`), or 0 for NaN and +inf. Returns the lanes in
/// which `uniform` is below it.
Mask accept_log_ratios(const Lanes& uniform, const Lanes& log_ratio, Lanes& probability);

// In the functions of this group, `out` overlaps no input. Matrices are row-major.

enum class ProductKind : unsigned char { kFull, kLowerTriangular, kAccumulate };
/// out = M x, or out += M x if `kind` accumulates. A triangular M must have zeros above its diagonal.
void multiply(const double* matrix, std::size_t row_count, std::size_t column_count, ProductKind kind, const Lanes* x,
              Lanes* out);
/// The sum of a bᵀ over the lanes of `block_count` blocks of points, which are consecutive in `a` and in `b`.
void sum_outer_products(const Lanes* a, std::size_t row_count, const Lanes* b, std::size_t column_count,
                        std::size_t block_count, double* out);

inline std::vector<double> get_lane(const LaneVector& points, std::size_t lane) {
  std::vector<double> point(points.size());
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = points[i][lane];
  return point;
}

inline void set_lane(LaneVector& points, std::size_t lane, std::span<const double> point) {
  for (std::size_t i = 0; i < point.size(); ++i) points[i][lane] = point[i];
}

/// The same point in every lane.
inline LaneVector broadcast(std::span<const double> point) {
  LaneVector points(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) points[i].fill(point[i]);
  return points;
}

}  // namespace lockstep::simd
