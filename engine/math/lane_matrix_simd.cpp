// The kernels on matrices of lanes, for each instruction set.
#include <limits>

#include "math/lane_matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/lane_matrix_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::math::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using V = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr std::size_t kWidth = hn::MaxLanes(kTag);

#define LOCKSTEP_UNROLLED _Pragma("GCC unroll 4")

/// The block of C at (i, j), summed in registers.
template <std::size_t kRows, std::size_t kCols>
HWY_INLINE void add_block(const LaneMatrix& c, V sign, const LaneMatrix& a, const LaneMatrix& b, std::size_t i,
                          std::size_t j) {
  for (std::size_t lane = 0; lane < simd::kLanes; lane += kWidth) {
    V sums[kRows * kCols];
    _Pragma("GCC unroll 16") for (V& sum : sums) sum = hn::Zero(kTag);
    for (std::size_t k = 0; k < a.cols; ++k) {
      LOCKSTEP_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
        const V factor = hn::Load(kTag, &a(i + r, k)[lane]);
        LOCKSTEP_UNROLLED for (std::size_t s = 0; s < kCols; ++s) {
          sums[r * kCols + s] = hn::MulAdd(factor, hn::Load(kTag, &b(k, j + s)[lane]), sums[r * kCols + s]);
        }
      }
    }
    _Pragma("GCC unroll 16") for (std::size_t n = 0; n < kRows * kCols; ++n) {
      double* destination = &c(i + n / kCols, j + n % kCols)[lane];
      hn::Store(hn::MulAdd(sign, sums[n], hn::Load(kTag, destination)), kTag, destination);
    }
  }
}

template <std::size_t kRows>
HWY_INLINE void add_rows(const LaneMatrix& c, V sign, const LaneMatrix& a, const LaneMatrix& b, std::size_t i) {
  constexpr std::size_t kCols = kWidth == 8 ? 4 : 2;  // as 32 or 16 registers allow
  std::size_t j = 0;
  for (; j + kCols <= c.cols; j += kCols) add_block<kRows, kCols>(c, sign, a, b, i, j);
  for (; j < c.cols; ++j) add_block<kRows, 1>(c, sign, a, b, i, j);
}

// The views are copied, so that the compiler knows that no store changes them.
void add_small_product(LaneMatrix c, double sign, LaneMatrix a, LaneMatrix b) {
  std::size_t i = 0;
  for (; i + 4 <= c.rows; i += 4) add_rows<4>(c, hn::Set(kTag, sign), a, b, i);
  for (; i < c.rows; ++i) add_rows<1>(c, hn::Set(kTag, sign), a, b, i);
}

void divide_row(const LaneMatrix& m, const simd::Lanes& divisor) {
  for (std::size_t lane = 0; lane < simd::kLanes; lane += kWidth) {
    const V scale = hn::Set(kTag, 1.0) / hn::Load(kTag, &divisor[lane]);
    for (std::size_t j = 0; j < m.cols; ++j) hn::Store(hn::Load(kTag, &m(0, j)[lane]) * scale, kTag, &m(0, j)[lane]);
  }
}

void replace_by_positive_root(simd::Lanes& x) {
  for (std::size_t lane = 0; lane < simd::kLanes; lane += kWidth) {
    const V v = hn::Load(kTag, &x[lane]);
    const V nan = hn::Set(kTag, std::numeric_limits<double>::quiet_NaN());
    hn::Store(hn::IfThenElse(v > hn::Zero(kTag), hn::Sqrt(v), nan), kTag, &x[lane]);
  }
}

#undef LOCKSTEP_UNROLLED

}  // namespace lockstep::math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::math {

HWY_EXPORT(add_small_product);
HWY_EXPORT(divide_row);
HWY_EXPORT(replace_by_positive_root);

// Halves the largest dimension until the blocks fit the cache.
void add_product(const LaneMatrix& c, double sign, const LaneMatrix& a, const LaneMatrix& b) {
  constexpr std::size_t kMaxBlockDimension = 32;
  if (c.rows > kMaxBlockDimension && c.rows >= c.cols && c.rows >= a.cols) {
    add_product(c.top(), sign, a.top(), b);
    add_product(c.bottom(), sign, a.bottom(), b);
  } else if (c.cols > kMaxBlockDimension && c.cols >= a.cols) {
    add_product(c.left(), sign, a, b.left());
    add_product(c.right(), sign, a, b.right());
  } else if (a.cols > kMaxBlockDimension) {
    add_product(c, sign, a.left(), b.top());
    add_product(c, sign, a.right(), b.bottom());
  } else {
    HWY_DYNAMIC_DISPATCH(add_small_product)(c, sign, a, b);
  }
}

void divide_row(const LaneMatrix& m, const simd::Lanes& divisor) { HWY_DYNAMIC_DISPATCH(divide_row)(m, divisor); }
void replace_by_positive_root(simd::Lanes& x) { HWY_DYNAMIC_DISPATCH(replace_by_positive_root)(x); }

}  // namespace lockstep::math
#endif
