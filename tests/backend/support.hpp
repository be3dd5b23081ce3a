// Tracing, compiling and checking a kernel in each configuration of the backend.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <vector>

#include "backend/kernel.hpp"
#include "graph/evaluate.hpp"
#include "simd/arrays.hpp"

namespace lockstep::backend {

/// The interpreter, then machine code for each instruction set that this processor has.
inline std::vector<Options> make_backend_configurations() {
  using simd::InstructionSet;
  std::vector<Options> configurations{{.compiler = {.mode = compiler::ExecutionMode::kInterpreted}}};
  for (const InstructionSet set : {InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    if (set > simd::get_instruction_set()) break;
    configurations.push_back({.compiler = {.mode = compiler::ExecutionMode::kNative}, .instruction_set = set});
  }
  return configurations;
}

/// 0 for the interpreter.
inline int get_vector_width(const Options& options) {
  return options.instruction_set ? simd::get_vector_width(*options.instruction_set) : 0;
}

using SumDefinition = std::function<Real(std::span<const Real>)>;

struct TracedSum {
  TracedSum(std::size_t input_count, const SumDefinition& definition) {
    const graph::Recording recording(graph);
    std::vector<Real> x(input_count);
    for (Real& input : x) input = graph.add_input();
    sum = definition(x);
  }

  graph::Graph graph;
  Real sum;
};

inline Kernel compile_sum(std::size_t input_count, const SumDefinition& definition, const Options& options = {}) {
  TracedSum traced(input_count, definition);
  return Kernel::compile_sum(std::move(traced.graph), traced.sum, options);
}

inline simd::LaneVector make_random_block(std::size_t input_count, unsigned seed = 1) {
  std::mt19937 rng(seed);
  simd::LaneVector block(input_count);
  for (simd::Lanes& lanes : block) {
    for (double& x : lanes) x = std::uniform_real_distribution(-1.5, 1.5)(rng);
  }
  return block;
}

/// The value, the gradient and both together all equal those of the reference evaluator.
inline void expect_matches_reference(const Kernel& kernel, const graph::Graph& graph, Real sum,
                                     const simd::LaneVector& block, double tolerance = 1e-10) {
  KernelExecutor runner(kernel);
  simd::Lanes value;
  simd::Lanes value_only;
  simd::LaneVector gradient(block.size());
  simd::LaneVector gradient_only(block.size());
  runner.evaluate_sum(block.data(), nullptr, gradient_only.data());
  runner.evaluate_sum(block.data(), &value_only, nullptr);
  runner.evaluate_sum(block.data(), &value, gradient.data());
  for (std::size_t lane = 0; lane < simd::kLanes; lane += 3) {
    const std::vector<double> point = simd::get_lane(block, lane);
    const double expected = graph::evaluate_outputs(graph, point, {&sum, 1})[0];
    ASSERT_NEAR(value[lane], expected, tolerance * (1 + std::abs(expected)));
    ASSERT_EQ(value_only[lane], value[lane]);
    const std::vector<double> expected_gradient = graph::compute_gradient(graph, point, sum);
    for (std::size_t i = 0; i < point.size(); ++i) {
      ASSERT_NEAR(gradient[i][lane], expected_gradient[i], tolerance * (1 + std::abs(expected_gradient[i])));
      ASSERT_NEAR(gradient_only[i][lane], expected_gradient[i], tolerance * (1 + std::abs(expected_gradient[i])));
    }
  }
}

/// Seeded data, each element with its own identity.
class DataSource {
 public:
  Real operator()(double value) { return Real::make_datum(value, identity_++); }
  Real draw_normal() { return (*this)(std::normal_distribution()(rng_)); }
  std::size_t draw_index(std::size_t count) { return rng_() % count; }

 private:
  std::mt19937 rng_{7};
  std::uint32_t identity_ = 0;
};

}  // namespace lockstep::backend
