// Typical model structures: each compiles correctly, and its code and memory do not grow with the data.
#include <array>

#include "backend/support.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::backend {
namespace {

Real record_normal_term(Real y, Real mu, Real sigma) {
  return graph::mark_term(-0.5 * square((y - mu) / sigma) - log(sigma));
}

/// A model of `row_count` observations and kStructureInputCount parameters.
using Structure = Real (*)(std::span<const Real> x, int row_count);
constexpr std::size_t kStructureInputCount = 12;
constexpr Options kUncompressed{.compiler = {.compress_squares = false}};

Real record_regression(std::span<const Real> x, int row_count) {
  DataSource data;
  Real sum = 0;
  for (int i = 0; i < row_count; ++i) {
    const Real t = data.draw_normal();
    sum += record_normal_term(data.draw_normal(), (x[0] * t + x[1]) * t + x[2], exp(x[3]));
  }
  return sum;
}

Real record_logistic_regression(std::span<const Real> x, int row_count) {
  DataSource data;
  Real sum = 0;
  for (int i = 0; i < row_count; ++i) {
    std::vector<Real> row(11);
    for (Real& cell : row) cell = data.draw_normal();
    const Real sign = data(data.draw_index(2) == 0 ? 1 : -1);
    sum += graph::mark_term(-log1p_exp(sign * (x[11] + dot(row, x.first(11)))));
  }
  return sum;
}

Real record_grouped_counts(std::span<const Real> x, int row_count) {
  DataSource data;
  Real sum = 0;
  for (int i = 0; i < row_count; ++i) {
    const std::size_t group = i == 0 ? 11 : 2 + data.draw_index(9);  // one group has a single member
    const Real gradient = x[1] * data(static_cast<double>(data.draw_index(2)));
    const Real rate = exp(x[0] * x[group]) + square(gradient);
    sum += graph::mark_term(data(static_cast<double>(data.draw_index(5))) * log(rate) - rate);
  }
  return sum;
}

Real record_volatility(std::span<const Real> x, int row_count) {
  DataSource data;
  const Real level = exp(x[1]);
  const Real shock = 0.3 * inv_logit(x[2]);
  const Real persistence = 0.6 * inv_logit(x[3]);
  Real sum = 0;
  Real variance = 1;
  for (int i = 0; i < row_count; ++i) {
    const Real y = data.draw_normal();
    sum += record_normal_term(y, x[0], sqrt(variance));
    variance = level + shock * square(y - x[0]) + persistence * variance;
  }
  return sum;
}

Real record_hidden_markov(std::span<const Real> x, int row_count) {
  DataSource data;
  std::array<Real, 2> forward{x[0], x[1]};
  for (int i = 0; i < row_count; ++i) {
    const Real y = data.draw_normal();
    const auto next = [&](int k) {
      return log_sum_exp(forward[0] + x[2 + k], forward[1] + x[4 + k]) - square(y - x[6 + k]);
    };
    forward = {next(0), next(1)};
  }
  return log_sum_exp(forward[0], forward[1]);
}

/// The maximum of each row is used many times, but by one term only.
Real record_mixture_of_six(std::span<const Real> x, int row_count) {
  DataSource data;
  Real sum = 0;
  for (int i = 0; i < row_count; ++i) {
    const Real y = data.draw_normal();
    std::array<Real, 6> parts;
    for (std::size_t k = 0; k < 6; ++k) parts[k] = x[k] - square(y - x[6 + k]);
    Real largest = parts[0];
    for (const Real part : std::span(parts).subspan(1)) largest = max(largest, part);
    Real total = 0;
    for (const Real part : parts) total += exp(part - largest);
    sum += graph::mark_term(largest + log(total));
  }
  return sum;
}

Kernel compile_structure(Structure structure, int row_count, const Options& options = {}) {
  return compile_sum(
      kStructureInputCount, [&](auto x) { return structure(x, row_count); }, options);
}

void expect_structure_matches(Structure structure, int row_count, const Options& options = {}) {
  const TracedSum reference(kStructureInputCount, [&](auto x) { return structure(x, row_count); });
  expect_matches_reference(compile_structure(structure, row_count, options), reference.graph, reference.sum,
                           make_random_block(kStructureInputCount));
}

TEST(Structures, MatchTheReferenceOnEveryVectorWidth) {
  for (const Structure structure : {record_regression, record_logistic_regression, record_grouped_counts,
                                    record_volatility, record_hidden_markov}) {
    for (const Options& options : make_backend_configurations()) expect_structure_matches(structure, 150, options);
  }
}

TEST(Structures, HaveTheSameGroupCountAtAnySize) {
  for (const Structure structure : {record_regression, record_logistic_regression, record_grouped_counts,
                                    record_volatility, record_hidden_markov}) {
    const Statistics small = compile_structure(structure, 300, kUncompressed).get_statistics();
    EXPECT_EQ(compile_structure(structure, 3000, kUncompressed).get_statistics().group_count, small.group_count);
    EXPECT_LE(small.group_count, 12U);
  }
}

TEST(Structures, StoreNothingForIndependentObservations) {
  for (const Structure structure :
       {record_regression, record_logistic_regression, record_grouped_counts, record_mixture_of_six}) {
    EXPECT_LT(compile_structure(structure, 1000, kUncompressed).get_statistics().slot_count, 40U);
  }
}

TEST(Squares, HaveACostIndependentOfTheRowCount) {
  EXPECT_EQ(compile_structure(record_regression, 10'000).get_statistics().gradient_cost,
            compile_structure(record_regression, 100).get_statistics().gradient_cost);
  expect_structure_matches(record_regression, 10'000);
}

TEST(Squares, KeepSmallResidualsOfLargeValues) {
  const auto definition = [](auto x) {
    DataSource data;
    Real sum = 0;
    for (int i = -5; i <= 5; ++i) sum += square(data(1e8 + 0.125 * i) - x[0]);
    return sum;
  };
  const simd::Lanes x = simd::broadcast(1e8 + 0.25);
  simd::Lanes value;
  KernelExecutor(compile_sum(1, definition)).evaluate_sum(&x, &value, nullptr);
  EXPECT_NEAR(value[0], 110 * 0.125 * 0.125 + 11 * 0.25 * 0.25, 1e-6);
}

TEST(Chunks, GiveTheSameBitsOnAnyNumberOfThreads) {
  expect_structure_matches(record_logistic_regression, 20'000);
  const Kernel kernel = compile_structure(record_logistic_regression, 20'000);
  const simd::LaneVector block = make_random_block(kStructureInputCount);
  const auto evaluate_on_threads = [&](std::size_t thread_count) {
    simd::LaneVector results(kStructureInputCount + 1);
    parallel::run_in_arena(thread_count,
                           [&] { KernelExecutor(kernel).evaluate_sum(block.data(), &results.back(), results.data()); });
    return results;
  };
  EXPECT_EQ(evaluate_on_threads(1), evaluate_on_threads(2));
}

}  // namespace
}  // namespace lockstep::backend
