// The random streams, advanced in vector registers.
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "simd/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/random_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

/// The streams of the lanes of one register.
struct Xoshiro {
  Words s0, s1, s2, s3;

  HWY_INLINE explicit Xoshiro(const std::uint64_t* state)
      : s0(hn::LoadU(kWords, state)),
        s1(hn::LoadU(kWords, state + kLanes)),
        s2(hn::LoadU(kWords, state + 2 * kLanes)),
        s3(hn::LoadU(kWords, state + 3 * kLanes)) {}

  HWY_INLINE void save_state(std::uint64_t* state) const {
    hn::StoreU(s0, kWords, state);
    hn::StoreU(s1, kWords, state + kLanes);
    hn::StoreU(s2, kWords, state + 2 * kLanes);
    hn::StoreU(s3, kWords, state + 3 * kLanes);
  }

  HWY_INLINE Words next_bits() {
    const Words result = hn::RotateRight<64 - 23>(s0 + s3) + s0;
    const Words shifted = hn::ShiftLeft<17>(s1);
    s2 = hn::Xor(s2, s0);
    s3 = hn::Xor(s3, s1);
    s1 = hn::Xor(s1, s2);
    s0 = hn::Xor(s0, s3);
    s2 = hn::Xor(s2, shifted);
    s3 = hn::RotateRight<64 - 45>(s3);
    return result;
  }

  HWY_INLINE Vector next_uniform() {
    return hn::Or(hn::BitCast(kDoubles, hn::ShiftRight<12>(next_bits())), splat(1)) - splat(1 - 0x1p-53);
  }
};

void fill_uniform(std::uint64_t* state, Lanes* out, std::size_t count) {
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    Xoshiro streams(state + lane);
    for (std::size_t i = 0; i < count; ++i) store(streams.next_uniform(), out[i], lane);
    streams.save_state(state + lane);
  }
}

inline constexpr hn::CappedTag<float, kLanes> kFloats;
inline constexpr hn::CappedTag<std::int32_t, kLanes> kIntegers;
using Floats = hn::Vec<decltype(kFloats)>;
using Integers = hn::Vec<decltype(kIntegers)>;

/// sqrt(−2 log u), with u uniform on (0, 1] from the low 31 bits.
HWY_INLINE Floats compute_radius(Integers bits) {
  const Floats integer = hn::ConvertTo(kFloats, hn::And(bits, hn::Set(kIntegers, 0x7fffffff)));
  const Integers u =
      hn::BitCast(kIntegers, hn::MulAdd(integer, hn::Set(kFloats, 0x1p-31F), hn::Set(kFloats, 0x1p-32F)));
  const Integers n = hn::ShiftRight<23>(u - hn::Set(kIntegers, 0x3f3504f3));
  const Floats m = hn::BitCast(kFloats, u - hn::ShiftLeft<23>(n));
  const Floats s = (m - hn::Set(kFloats, 1)) / (m + hn::Set(kFloats, 1));
  const Floats mantissa_term = s * evaluate_polynomial(s * s, std::array{-4.0F, -4.0F / 3, -4.0F / 5, -4.0F / 7});
  return hn::Sqrt(
      hn::MulAdd(hn::ConvertTo(kFloats, n), hn::Set(kFloats, -2 * std::numbers::ln2_v<float>), mantissa_term));
}

/// Two normals from each pair of integers. The angle covers half a circle and the radius takes a random sign, so
/// the result is exactly symmetric about 0, which is all that a random walk needs.
HWY_INLINE void apply_box_muller(const std::int32_t* radial, const std::int32_t* angular, float* first, float* second) {
  const Integers bits = hn::Load(kIntegers, radial);
  const Floats r = hn::CopySignToAbs(hn::Abs(compute_radius(bits)), hn::BitCast(kFloats, bits));
  const Floats a =
      hn::ConvertTo(kFloats, hn::Load(kIntegers, angular)) * hn::Set(kFloats, std::numbers::pi_v<float> * 0x1p-32F);
  const Floats a2 = a * a;
  const Floats sine = a * evaluate_polynomial(a2, std::array{1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880,
                                                             -1.0F / 39916800});
  const Floats cosine = evaluate_polynomial(
      a2, std::array{1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800, 1.0F / 479001600});
  hn::Store(r * sine, kFloats, first);
  hn::Store(r * cosine, kFloats, second);
}

void fill_normal(std::uint64_t* state, Lanes* out, std::size_t count) {
  // Short passes over a small buffer: each is a loop of independent iterations, which hides the latencies.
  constexpr std::size_t kBatchSize = 32;
  const hn::Rebind<std::uint32_t, decltype(kWords)> halves;
  const hn::Rebind<std::int32_t, decltype(kWords)> signed_halves;
  const hn::Rebind<float, decltype(kDoubles)> narrow;
  alignas(64) std::int32_t bits[kBatchSize][kLanes];
  alignas(64) float normals[kBatchSize][kLanes];
  for (std::size_t first = 0; first < count; first += kBatchSize) {
    const std::size_t size = HWY_MIN(kBatchSize, count - first);
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
      Xoshiro streams(state + lane);
      for (std::size_t i = 0; i < size; i += 2) {
        const Words word = streams.next_bits();
        hn::Store(hn::BitCast(signed_halves, hn::TruncateTo(halves, word)), signed_halves, &bits[i][lane]);
        hn::Store(hn::BitCast(signed_halves, hn::TruncateTo(halves, hn::ShiftRight<32>(word))), signed_halves,
                  &bits[i + 1][lane]);
      }
      streams.save_state(state + lane);
    }
    for (std::size_t i = 0; i < size; i += 2) {
      for (std::size_t lane = 0; lane < kLanes; lane += hn::MaxLanes(kFloats)) {
        apply_box_muller(&bits[i][lane], &bits[i + 1][lane], &normals[i][lane], &normals[i + 1][lane]);
      }
    }
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
        store(hn::PromoteTo(kDoubles, hn::Load(narrow, &normals[i][lane])), out[first + i], lane);
      }
    }
  }
}

// χ² / 2 is a gamma variate, by Marsaglia and Tsang's method (2000). For ν = 1, χ² is the square of a normal.
void fill_student_factors(std::uint64_t* state, double degrees_of_freedom, Lanes* out, std::size_t count) {
  fill_normal(state, out, count);
  const Vector rejected = splat(std::numeric_limits<double>::quiet_NaN());
  const double d = degrees_of_freedom / 2 - 1.0 / 3;
  const Vector c = splat(1 / std::sqrt(9 * d));
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    Xoshiro streams(state + lane);
    for (std::size_t i = 0; i < count; ++i) {
      const Vector z = load(out[i], lane);
      if (degrees_of_freedom == 1) {
        store(hn::IfThenElse(z == splat(0), rejected, splat(1) / hn::Abs(z)), out[i], lane);
        continue;
      }
      const Vector t = c * z;
      const Vector root = t + splat(1);
      const Vector v = root * root * root;
      const Vector u = streams.next_uniform();
      // The log acceptance probability is 3d (log(1 + t) − t + t²/2 − t³/3), which is at least −¾ d t⁴ / min(1, 1 + t).
      auto is_accepted = (splat(1) - u) * hn::Min(root, splat(1)) > splat(0.75 * d) * (t * t) * (t * t);
      if (!hn::AllTrue(kDoubles, is_accepted))
        is_accepted = hn::Or(is_accepted, log(u) < hn::MulAdd(splat(d), log(v) - v + splat(1), splat(0.5) * z * z));
      store(hn::IfThenElse(is_accepted, hn::Sqrt(splat(degrees_of_freedom / (2 * d)) / v), rejected), out[i], lane);
    }
    streams.save_state(state + lane);
  }
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::simd {

HWY_EXPORT(fill_uniform);
HWY_EXPORT(fill_normal);
HWY_EXPORT(fill_student_factors);

std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {
  // The finaliser of SplitMix64, which is one to one.
  const auto scramble = [](std::uint64_t z) {
    z += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  };
  return scramble(scramble(seed) + index);
}

Random::Random(std::uint64_t seed, std::size_t block, StreamPurpose purpose, std::uint64_t counter) {
  const std::uint64_t key = derive_seed(derive_seed(seed, static_cast<std::uint64_t>(purpose)), counter);
  for (std::size_t word = 0; word < 4; ++word) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      state_[word * kLanes + lane] = derive_seed(key, 4 * (block * kLanes + lane) + word);
    }
  }
}

void Random::draw_uniform(Lanes* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(fill_uniform)(state_.data(), out, count);
}
void Random::draw_normal(Lanes* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(fill_normal)(state_.data(), out, count);
}

void Random::draw_student_factors(double degrees_of_freedom, Lanes* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(fill_student_factors)(state_.data(), degrees_of_freedom, out, count);
}

std::uint64_t Random::draw_bits(std::size_t lane) {
  std::uint64_t& s0 = state_[lane];
  std::uint64_t& s1 = state_[kLanes + lane];
  std::uint64_t& s2 = state_[2 * kLanes + lane];
  std::uint64_t& s3 = state_[3 * kLanes + lane];
  const std::uint64_t result = std::rotl(s0 + s3, 23) + s0;
  const std::uint64_t shifted = s1 << 17;
  s2 ^= s0;
  s3 ^= s1;
  s1 ^= s2;
  s0 ^= s3;
  s2 ^= shifted;
  s3 = std::rotl(s3, 45);
  return result;
}

}  // namespace lockstep::simd
#endif
