// Vector maths, array kernels and random streams against scalar oracles, on each instruction set that this processor
// has.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <set>
#include <string>

#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/instruction_set.hpp"
#include "simd/math.hpp"
#include "simd/random.hpp"

namespace lockstep::simd {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

class OnEachInstructionSet : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static LaneVector draw_normals(std::size_t count, std::uint64_t seed) {
    LaneVector values(count);
    Random(seed, 0, StreamPurpose::kAnalysis).draw_normal(values.data(), count);
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(Simd, OnEachInstructionSet, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

double compute_ulp_error(double value, long double exact) {
  const auto rounded = static_cast<double>(exact);
  return static_cast<double>(std::abs(value - exact) /
                             (std::nextafter(std::abs(rounded), kInfinity) - std::abs(rounded)));
}

TEST_P(OnEachInstructionSet, GeneratedCodeFollowsTheDispatchedTarget) {
  const std::string target = hwy::TargetName(GetParam());
  const InstructionSet expected = target.starts_with("AVX3") ? InstructionSet::kAvx512
                                  : target == "AVX2"         ? InstructionSet::kAvx2
                                                             : InstructionSet::kBaseline;
  EXPECT_EQ(get_instruction_set(), expected);
}

TEST_P(OnEachInstructionSet, ExpAndLogAreWithinTwoUnitsOverTheWholeRange) {
  std::mt19937_64 engine(1);
  for (int trial = 0; trial < 6000; ++trial) {
    const double half_range = trial % 2 == 0 ? 1 : 727;
    Lanes x;
    Lanes y;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      x[lane] = std::min(709.7, std::uniform_real_distribution(-1.025, 1.0)(engine) * half_range);
      y[lane] = trial % 2 == 0 ? 1.4 + x[lane] : std::bit_cast<double>(1 + engine() % 0x7fefffffffffffff);
    }
    const Lanes exps = exp(x);
    const Lanes logs = log(y);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      ASSERT_LE(compute_ulp_error(exps[lane], std::exp(static_cast<long double>(x[lane]))), 2) << x[lane];
      ASSERT_LE(compute_ulp_error(logs[lane], std::log(static_cast<long double>(y[lane]))), 2) << y[lane];
    }
  }
}

TEST_P(OnEachInstructionSet, ExpAndLogTreatSpecialValuesAsTheStandardLibraryDoes) {
  const Lanes x = {{0, -0.0, 1, -1, kInfinity, -kInfinity, kNaN, 5e-324, 1e-310, 709.78, 709.79, -745.1, -746, 1e308,
                    -1e308, -5e-324}};
  const auto expect_same = [](double actual, double expected) {
    EXPECT_EQ(std::isnan(actual), std::isnan(expected));
    if (std::isnan(expected)) return;
    EXPECT_DOUBLE_EQ(actual, expected);
  };
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    SCOPED_TRACE(x[lane]);
    expect_same(exp(x)[lane], std::exp(x[lane]));
    expect_same(log(x)[lane], std::log(x[lane]));
  }
}

TEST_P(OnEachInstructionSet, ProductsEqualPlainLoopsAtEverySize) {
  for (std::size_t row_count = 1; row_count <= 9; ++row_count) {
    const LaneVector a = draw_normals(3 * row_count, row_count);
    const LaneVector b = draw_normals(15, 100 + row_count);
    std::vector<double> cross(row_count * 5);
    std::vector<double> gram(row_count * row_count);
    sum_outer_products(a.data(), row_count, b.data(), 5, 3, cross.data());
    sum_outer_products(a.data(), row_count, a.data(), row_count, 3, gram.data());
    for (std::size_t r = 0; r < row_count; ++r) {
      for (std::size_t c = 0; c < 5; ++c) {
        EXPECT_NEAR(cross[r * 5 + c], sum(a[r] * b[c] + a[row_count + r] * b[5 + c] + a[2 * row_count + r] * b[10 + c]),
                    1e-12);
      }
      for (std::size_t c = 0; c < row_count; ++c) {
        EXPECT_NEAR(
            gram[r * row_count + c],
            sum(a[r] * a[c] + a[row_count + r] * a[row_count + c] + a[2 * row_count + r] * a[2 * row_count + c]),
            1e-12);
        if (c > r) gram[r * row_count + c] = 0;
      }
    }

    LaneVector lower(row_count);
    LaneVector added(a.begin(), a.begin() + static_cast<std::ptrdiff_t>(row_count));
    multiply(gram.data(), row_count, row_count, ProductKind::kLowerTriangular, a.data(), lower.data());
    multiply(cross.data(), row_count, 5, ProductKind::kAccumulate, b.data(), added.data());
    for (std::size_t r = 0; r < row_count; ++r) {
      for (std::size_t c = 0; c <= r; ++c) lower[r] += -gram[r * row_count + c] * a[c];
      for (std::size_t c = 0; c < 5; ++c) added[r] += -cross[r * 5 + c] * b[c];
      EXPECT_LT(sum(abs(lower[r]) + abs(added[r] - a[r])), 1e-10);
    }
  }
}

TEST_P(OnEachInstructionSet, MasksSelectTheCorrectLanes) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const Lanes nans = broadcast(kNaN);
    Lanes x = broadcast(-kInfinity);
    blend(Mask{1} << lane, &nans, &x, 1);
    EXPECT_EQ(get_nan_mask(x), Mask{1} << lane);
    clamp_and_zero_nan(&x, 3, 1);
    EXPECT_EQ(sum(x), -45);
    Lanes probability;
    EXPECT_EQ(accept_log_ratios(broadcast(0.5), x, probability), Mask{1} << lane);
    EXPECT_NEAR(sum(probability), 1 + 15 * std::exp(-3), 1e-14);
  }
  Lanes probability;
  EXPECT_EQ(accept_log_ratios(broadcast(1e-16), {{kNaN, kInfinity, -kInfinity, -60}}, probability) & 15, 0);
}

TEST_P(OnEachInstructionSet, VectorStreamsEqualTheScalarGenerator) {
  Random vector_random(7, 3, StreamPurpose::kTransitions);
  Random scalar_random = vector_random;
  LaneVector uniforms(5);
  vector_random.draw_uniform(uniforms.data(), uniforms.size());
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (const Lanes& u : uniforms)
      EXPECT_EQ(u[lane], (static_cast<double>(scalar_random.draw_bits(lane) >> 12) + 0.5) * 0x1p-52);
  }
}

TEST_P(OnEachInstructionSet, NormalsEqualBoxMullerInDoubles) {
  Random vector_random(7, 0, StreamPurpose::kTransitions);
  Random scalar_random = vector_random;
  LaneVector normals(10000);
  vector_random.draw_normal(normals.data(), normals.size());
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (std::size_t i = 0; i < normals.size(); i += 2) {
      const std::uint64_t bits = scalar_random.draw_bits(lane);
      const double radius = std::sqrt(-2 * std::log((static_cast<double>(bits & 0x7fffffff) + 0.5) * 0x1p-31));
      const double signed_radius = (bits & 0x80000000) != 0 ? -radius : radius;
      const double angle = std::numbers::pi * 0x1p-32 * static_cast<std::int32_t>(bits >> 32);
      const double tolerance = 2e-6 + 1e-7 / radius;
      ASSERT_NEAR(normals[i][lane], signed_radius * std::sin(angle), tolerance);
      ASSERT_NEAR(normals[i + 1][lane], signed_radius * std::cos(angle), tolerance);
    }
  }
}

TEST_P(OnEachInstructionSet, StudentFactorsFollowChiSquared) {
  for (const double degrees_of_freedom : {1.0, 2.0, 7.0, 128.0}) {
    LaneVector factors(4000);
    Random(7, 0, StreamPurpose::kTransitions).draw_student_factors(degrees_of_freedom, factors.data(), factors.size());
    std::vector<double> probabilities;
    for (const Lanes& lanes : factors) {
      for (const double factor : lanes) {
        if (!std::isnan(factor))
          probabilities.push_back(
              boost::math::gamma_p(degrees_of_freedom / 2, degrees_of_freedom / 2 / (factor * factor)));
      }
    }
    const auto count = static_cast<double>(probabilities.size());
    EXPECT_GT(count, 0.94 * kLanes * factors.size());
    std::ranges::sort(probabilities);
    double distance = 0;
    for (std::size_t i = 0; i < probabilities.size(); ++i)
      distance = std::max(distance, std::abs(probabilities[i] - (static_cast<double>(i) + 0.5) / count));
    // Kolmogorov's statistic exceeds this once in a million times.
    EXPECT_LT(distance * std::sqrt(count), 2.7) << degrees_of_freedom;
  }
}

TEST(Random, GivesEachSeedChainPurposeAndCounterADistinctStream) {
  std::set<std::uint64_t> outputs;
  for (std::uint64_t k = 0; k < 256; ++k) {
    Random random(k & 3, (k >> 2) & 3, static_cast<StreamPurpose>((k >> 4) & 3), k >> 6);
    for (std::size_t draw = 0; draw < 8 * kLanes; ++draw) outputs.insert(random.draw_bits(draw % kLanes));
  }
  EXPECT_EQ(outputs.size(), kLanes * 8 * 256);
}

}  // namespace
}  // namespace lockstep::simd
