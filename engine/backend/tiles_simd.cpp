// The operations of tiles.hpp, for each instruction set.
#include "backend/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/tiles_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"
#include "simd/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::backend::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace vectors = simd::HWY_NAMESPACE;
using simd::kLanes;
using simd::Lanes;
using vectors::kWidth;
using vectors::load;
using vectors::splat;
using vectors::store;
using vectors::Vector;

#define LOCKSTEP_UNROLLED _Pragma("GCC unroll 16")

/// `accessors` are the last three arguments of `multiply_row_block`. The 32 registers of AVX-512 hold 8 rows.
template <class... Accessors>
HWY_INLINE void multiply_in_blocks(std::size_t row_count, std::size_t column_count, Accessors... accessors) {
  const auto get_zero = [](std::size_t, std::size_t) HWY_ATTR { return splat(0); };
  std::size_t row = 0;
  if constexpr (kWidth == 8) {
    for (; row + 8 <= row_count; row += 8) vectors::multiply_row_block<8>(row, column_count, get_zero, accessors...);
  }
  for (; row + 4 <= row_count; row += 4) vectors::multiply_row_block<4>(row, column_count, get_zero, accessors...);
  for (; row < row_count; ++row) vectors::multiply_row_block<1>(row, column_count, get_zero, accessors...);
}

void multiply_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                   const Lanes* values, Lanes* results) {
  const std::size_t column_count = product.operand_slots.size();
  const double* matrix = &product.coefficients[first_row * column_count];
  const compiler::Slot* slots = product.operand_slots.data();
  multiply_in_blocks(
      row_count, column_count, [=](std::size_t i, std::size_t k) { return matrix[i * column_count + k]; },
      [=](std::size_t k) -> const Lanes& { return values[slots[k]]; },
      [=](std::size_t i, std::size_t lane, Vector sum) HWY_ATTR { store(sum, results[i], lane); });
}

void pull_back_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                    const Lanes* result_adjoints, Lanes* adjoints) {
  const std::size_t column_count = product.operand_slots.size();
  const double* matrix = &product.coefficients[first_row * column_count];
  const compiler::Slot* slots = product.operand_slots.data();
  // The product with the transposed matrix.
  multiply_in_blocks(
      column_count, row_count, [=](std::size_t k, std::size_t i) { return matrix[i * column_count + k]; },
      [=](std::size_t i) -> const Lanes& { return result_adjoints[i]; },
      [=](std::size_t k, std::size_t lane, Vector sum)
          HWY_ATTR { store(load(adjoints[slots[k]], lane) + sum, adjoints[slots[k]], lane); });
}

/// `factors` must be positive and normal. Their exponents are summed separately, so that the product stays in range.
template <std::size_t kFactorCount>
HWY_INLINE Vector compute_log_product(const Vector (&factors)[kFactorCount]) {
  vectors::Decomposition product = vectors::decompose_normal(factors[0]);
  if constexpr (kFactorCount > 1) {
    Vector mantissa_product = product.fraction + splat(1);
    Vector exponent_sum = product.exponent;
    LOCKSTEP_UNROLLED for (std::size_t k = 1; k < kFactorCount; ++k) {
      const auto [fraction, exponent] = vectors::decompose_normal(factors[k]);
      mantissa_product = hn::MulAdd(mantissa_product, fraction, mantissa_product);
      exponent_sum = exponent_sum + exponent;
    }
    product = vectors::decompose_normal(mantissa_product);
    product.exponent = product.exponent + exponent_sum;
  }
  return vectors::log(product);
}

/// A product of this many factors cannot underflow if each is above kMinSafeFactor.
constexpr std::size_t kMaxFactorsPerProduct = 16;
constexpr double kMinSafeFactor = 0x1p-60;

/// With positive factors an overflow stays infinite, and a NaN stays NaN, so the final products show both.
template <std::size_t kProductCount>
HWY_INLINE Vector sum_logs(const Lanes* factors, std::size_t factor_count, std::size_t lane) {
  Vector products[kProductCount];
  Vector minima[kProductCount];
  LOCKSTEP_UNROLLED for (std::size_t p = 0; p < kProductCount; ++p) products[p] = minima[p] = splat(1);
  for (std::size_t i = 0; i < factor_count; i += kProductCount) {
    LOCKSTEP_UNROLLED for (std::size_t p = 0; p < kProductCount; ++p) {
      if (i + p >= factor_count) continue;
      products[p] = products[p] * load(factors[i + p], lane);
      minima[p] = hn::Min(minima[p], load(factors[i + p], lane));
    }
  }
  auto is_in_range = hn::FirstN(vectors::kDoubles, kWidth);
  LOCKSTEP_UNROLLED for (std::size_t p = 0; p < kProductCount; ++p) {
    is_in_range = hn::And(is_in_range, hn::And(minima[p] > splat(kMinSafeFactor), products[p] < splat(0x1p1023)));
  }
  const Vector log_product = compute_log_product(products);
  if (hn::AllTrue(vectors::kDoubles, is_in_range)) return log_product;
  Vector log_sum = splat(0);
  for (std::size_t i = 0; i < factor_count; ++i) log_sum = log_sum + vectors::log(load(factors[i], lane));
  return hn::IfThenElse(is_in_range, log_product, log_sum);
}

void add_logs(const Lanes* factors, std::size_t factor_count, double weight, Lanes& sum) {
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    const Vector log_sum = factor_count <= kMaxFactorsPerProduct
                               ? sum_logs<1>(factors, factor_count, lane)
                               : sum_logs<compiler::kTileRowCount / kMaxFactorsPerProduct>(factors, factor_count, lane);
    store(hn::MulAdd(splat(weight), log_sum, load(sum, lane)), sum, lane);
  }
}

void add_and_clear(Lanes* source, std::size_t count, Lanes* destination) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
      store(load(destination[i], lane) + load(source[i], lane), destination[i], lane);
      store(splat(0), source[i], lane);
    }
  }
}

#undef LOCKSTEP_UNROLLED

}  // namespace lockstep::backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::backend {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(pull_back_rows);
HWY_EXPORT(add_logs);
HWY_EXPORT(add_and_clear);

void multiply_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                   const simd::Lanes* values, simd::Lanes* results) {
  HWY_DYNAMIC_DISPATCH(multiply_rows)(product, first_row, row_count, values, results);
}

void pull_back_rows(const compiler::MatrixProduct& product, std::size_t first_row, std::size_t row_count,
                    const simd::Lanes* result_adjoints, simd::Lanes* adjoints) {
  HWY_DYNAMIC_DISPATCH(pull_back_rows)(product, first_row, row_count, result_adjoints, adjoints);
}

void add_logs(const simd::Lanes* factors, std::size_t factor_count, double weight, simd::Lanes& sum) {
  HWY_DYNAMIC_DISPATCH(add_logs)(factors, factor_count, weight, sum);
}

void add_and_clear(simd::Lanes* source, std::size_t count, simd::Lanes* destination) {
  HWY_DYNAMIC_DISPATCH(add_and_clear)(source, count, destination);
}

}  // namespace lockstep::backend
#endif
