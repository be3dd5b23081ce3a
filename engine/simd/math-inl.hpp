// Vectors of doubles and their exp and log. Highway includes this once for each instruction set.
#if defined(LOCKSTEP_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_SIMD_MATH_INL
#undef LOCKSTEP_SIMD_MATH_INL
#else
#define LOCKSTEP_SIMD_MATH_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>

#include "simd/lanes.hpp"
#include "simd/math_coefficients.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<double, kLanes> kDoubles;
inline constexpr hn::CappedTag<std::uint64_t, kLanes> kWords;
inline constexpr std::size_t kWidth = hn::MaxLanes(kDoubles);
/// The number of registers that one Lanes fills.
inline constexpr std::size_t kVectors = kLanes / kWidth;
using Vector = hn::Vec<decltype(kDoubles)>;
using Words = hn::Vec<decltype(kWords)>;

HWY_INLINE Vector splat(double value) { return hn::Set(kDoubles, value); }
// Unaligned, at no cost: GCC 12 does not always align the temporary that a function returns its Lanes in.
HWY_INLINE Vector load(const Lanes& from, std::size_t lane) { return hn::LoadU(kDoubles, from.data() + lane); }
HWY_INLINE void store(Vector value, Lanes& to, std::size_t lane) { hn::StoreU(value, kDoubles, to.data() + lane); }

/// Conversions between the mask of a block and that of the register that starts at `lane`.
HWY_INLINE hn::Mask<decltype(kDoubles)> from_mask(Mask mask, std::size_t lane) {
  const std::uint8_t bits[8] = {static_cast<std::uint8_t>(mask >> lane)};
  return hn::LoadMaskBits(kDoubles, bits);
}
HWY_INLINE Mask to_mask(hn::Mask<decltype(kDoubles)> selected, std::size_t lane) {
  std::uint8_t bits[8] = {};
  hn::StoreMaskBits(kDoubles, selected, bits);
  return Mask{bits[0]} << lane;
}

/// Horner's rule. `coefficients` starts with the constant term.
template <std::size_t kFirst = 0, class V, class T, std::size_t kCount>
HWY_INLINE V evaluate_polynomial(V x, const std::array<T, kCount>& coefficients) {
  const V first = hn::Set(hn::DFromV<V>(), coefficients[kFirst]);
  if constexpr (kFirst + 1 == kCount) {
    return first;
  } else {
    return hn::MulAdd(x, evaluate_polynomial<kFirst + 1>(x, coefficients), first);
  }
}

/// x = (1 + fraction) 2^exponent, with |fraction| ≤ 1/2. If x is not positive and finite, one of the two is log x.
struct Decomposition {
  Vector fraction;
  Vector exponent;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// AVX-512 decomposes and scales doubles, special values included. Highway has no names for these instructions.
// The forms with a mask are used because GCC 12 warns of the others' undefined operand (GCC bug 105593).

/// exp x = 2^n exp r, where n is a multiple of 1/16.
HWY_INLINE Vector exp(Vector x) {
  // With the operands in this order, the instructions propagate a NaN.
  x.raw = _mm512_maskz_min_pd(0xff, splat(kExpArgumentBound).raw,
                              _mm512_maskz_max_pd(0xff, splat(-kExpArgumentBound).raw, x.raw));
  const Vector rounded = hn::MulAdd(x, splat(std::numbers::log2e), splat(kRoundingShift / 16));
  const Vector n = rounded - splat(kRoundingShift / 16);
  const Vector r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  const Vector power{_mm512_permutex2var_pd(hn::Load(kDoubles, &kExpTable[0]).raw, hn::BitCast(kWords, rounded).raw,
                                            hn::Load(kDoubles, &kExpTable[8]).raw)};
  const Vector series = evaluate_polynomial(r, kExpTableCoefficients);
  return {_mm512_maskz_scalef_pd(0xff, hn::MulAdd(power * r, series, power).raw, n.raw)};
}

HWY_INLINE Decomposition decompose(Vector x) {
  const Vector mantissa{_mm512_maskz_getmant_pd(0xff, x.raw, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan)};
  const Vector exponent{_mm512_maskz_getexp_pd(0xff, x.raw)};
  return {mantissa - splat(1), hn::IfThenElse(mantissa < splat(1), exponent + splat(1), exponent)};
}

HWY_INLINE Decomposition decompose_normal(Vector x) { return decompose(x); }
#else
/// exp x = 2^n exp r, where n is an integer.
HWY_INLINE Vector exp(Vector x) {
  const Vector bound = splat(kExpArgumentBound);
  x = hn::IfThenElse(x > bound, bound, hn::IfThenElse(x < hn::Neg(bound), hn::Neg(bound), x));
  const Vector rounded = hn::MulAdd(x, splat(std::numbers::log2e), splat(kRoundingShift + kDoubleExponentBias));
  const Vector n = rounded - splat(kRoundingShift + kDoubleExponentBias);
  const Vector r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  const Vector r2 = r * r;
  const Vector even = evaluate_polynomial(r2, kExpEvenCoefficients);
  const Vector odd = evaluate_polynomial(r2, kExpOddCoefficients);
  const Vector series = splat(1) + hn::MulAdd(r2, hn::MulAdd(r, odd, even), r);
  // Two factors, so that overflow and gradual underflow happen in the multiplication.
  const Words exponents = hn::BitCast(kWords, rounded);
  const Words half = hn::ShiftRight<1>(exponents);
  return series * hn::BitCast(kDoubles, hn::ShiftLeft<52>(half)) *
         hn::BitCast(kDoubles, hn::ShiftLeft<52>(exponents - half));
}

/// For an x that is positive, finite and not subnormal.
HWY_INLINE Decomposition decompose_normal(Vector x) {
  constexpr std::uint64_t kRootHalfBits = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kOneBits = 0x3ff0000000000000;
  const Words bits = hn::BitCast(kWords, x);
  const Words exponent = hn::ShiftRight<52>(bits + hn::Set(kWords, kOneBits - kRootHalfBits));
  return {hn::BitCast(kDoubles, bits - hn::ShiftLeft<52>(exponent) + hn::Set(kWords, kOneBits)) - splat(1),
          hn::Or(hn::BitCast(kDoubles, exponent), splat(0x1p52)) - splat(0x1p52 + 1023)};
}

HWY_INLINE Decomposition decompose(Vector x) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto is_subnormal = x < splat(std::numeric_limits<double>::min());
  const auto [f, scaled] = decompose_normal(hn::IfThenElse(is_subnormal, x * splat(0x1p54), x));
  const Vector n = scaled - hn::IfThenElseZero(is_subnormal, splat(54));
  const Vector special =
      hn::IfThenElse(x == splat(0), splat(-kInfinity),
                     hn::IfThenElse(x > splat(0), x, splat(std::numeric_limits<double>::quiet_NaN())));
  const auto is_regular = hn::And(x > splat(0), x < splat(kInfinity));
  return {hn::IfThenElseZero(is_regular, f), hn::IfThenElse(is_regular, n, special)};
}
#endif

/// log x = n log 2 + 2 atanh s, with x = 2^n (1 + f), s = f / (2 + f) and |s| ≤ 0.2.
HWY_INLINE Vector log(Decomposition x) {
  const auto [f, n] = x;
  const Vector s = f / (f + splat(2));
  const Vector z = s * s;
  const Vector z2 = z * z;
  const Vector tail =
      hn::MulAdd(z2, evaluate_polynomial(z2, kLogEvenCoefficients), z * evaluate_polynomial(z2, kLogOddCoefficients));
  // 2s = f − s f, which keeps the leading term exact.
  return hn::MulAdd(n, splat(kLn2High), f + hn::MulAdd(s, tail - f, n * splat(kLn2Low)));
}

HWY_INLINE Vector log(Vector x) { return log(decompose(x)); }

/// min(1, exp `log_ratio`), or 0 for NaN and +inf. No uniform variate is below exp(−50), so smaller ratios
/// give 0, which avoids slow subnormal results.
HWY_INLINE Vector chance_of(Vector log_ratio) {
  const auto is_possible = hn::And(log_ratio > splat(-50), log_ratio < splat(std::numeric_limits<double>::infinity()));
  return hn::IfThenElseZero(is_possible, exp(hn::Min(hn::IfThenElseZero(is_possible, log_ratio), splat(0))));
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
