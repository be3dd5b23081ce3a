// The register-blocked product of a matrix of doubles with a vector of Lanes. Highway includes this once for each
// instruction set.
#if defined(LOCKSTEP_SIMD_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SIMD_PRODUCT_INL
#undef LOCKSTEP_SIMD_PRODUCT_INL
#else
#define LOCKSTEP_SIMD_PRODUCT_INL
#endif

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

/// For each of `kRowCount` rows from `first_row`, calls `write_sum(row, lane, sum)` with the register of lanes
///   sum = get_initial(row, lane) + Σ_k get_coefficient(row, k) get_operand(k),  k < `column_count`.
/// Each row has two registers of sums, so that four rows keep the FMA units busy.
template <std::size_t kRowCount, class GetInitial, class GetCoefficient, class GetOperand, class WriteSum>
HWY_INLINE void multiply_row_block(std::size_t first_row, std::size_t column_count, GetInitial get_initial,
                                   GetCoefficient get_coefficient, GetOperand get_operand, WriteSum write_sum) {
  for (std::size_t lane = 0; lane < kLanes; lane += 2 * kWidth) {
    Vector low_sums[kRowCount];
    Vector high_sums[kRowCount];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRowCount; ++i) {
      low_sums[i] = get_initial(first_row + i, lane);
      high_sums[i] = get_initial(first_row + i, lane + kWidth);
    }
    for (std::size_t k = 0; k < column_count; ++k) {
      const Vector low = load(get_operand(k), lane);
      const Vector high = load(get_operand(k), lane + kWidth);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kRowCount; ++i) {
        const Vector coefficient = splat(get_coefficient(first_row + i, k));
        low_sums[i] = hn::MulAdd(coefficient, low, low_sums[i]);
        high_sums[i] = hn::MulAdd(coefficient, high, high_sums[i]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRowCount; ++i) {
      write_sum(first_row + i, lane, low_sums[i]);
      write_sum(first_row + i, lane + kWidth, high_sums[i]);
    }
  }
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
