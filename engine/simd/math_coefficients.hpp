// The constants of vector exp and log, for both the precompiled versions and those that the backend emits.
// Polynomial coefficients start with the constant term.
#pragma once

#include <array>

namespace lockstep::simd {

// log 2 in two parts. The first has enough trailing zeros that its product with any exponent is exact.
inline constexpr double kLn2High = 0x1.62e42fee00000p-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
/// Adding this to a small number rounds it to an integer, which is left in the low bits of the sum.
inline constexpr double kRoundingShift = 0x1.8p52;
/// The bias of two exponent fields. 2^k is applied as two factors, so that it can overflow and underflow gradually.
inline constexpr double kDoubleExponentBias = 2 * 1023;
/// exp is 0 or infinite well within ± this bound, and clamping to it keeps both factors of 2^k normal.
inline constexpr double kExpArgumentBound = 1000;

// exp r = 1 + r + r² (even(r²) + r odd(r²)) for |r| ≤ log(2) / 2. The Chebyshev fit has an error of 1.3e-17.
inline constexpr std::array kExpEvenCoefficients{0.5000000000000001, 0.04166666666662413, 0.0013888888917213717,
                                                 2.4801521295954376e-05, 2.7620088445409746e-07};
inline constexpr std::array kExpOddCoefficients{0.16666666666666669, 0.008333333333330062, 0.00019841269863053618,
                                                2.7557268459997064e-06, 2.510038549551032e-08};

/// 2^(i / 16). With AVX-512 the table fits two registers.
alignas(64) inline constexpr std::array kExpTable{1.0,
                                                  1.0442737824274138,
                                                  1.0905077326652577,
                                                  1.1387886347566916,
                                                  1.189207115002721,
                                                  1.241857812073484,
                                                  1.2968395546510096,
                                                  1.3542555469368927,
                                                  1.4142135623730951,
                                                  1.4768261459394993,
                                                  1.5422108254079407,
                                                  1.6104903319492543,
                                                  1.681792830507429,
                                                  1.7562521603732995,
                                                  1.8340080864093424,
                                                  1.9152065613971474};
/// exp r = 1 + r p(r) for |r| ≤ log(2) / 32, with an error of 3e-17.
inline constexpr std::array kExpTableCoefficients{
    1.0, 0.5, 0.16666666665301144, 0.041666666664959766, 0.008333449724528355, 0.0013889034377693012};

// log m = 2 atanh s, with s = (m − 1) / (m + 1) and |s| ≤ 0.2.

/// For kernels, where log is in the inner loop: s p(s²), by a Chebyshev fit with a relative error of 6e-17. The result
/// is within 3 units in the last place.
inline constexpr std::array kFastLogCoefficients{2.0,
                                                 0.6666666666666693,
                                                 0.3999999999934565,
                                                 0.2857142883267973,
                                                 0.22222183180681265,
                                                 0.18184588603804439,
                                                 0.15284232657100633,
                                                 0.151136808935312};
/// Elsewhere: the Taylor series 2s + s (s² odd(s⁴) + s⁴ even(s⁴)). The result is within 2 units in the last place.
inline constexpr std::array kLogOddCoefficients{2.0 / 3, 2.0 / 7, 2.0 / 11, 2.0 / 15, 2.0 / 19};
inline constexpr std::array kLogEvenCoefficients{2.0 / 5, 2.0 / 9, 2.0 / 13, 2.0 / 17, 2.0 / 21};

}  // namespace lockstep::simd
