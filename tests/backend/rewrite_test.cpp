// The rewrites of the compiler keep the value of a graph at extreme magnitudes.
#include <array>
#include <cmath>
#include <vector>

#include "backend/support.hpp"

namespace lockstep::backend {
namespace {

/// Compares the kernel's value at `point` with the reference evaluator's, which makes no rewrite.
void expect_value_kept(const std::vector<double>& point, const SumDefinition& definition) {
  const TracedSum traced(point.size(), definition);
  const double expected = graph::evaluate_outputs(traced.graph, point, {&traced.sum, 1})[0];
  for (const Options& options : make_backend_configurations()) {
    SCOPED_TRACE(::testing::Message() << "width " << get_vector_width(options) << ", first input " << point[0]);
    simd::Lanes actual;
    KernelExecutor(Kernel::compile_sum(traced.graph.clone(), traced.sum, options))
        .evaluate_sum(simd::broadcast(point).data(), &actual, nullptr);
    if (std::isfinite(expected)) {
      EXPECT_NEAR(actual[0], expected, 1e-10 * (1 + std::abs(expected)));
    } else {
      EXPECT_TRUE(actual[0] == expected || (std::isnan(actual[0]) && std::isnan(expected))) << actual[0];
    }
  }
}

/// The sum of `make_term(datum)` over 20 data between `scale` and 3 `scale`.
template <class MakeTerm>
Real sum_over_data(double scale, MakeTerm make_term) {
  DataSource data;
  Real sum = 0;
  for (int i = 0; i < 20; ++i) sum += graph::mark_term(make_term(data(scale * (1 + 0.1 * i))));
  return sum;
}

TEST(Rewrites, CompressedSquaresHoldAtAnyScaleOfTheData) {
  for (const double scale : {1e-300, 1e-160, 1e-80, 1e80, 1e160, 1e300}) {
    expect_value_kept({scale, scale},
                      [=](auto x) { return sum_over_data(scale, [&](Real y) { return -square((y - x[0]) / x[1]); }); });
    expect_value_kept({1 / scale}, [=](auto x) {
      return sum_over_data(scale, [&](Real predictor) { return -square(1 - predictor * x[0]); });
    });
  }
}

TEST(Rewrites, CompressedSquaresKeepInfiniteDataAndNaN) {
  expect_value_kept({1}, [](auto x) { return sum_over_data(INFINITY, [&](Real y) { return -square(y - x[0]); }); });
  expect_value_kept({-1}, [](auto x) { return sum_over_data(0, [&](Real y) { return -square(y * log(x[0])); }); });
}

TEST(Rewrites, MergedLogsKeepSmallArgumentsOfLog1pUnderALargeWeight) {
  for (const double weight : {1e3, 1e9, 1e20, 1e300}) {
    expect_value_kept({1 / weight},
                      [=](auto x) { return sum_over_data(1, [&](Real y) { return -weight * log1p(y * x[0]); }); });
  }
}

TEST(Rewrites, AZeroWeightKeepsTheNaNOfEachLog) {
  expect_value_kept({2}, [](auto x) {
    return sum_over_data(1, [&](Real y) { return log(y + x[0]) + log(y * x[0]) + log(y / x[0]) + 0 * log(x[0] - y); });
  });
}

TEST(Rewrites, WeightsAreNotMultipliedBeyondTheRangeOfDoubles) {
  expect_value_kept({1e-300}, [](auto x) { return x[0] * 1e200 * 1e200; });
  expect_value_kept({1e-100}, [](auto x) { return x[0] * 1e200 * 1e200 * 1e-200 * 1e-200 * 1e100; });
  expect_value_kept({1e-300}, [](auto x) { return x[0] * 1e300 * 1e300 * 1e-200 * 1e-200 + 1; });
}

TEST(Rewrites, AHeavyPenaltyThatIsZeroDoesNotAbsorbOtherTerms) {
  expect_value_kept({0.7}, [](auto x) { return -1e20 * (max(x[0], 0) - x[0]) - square(x[0]) + 3; });
}

TEST(Rewrites, DivisionHoldsForTinyAndHugeDivisors) {
  for (const double scale : {1e-310, 1e-300, 1e300, 5e307}) {
    expect_value_kept({scale}, [=](auto x) { return sum_over_data(scale, [&](Real y) { return abs(x[0] / y); }); });
    expect_value_kept({scale}, [=](auto x) { return abs(x[0] / scale); });
  }
  for (const double scale : {3e-308, 5e307}) {
    expect_value_kept({scale}, [=](auto x) { return sum_over_data(scale, [&](Real y) { return abs(y / x[0]); }); });
  }
}

TEST(Rewrites, OutputsAreDividedExactly) {
  const TracedSum traced(2, [](auto x) { return x[0] / x[1]; });
  const simd::LaneVector inputs{{{49, 1e-320}}, {{49, 1e-320}}};
  for (const Options& options : make_backend_configurations()) {
    simd::Lanes quotient;
    KernelExecutor(Kernel::compile_outputs(traced.graph, {&traced.sum, 1}, options))
        .evaluate_outputs(inputs.data(), &quotient);
    EXPECT_EQ(quotient[0], 1);
    EXPECT_EQ(quotient[1], 1);
  }
}

}  // namespace
}  // namespace lockstep::backend
