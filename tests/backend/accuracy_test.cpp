// Vector functions against the C library, and special values, in each configuration of the backend.
#include <array>
#include <cmath>
#include <limits>

#include "backend/support.hpp"

namespace lockstep::backend {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kUlp = std::numeric_limits<double>::epsilon();

/// Ordinary arguments from `low` to `high`, then magnitudes over the whole range, then special values.
std::vector<double> make_arguments(double low, double high) {
  std::mt19937 rng(3);
  std::vector<double> x{0,      -0.0,   1,       -1,    2,     kInfinity, -kInfinity, graph::kNaN,
                        5e-324, 1e-310, 1.7e308, 709.7, 709.9, -708.5,    -745,       -746};
  while (x.size() < 4000) x.push_back(std::uniform_real_distribution(low, high)(rng));
  while (x.size() < 8000)
    x.push_back(std::exp(std::uniform_real_distribution(-700.0, 700.0)(rng)) * (rng() % 2 == 0 ? 1 : -1));
  return x;
}

struct Approximation {
  const char* name;
  Real (*function)(Real);
  double low, high;
  double relative_ulps;
  double absolute = 1e-323;
};

void expect_accurate(const Approximation& approximation, const Options& options) {
  const TracedSum traced(1, [&](auto x) { return approximation.function(x[0]); });
  KernelExecutor runner(Kernel::compile_outputs(traced.graph, {&traced.sum, 1}, options));
  const std::vector<double> x = make_arguments(approximation.low, approximation.high);
  for (std::size_t first = 0; first < x.size(); first += simd::kLanes) {
    simd::Lanes in;
    simd::Lanes out;
    std::copy_n(&x[first], simd::kLanes, in.begin());
    runner.evaluate_outputs(&in, &out);
    for (std::size_t i = 0; i < simd::kLanes; ++i) {
      const double expected = approximation.function(in[i]).value();
      const double tolerance = approximation.relative_ulps * kUlp * std::abs(expected) + approximation.absolute;
      ASSERT_TRUE(std::isfinite(expected) ? std::abs(out[i] - expected) <= tolerance
                                          : out[i] == expected || (std::isnan(expected) && std::isnan(out[i])))
          << approximation.name << "(" << in[i] << ") = " << out[i] << ", not " << expected << ", width "
          << get_vector_width(options);
    }
  }
}

TEST(VectorMaths, KeepsItsStatedErrorOnTheWholeRange) {
  const std::array<Approximation, 10> approximations{{
      {"exp", exp, -750, 715, 3},
      {"log", log, 0.3, 3, 3},
      {"log1p", log1p, -1, 2, 4},
      {"expm1", expm1, -2, 2, 8},
      {"tanh", tanh, -3, 3, 8},
      {"inv_logit", inv_logit, -40, 40, 4},
      {"log1p_exp", log1p_exp, -40, 40, 6},
      {"lgamma", lgamma, -5, 30, 6, 2e-14},
      {"digamma", digamma, -5, 30, 6, 2e-14},
      {"pow", [](Real x) { return pow(x, 0.3); }, -1, 5, 600},
  }};
  for (const Options& options : make_backend_configurations()) {
    for (const Approximation& approximation : approximations) expect_accurate(approximation, options);
  }
}

TEST(SpecialValues, TheSideNotTakenLeaksNoNaN) {
  simd::Lanes x{{-2, 0, 4}};
  for (const Options& options : make_backend_configurations()) {
    simd::Lanes value;
    simd::Lanes gradient;
    const auto definition = [](auto in) { return select(in[0] <= 0, -square(in[0]), -in[0] * sqrt(in[0])); };
    KernelExecutor(compile_sum(1, definition, options)).evaluate_sum(&x, &value, &gradient);
    EXPECT_EQ((std::array{value[0], value[1], value[2]}), (std::array{-4.0, 0.0, -8.0}));
    EXPECT_EQ((std::array{gradient[0], gradient[1], gradient[2]}), (std::array{4.0, 0.0, -3.0}));
  }
}

TEST(SpecialValues, ASumOfLogsSurvivesAnyFactors) {
  const simd::Lanes x{{1, 1e-300, 1e300, 1e-17, 1e19, 0, -1, kInfinity, graph::kNaN}};
  const auto definition = [](auto in) {
    DataSource data;
    Real sum = 0;
    for (int i = 0; i < 100; ++i) sum += log(in[0] * data(1 + i));
    return sum;
  };
  simd::Lanes value;
  KernelExecutor(compile_sum(1, definition)).evaluate_sum(&x, &value, nullptr);
  for (std::size_t i = 0; i < 5; ++i) EXPECT_NEAR(value[i], 100 * std::log(x[i]) + std::lgamma(101), 1e-10);
  EXPECT_EQ(value[5], -kInfinity);
  EXPECT_TRUE(std::isnan(value[6])) << "an even number of negative factors";
  EXPECT_EQ(value[7], kInfinity);
  EXPECT_TRUE(std::isnan(value[8]));
}

TEST(SpecialValues, DivisionBeforeAFloorIsExact) {
  const simd::LaneVector x{simd::broadcast(49), simd::broadcast(49)};
  for (const Options& options : make_backend_configurations()) {
    simd::Lanes value;
    KernelExecutor(compile_sum(
                       2, [](auto in) { return floor(in[0] / in[1]); }, options))
        .evaluate_sum(x.data(), &value, nullptr);
    EXPECT_EQ(value[0], 1);  // 49 * (1 / 49) is less than 1
  }
}

TEST(SpecialValues, ATermThatCancelsStillCarriesItsNaN) {
  const simd::Lanes x{{2, -2}};
  simd::Lanes value;
  KernelExecutor(compile_sum(1, [](auto in) {
    return log(in[0]) + in[0] - log(in[0]);
  })).evaluate_sum(&x, &value, nullptr);
  EXPECT_EQ(value[0], 2);
  EXPECT_TRUE(std::isnan(value[1]));
}

TEST(SpecialValues, AKnownSumNeedsNoInputs) {
  simd::Lanes value;
  KernelExecutor(compile_sum(0, [](auto) { return Real(3); })).evaluate_sum(nullptr, &value, nullptr);
  EXPECT_EQ(value[15], 3);
}

}  // namespace
}  // namespace lockstep::backend
