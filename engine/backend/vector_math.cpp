// The algorithms of simd/math-inl.hpp, as IR.
#include "backend/vector_math.hpp"

#include <bit>
#include <limits>
#include <numbers>
#include <span>

#include "simd/math_coefficients.hpp"

namespace lockstep::backend {
namespace {

using Limits = std::numeric_limits<double>;

/// AVX-512 has instructions that decompose and scale a double, special values included.
bool has_avx512(const VectorIr& ir) { return ir.get_width() == 8; }

VectorValue emit_to_bits(VectorIr& ir, const VectorValue& x) { return ir.emit_vector("bitcast {d} {a} to {i}", x); }
VectorValue emit_from_bits(VectorIr& ir, const VectorValue& bits) {
  return ir.emit_vector("bitcast {i} {a} to {d}", bits);
}

/// Horner's rule. `coefficients` starts with the constant term.
VectorValue emit_polynomial(VectorIr& ir, const VectorValue& x, std::span<const double> coefficients) {
  VectorValue y = ir.make_constant(coefficients.back());
  for (std::size_t i = coefficients.size() - 1; i-- > 0;)
    y = ir.emit_multiply_add(y, x, ir.make_constant(coefficients[i]));
  return y;
}

/// x 2^k, where the low bits of `biased` hold k + kDoubleExponentBias.
VectorValue emit_scale_by_bits(VectorIr& ir, const VectorValue& x, const VectorValue& biased) {
  const VectorValue bits = emit_to_bits(ir, biased);
  const VectorValue half = ir.emit_vector("lshr {i} {a}, {b}", bits, ir.make_integer(1));
  const auto emit_power = [&](const VectorValue& exponent) {
    return emit_from_bits(ir, ir.emit_vector("shl {i} {a}, {b}", exponent, ir.make_integer(52)));
  };
  const VectorValue half_scaled = ir.emit_arithmetic("fmul", x, emit_power(half));
  return ir.emit_arithmetic("fmul", half_scaled, emit_power(ir.emit_vector("sub {i} {a}, {b}", bits, half)));
}

/// x = k ln 2 + r. Adding `rounding_shift` to x / ln 2 rounds it to k, and leaves k in the low bits of `biased`.
struct ReducedArgument {
  VectorValue biased;
  VectorValue k;
  VectorValue r;
};

ReducedArgument emit_range_reduction(VectorIr& ir, const VectorValue& x, double rounding_shift) {
  const VectorValue clamped = ir.emit_min(ir.make_constant(simd::kExpArgumentBound),
                                          ir.emit_max(ir.make_constant(-simd::kExpArgumentBound), x));
  const VectorValue biased =
      ir.emit_multiply_add(clamped, ir.make_constant(std::numbers::log2e), ir.make_constant(rounding_shift));
  const VectorValue k = ir.emit_arithmetic("fsub", biased, ir.make_constant(rounding_shift));
  return {biased, k,
          ir.emit_multiply_add(k, ir.make_constant(-simd::kLn2Low),
                               ir.emit_multiply_add(k, ir.make_constant(-simd::kLn2High), clamped))};
}

/// k is an integer. The even and odd powers of r are independent chains of operations.
VectorValue emit_exp_by_bits(VectorIr& ir, const VectorValue& x) {
  const ReducedArgument reduced = emit_range_reduction(ir, x, simd::kRoundingShift + simd::kDoubleExponentBias);
  const VectorValue& r = reduced.r;
  const VectorValue r2 = ir.emit_arithmetic("fmul", r, r);
  const VectorValue even = emit_polynomial(ir, r2, simd::kExpEvenCoefficients);
  const VectorValue odd = emit_polynomial(ir, r2, simd::kExpOddCoefficients);
  const VectorValue y =
      ir.emit_multiply_add(r2, ir.emit_multiply_add(r, odd, even), ir.emit_arithmetic("fadd", r, ir.make_constant(1)));
  return emit_scale_by_bits(ir, y, reduced.biased);
}

/// k is a multiple of 1/16, and the power of 2 of its fraction comes from a table.
VectorValue emit_exp_by_table(VectorIr& ir, const VectorValue& x) {
  const auto make_table_half = [&](int first) {
    return ir.make_constant_vector([=](int i) { return simd::kExpTable[first + i]; });
  };
  const ReducedArgument reduced = emit_range_reduction(ir, x, simd::kRoundingShift / 16);
  const VectorValue power = ir.emit_vector("call {d} @llvm.x86.avx512.vpermi2var.pd.512({d} {a}, {i} {b}, {d} {c})",
                                           make_table_half(0), emit_to_bits(ir, reduced.biased), make_table_half(8));
  const VectorValue series = emit_polynomial(ir, reduced.r, simd::kExpTableCoefficients);
  const VectorValue y = ir.emit_multiply_add(ir.emit_arithmetic("fmul", power, reduced.r), series, power);
  return ir.emit_vector("call {d} @llvm.x86.avx512.mask.scalef.pd.512({d} {a}, {d} {b}, {d} undef, i8 -1, i32 4)", y,
                        reduced.k);
}

/// x = mantissa 2^exponent, with the mantissa in [0.75, 1.5). For 0, infinity and negative x, the exponent or the
/// mantissa is the log's -inf, inf or NaN.
struct MantissaAndExponent {
  VectorValue mantissa;
  VectorValue exponent;
};

MantissaAndExponent emit_split_avx512(VectorIr& ir, const VectorValue& x) {
  const VectorValue m =
      ir.emit_vector("call {d} @llvm.x86.avx512.mask.getmant.pd.512({d} {a}, i32 15, {d} undef, i8 -1, i32 4)", x);
  const VectorValue e =
      ir.emit_vector("call {d} @llvm.x86.avx512.mask.getexp.pd.512({d} {a}, {d} undef, i8 -1, i32 4)", x);
  return {m, ir.emit_select(ir.emit_compare("olt", m, ir.make_constant(1)),
                            ir.emit_arithmetic("fadd", e, ir.make_constant(1)), e)};
}

MantissaAndExponent emit_split_by_bits(VectorIr& ir, const VectorValue& x) {
  const auto get_bits = [&](double value) { return std::bit_cast<std::uint64_t>(value); };
  const VectorValue is_subnormal = ir.emit_compare("olt", x, ir.make_constant(Limits::min()));
  const VectorValue normal = ir.emit_select(is_subnormal, ir.emit_arithmetic("fmul", x, ir.make_constant(0x1p54)), x);
  const VectorValue shifted =
      ir.emit_vector("add {i} {a}, {b}", emit_to_bits(ir, normal), ir.make_integer(get_bits(1) - get_bits(0.75)));
  const VectorValue fraction =
      ir.emit_vector("and {i} {a}, {b}", shifted, ir.make_integer((std::uint64_t{1} << 52) - 1));
  const VectorValue mantissa =
      emit_from_bits(ir, ir.emit_vector("add {i} {a}, {b}", fraction, ir.make_integer(get_bits(0.75))));
  const VectorValue field = ir.emit_vector("lshr {i} {a}, {b}", shifted, ir.make_integer(52));
  const VectorValue biased =
      emit_from_bits(ir, ir.emit_vector("or {i} {a}, {b}", field, ir.make_integer(get_bits(0x1p52))));
  VectorValue exponent = ir.emit_arithmetic(
      "fsub", biased,
      ir.emit_select(is_subnormal, ir.make_constant(0x1p52 + 1023 + 54), ir.make_constant(0x1p52 + 1023)));
  const VectorValue zero = ir.make_constant(0);
  const VectorValue not_positive = ir.emit_select(
      ir.emit_compare("oeq", x, zero), ir.make_constant(-Limits::infinity()), ir.make_constant(Limits::quiet_NaN()));
  exponent = ir.emit_select(ir.emit_compare("ogt", x, zero), exponent, not_positive);
  return {mantissa, ir.emit_select(ir.emit_compare("ogt", x, ir.make_constant(Limits::max())), x, exponent)};
}

}  // namespace

VectorValue emit_exp(VectorIr& ir, const VectorValue& x) {
  return has_avx512(ir) ? emit_exp_by_table(ir, x) : emit_exp_by_bits(ir, x);
}

// log(m) = 2 atanh(s) with s = (m - 1) / (m + 1).
VectorValue emit_log(VectorIr& ir, const VectorValue& x) {
  const MantissaAndExponent parts = has_avx512(ir) ? emit_split_avx512(ir, x) : emit_split_by_bits(ir, x);
  const VectorValue f = ir.emit_arithmetic("fsub", parts.mantissa, ir.make_constant(1));
  const VectorValue s = ir.emit_arithmetic("fdiv", f, ir.emit_arithmetic("fadd", parts.mantissa, ir.make_constant(1)));
  const VectorValue series = emit_polynomial(ir, ir.emit_arithmetic("fmul", s, s), simd::kFastLogCoefficients);
  return ir.emit_multiply_add(s, series,
                              ir.emit_arithmetic("fmul", parts.exponent, ir.make_constant(std::numbers::ln2)));
}

}  // namespace lockstep::backend
