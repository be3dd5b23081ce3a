// The operations of arrays.hpp, for each instruction set.
#include "simd/arrays.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/arrays_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"
#include "simd/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

void add_scaled(const Lanes* x, const Lanes& a, const Lanes* y, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
      store(hn::MulAdd(load(a, lane), load(y[i], lane), load(x[i], lane)), out[i], lane);
    }
  }
}

void scale(const Lanes& a, const Lanes* x, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(load(a, lane) * load(x[i], lane), out[i], lane);
  }
}

void add_offsets(const Lanes* x, double a, const double* offsets, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Vector offset = splat(a * offsets[i]);
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(load(x[i], lane) + offset, out[i], lane);
  }
}

void multiply_diagonal(const double* factors, const Lanes* x, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Vector factor = splat(factors[i]);
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(load(x[i], lane) * factor, out[i], lane);
  }
}

void multiply_elements(const Lanes* factors, Lanes* x, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth)
      store(load(x[i], lane) * load(factors[i], lane), x[i], lane);
  }
}

void blend(Mask mask, const Lanes* from, Lanes* to, std::size_t count) {
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    const auto selected = from_mask(mask, lane);
    for (std::size_t i = 0; i < count; ++i) {
      store(hn::IfThenElse(selected, load(from[i], lane), load(to[i], lane)), to[i], lane);
    }
  }
}

void clamp_and_zero_nan(Lanes* x, double limit, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
      const Vector value = load(x[i], lane);
      store(hn::IfThenZeroElse(hn::IsNaN(value), hn::Min(hn::Max(value, splat(-limit)), splat(limit))), x[i], lane);
    }
  }
}

void dot(const Lanes* x, const Lanes* y, std::size_t count, Lanes& out) {
  for (std::size_t lane = 0; lane < kLanes; lane += 2 * kWidth) {
    Vector low = splat(0);
    Vector high = splat(0);
    for (std::size_t i = 0; i < count; ++i) {
      low = hn::MulAdd(load(x[i], lane), load(y[i], lane), low);
      high = hn::MulAdd(load(x[i], lane + kWidth), load(y[i], lane + kWidth), high);
    }
    store(low, out, lane);
    store(high, out, lane + kWidth);
  }
}

Mask get_nan_mask(const Lanes& x) {
  Mask mask = 0;
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) mask |= to_mask(hn::IsNaN(load(x, lane)), lane);
  return mask;
}

Mask accept_log_ratios(const Lanes& uniform, const Lanes& log_ratio, Lanes& probability) {
  Mask mask = 0;
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    const Vector acceptance = chance_of(load(log_ratio, lane));
    store(acceptance, probability, lane);
    mask |= to_mask(load(uniform, lane) < acceptance, lane);
  }
  return mask;
}

void multiply(const double* matrix, std::size_t row_count, std::size_t column_count, ProductKind kind, const Lanes* x,
              Lanes* out) {
  const bool is_triangular = kind == ProductKind::kLowerTriangular;
  const auto get_initial = [=](std::size_t row, std::size_t lane)
                               HWY_ATTR { return kind == ProductKind::kAccumulate ? load(out[row], lane) : splat(0); };
  const auto get_coefficient = [=](std::size_t row, std::size_t k) { return matrix[row * column_count + k]; };
  const auto get_operand = [=](std::size_t k) -> const Lanes& { return x[k]; };
  const auto write_sum = [=](std::size_t row, std::size_t lane, Vector sum) HWY_ATTR { store(sum, out[row], lane); };
  std::size_t row = 0;
  for (; row < row_count % 4; ++row) {
    multiply_row_block<1>(row, is_triangular ? row + 1 : column_count, get_initial, get_coefficient, get_operand,
                          write_sum);
  }
  for (; row < row_count; row += 4) {
    multiply_row_block<4>(row, is_triangular ? row + 4 : column_count, get_initial, get_coefficient, get_operand,
                          write_sum);
  }
}

void sum_outer_products(const Lanes* a, std::size_t row_count, const Lanes* b, std::size_t column_count,
                        std::size_t block_count, double* out) {
  // Tiles of 4 by 4. A tile at the edge repeats the last row or column.
  const bool is_symmetric = a == b && row_count == column_count;
  for (std::size_t first_row = 0; first_row < row_count; first_row += 4) {
    for (std::size_t first_column = 0; first_column < (is_symmetric ? first_row + 1 : column_count);
         first_column += 4) {
      std::size_t row[4];
      std::size_t column[4];
      for (std::size_t k = 0; k < 4; ++k) {
        row[k] = HWY_MIN(first_row + k, row_count - 1);
        column[k] = HWY_MIN(first_column + k, column_count - 1);
      }
      Vector sums[16];
      for (Vector& sum : sums) sum = splat(0);
      for (std::size_t block = 0; block < block_count; ++block) {
        for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
#pragma GCC unroll 16
          for (std::size_t k = 0; k < 16; ++k) {
            sums[k] = hn::MulAdd(load(a[block * row_count + row[k / 4]], lane),
                                 load(b[block * column_count + column[k % 4]], lane), sums[k]);
          }
        }
      }
#pragma GCC unroll 16
      for (std::size_t k = 0; k < 16; ++k) {
        const double sum = hn::GetLane(hn::SumOfLanes(kDoubles, sums[k]));
        out[row[k / 4] * column_count + column[k % 4]] = sum;
        if (is_symmetric) out[column[k % 4] * column_count + row[k / 4]] = sum;
      }
    }
  }
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::simd {

HWY_EXPORT(add_scaled);
HWY_EXPORT(scale);
HWY_EXPORT(add_offsets);
HWY_EXPORT(multiply_diagonal);
HWY_EXPORT(multiply_elements);
HWY_EXPORT(blend);
HWY_EXPORT(clamp_and_zero_nan);
HWY_EXPORT(dot);
HWY_EXPORT(get_nan_mask);
HWY_EXPORT(accept_log_ratios);
HWY_EXPORT(multiply);
HWY_EXPORT(sum_outer_products);

void add_scaled(const Lanes* x, const Lanes& a, const Lanes* y, Lanes* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(x, a, y, out, count);
}

void scale(const Lanes& a, const Lanes* x, Lanes* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(scale)(a, x, out, count);
}

void add_offsets(const Lanes* x, double a, std::span<const double> offsets, Lanes* out) {
  HWY_DYNAMIC_DISPATCH(add_offsets)(x, a, offsets.data(), out, offsets.size());
}

void multiply_elements(const Lanes* factors, Lanes* x, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(multiply_elements)(factors, x, count);
}

void multiply_diagonal(std::span<const double> factors, const Lanes* x, Lanes* out) {
  HWY_DYNAMIC_DISPATCH(multiply_diagonal)(factors.data(), x, out, factors.size());
}

void blend(Mask mask, const Lanes* from, Lanes* to, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(blend)(mask, from, to, count);
}

void clamp_and_zero_nan(Lanes* x, double limit, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(clamp_and_zero_nan)(x, limit, count);
}

Lanes dot(const Lanes* x, const Lanes* y, std::size_t count) {
  Lanes sum;
  HWY_DYNAMIC_DISPATCH(dot)(x, y, count, sum);
  return sum;
}

Mask get_nan_mask(const Lanes& x) { return HWY_DYNAMIC_DISPATCH(get_nan_mask)(x); }

Mask accept_log_ratios(const Lanes& uniform, const Lanes& log_ratio, Lanes& probability) {
  return HWY_DYNAMIC_DISPATCH(accept_log_ratios)(uniform, log_ratio, probability);
}

void multiply(const double* matrix, std::size_t row_count, std::size_t column_count, ProductKind kind, const Lanes* x,
              Lanes* out) {
  HWY_DYNAMIC_DISPATCH(multiply)(matrix, row_count, column_count, kind, x, out);
}

void sum_outer_products(const Lanes* a, std::size_t row_count, const Lanes* b, std::size_t column_count,
                        std::size_t block_count, double* out) {
  HWY_DYNAMIC_DISPATCH(sum_outer_products)(a, row_count, b, column_count, block_count, out);
}

}  // namespace lockstep::simd
#endif
