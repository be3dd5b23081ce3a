// Applies a flow layer in either direction, one vector register of chains at a time.
#include "mcmc/proposals/flow.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mcmc/proposals/flow_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::mcmc::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using simd::kLanes;
using simd::Lanes;
using simd::HWY_NAMESPACE::exp;
using simd::HWY_NAMESPACE::kVectors;
using simd::HWY_NAMESPACE::kWidth;
using simd::HWY_NAMESPACE::load;
using simd::HWY_NAMESPACE::splat;
using simd::HWY_NAMESPACE::store;
using simd::HWY_NAMESPACE::Vector;

/// The non-constant functions of `FlowLayer::evaluate_basis`.
struct Basis {
  Vector linear;
  Vector square;

  HWY_INLINE explicit Basis(Vector u)
      : linear(hn::Min(hn::Max(u, splat(-FlowLayer::kMaxBasisArgument)), splat(FlowLayer::kMaxBasisArgument))),
        square(hn::MulSub(linear, linear, splat(1))) {}

  HWY_INLINE Vector evaluate_quadratic(const double* coefficients) const {
    return hn::MulAdd(splat(coefficients[2]), square,
                      hn::MulAdd(splat(coefficients[1]), linear, splat(coefficients[0])));
  }
};

HWY_INLINE Vector interpolate(const PiecewiseLinearMap& map, Vector x, Vector& log_slope) {
  const auto evaluate_segment = [&](std::size_t k) HWY_ATTR {
    return hn::MulAdd(x - splat(map.inputs[k]), splat(map.slopes[k]), splat(map.outputs[k]));
  };
  Vector y = evaluate_segment(0);
  Vector segment_log_slope = splat(map.log_slopes[0]);
  for (std::size_t k = 1; k < map.slopes.size(); ++k) {
    const auto is_above_knot = x > splat(map.inputs[k]);
    y = hn::IfThenElse(is_above_knot, evaluate_segment(k), y);
    segment_log_slope = hn::IfThenElse(is_above_knot, splat(map.log_slopes[k]), segment_log_slope);
  }
  log_slope = log_slope + segment_log_slope;
  return y;
}

void interpolate_lanes(const PiecewiseLinearMap& map, Lanes& x) {
  Vector unused = splat(0);
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(interpolate(map, load(x, lane), unused), x, lane);
}

void evaluate_basis_lanes(const Lanes& u, Lanes* out) {
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    const Basis basis(load(u, lane));
    store(splat(1), out[0], lane);
    store(basis.linear, out[1], lane);
    store(basis.square, out[2], lane);
  }
}

/// Computes x −= 2 n nᵀ x for the Householder vector n.
HWY_INLINE void reflect_point(const std::vector<double>& householder_vector, Lanes* x) {
  const double* normal = householder_vector.data();
  const std::size_t d = householder_vector.size();
  Vector projections[kVectors];
#pragma GCC unroll 8
  for (Vector& sum : projections) sum = splat(0);
  for (std::size_t i = 0; i < d; ++i) {
    const Vector doubled_element = splat(2 * normal[i]);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kVectors; ++k)
      projections[k] = hn::MulAdd(doubled_element, load(x[i], k * kWidth), projections[k]);
  }
  for (std::size_t i = 0; i < d; ++i) {
    const Vector element = splat(normal[i]);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kVectors; ++k)
      store(hn::NegMulAdd(element, projections[k], load(x[i], k * kWidth)), x[i], k * kWidth);
  }
}

void reflect_lanes(const FlowLayer& layer, Lanes* points, std::size_t point_count) {
  for (std::size_t n = 0; n < point_count; ++n)
    reflect_point(layer.householder_vector, points + n * layer.householder_vector.size());
}

/// Calls `visit(point, log_jacobian, lane)` for each register of each point. A stage processes all the points before
/// the next stage starts, so that the processor can overlap them.
template <class Visit>
HWY_INLINE void for_each_register(std::size_t d, Lanes* points, Lanes* log_jacobians, std::size_t point_count,
                                  Visit visit) {
  for (std::size_t n = 0; n < point_count; ++n) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) visit(points + n * d, log_jacobians[n], lane);
  }
}

/// Multiplies the other coordinates by scales that depend on the pivot, or divides them if `kSign` is −1.
template <int kSign>
HWY_INLINE void scale_points(const FlowLayer& layer, Lanes* points, Lanes* log_jacobians, std::size_t point_count) {
  const std::size_t d = layer.householder_vector.size();
  for (std::size_t n = 0; n < point_count; ++n) {
    Lanes* z = points + n * d;
    const Lanes pivot = z[layer.pivot_index];
    for (std::size_t i = 0; i < d; ++i) {
      if (i == layer.pivot_index) continue;
      const double* coefficients = &layer.log_scale_coefficients[i * FlowLayer::kBasisSize];
      Vector scales[kVectors];
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kVectors; ++k) {
        const Vector log_scale = Basis(load(pivot, k * kWidth)).evaluate_quadratic(coefficients);
        scales[k] = exp(kSign > 0 ? log_scale : hn::Neg(log_scale));
      }
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kVectors; ++k) store(load(z[i], k * kWidth) * scales[k], z[i], k * kWidth);
    }
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
      const Vector log_det = Basis(load(pivot, lane)).evaluate_quadratic(layer.log_det_coefficients.data());
      store(load(log_jacobians[n], lane) - log_det, log_jacobians[n], lane);
    }
  }
}

/// Applies the layer forwards if `kSign` is 1, and its inverse if it is −1.
template <int kSign>
HWY_INLINE void transform_points(const FlowLayer& layer, Lanes* points, Lanes* log_jacobians, std::size_t point_count) {
  const std::size_t d = layer.householder_vector.size();
  const std::size_t pivot = layer.pivot_index;
  const double* shifts = layer.shift_coefficients.data();
  const auto transform_pivot = [&](Lanes* z, Lanes& log_jacobian, std::size_t lane) HWY_ATTR {
    Vector log_slope = splat(0);
    store(interpolate(kSign > 0 ? layer.from_normal : layer.to_normal, load(z[pivot], lane), log_slope), z[pivot],
          lane);
    store(hn::NegMulAdd(splat(kSign), log_slope, load(log_jacobian, lane)), log_jacobian, lane);
  };
  const auto shift_others = [&](Lanes* z, Lanes& /*log_jacobian*/, std::size_t lane) HWY_ATTR {
    const Basis basis(load(z[pivot], lane));
    for (std::size_t i = 0; i < d; ++i)
      store(hn::MulAdd(splat(kSign), basis.evaluate_quadratic(shifts + i * FlowLayer::kBasisSize), load(z[i], lane)),
            z[i], lane);
  };
  const auto run_stages = [&](auto... stages)
                              HWY_ATTR { (for_each_register(d, points, log_jacobians, point_count, stages), ...); };
  if constexpr (kSign > 0) {
    scale_points<kSign>(layer, points, log_jacobians, point_count);
    run_stages(transform_pivot, shift_others);
    reflect_lanes(layer, points, point_count);
  } else {
    reflect_lanes(layer, points, point_count);
    run_stages(shift_others, transform_pivot);
    scale_points<kSign>(layer, points, log_jacobians, point_count);
  }
}

void apply_forward_lanes(const FlowLayer& layer, Lanes* points, Lanes* log_jacobians, std::size_t point_count) {
  transform_points<1>(layer, points, log_jacobians, point_count);
}

void apply_inverse_lanes(const FlowLayer& layer, Lanes* points, Lanes* log_jacobians, std::size_t point_count) {
  transform_points<-1>(layer, points, log_jacobians, point_count);
}

}  // namespace lockstep::mcmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::mcmc {

HWY_EXPORT(interpolate_lanes);
HWY_EXPORT(evaluate_basis_lanes);
HWY_EXPORT(reflect_lanes);
HWY_EXPORT(apply_forward_lanes);
HWY_EXPORT(apply_inverse_lanes);

simd::Lanes PiecewiseLinearMap::apply(simd::Lanes x) const {
  HWY_DYNAMIC_DISPATCH(interpolate_lanes)(*this, x);
  return x;
}

void FlowLayer::evaluate_basis(const simd::Lanes& u, simd::Lanes* basis) {
  HWY_DYNAMIC_DISPATCH(evaluate_basis_lanes)(u, basis);
}

void FlowLayer::reflect_points(simd::Lanes* points, std::size_t point_count) const {
  HWY_DYNAMIC_DISPATCH(reflect_lanes)(*this, points, point_count);
}

void FlowLayer::apply_forward(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count) const {
  HWY_DYNAMIC_DISPATCH(apply_forward_lanes)(*this, points, log_jacobians, point_count);
}

void FlowLayer::apply_inverse(simd::Lanes* points, simd::Lanes* log_jacobians, std::size_t point_count) const {
  HWY_DYNAMIC_DISPATCH(apply_inverse_lanes)(*this, points, log_jacobians, point_count);
}

}  // namespace lockstep::mcmc
#endif
