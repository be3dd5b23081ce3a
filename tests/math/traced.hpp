// Runs a function of traced numbers in each of the ways that the engine does.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "backend/kernel.hpp"
#include "graph/graph.hpp"
#include "model/plain_builder.hpp"

namespace lockstep::test {

using ScalarModel = std::function<Real(Builder&, const std::vector<Real>&)>;

inline double evaluate_plain(const ScalarModel& f, const std::vector<double>& x) {
  return f(*model::make_plain_builder(1), {x.begin(), x.end()}).value();
}

struct ValueAndGradient {
  double value;
  std::vector<double> gradient;
};

/// The elements for which `is_data` is set are data, and the others inputs of a kernel.
inline ValueAndGradient evaluate_compiled(const ScalarModel& f, const std::vector<double>& x,
                                          const std::vector<bool>& is_data = {}) {
  graph::Graph graph;
  simd::LaneVector inputs;
  Real y;
  {
    const graph::Recording recording(graph);
    std::vector<Real> operands;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Real input = graph.add_input();
      operands.push_back(!is_data.empty() && is_data[i] ? Real::make_datum(x[i], static_cast<std::uint32_t>(i))
                                                        : input);
      inputs.push_back(simd::broadcast(x[i]));
    }
    y = f(*model::make_plain_builder(1), operands);
  }
  simd::Lanes value;
  simd::LaneVector gradient(x.size());
  backend::KernelExecutor(backend::Kernel::compile_sum(std::move(graph), y))
      .evaluate_sum(inputs.data(), &value, gradient.data());
  ValueAndGradient result{value[0], {}};
  for (const simd::Lanes& derivative : gradient) result.gradient.push_back(derivative[0]);
  return result;
}

/// The derivative along `direction`, by central differences with one Richardson step.
inline double differentiate_numerically(const ScalarModel& f, const std::vector<double>& x,
                                        const std::vector<double>& direction, double step) {
  const auto central = [&](double h) {
    std::vector<double> above = x;
    std::vector<double> below = x;
    for (std::size_t i = 0; i < x.size(); ++i) {
      above[i] += h * direction[i];
      below[i] -= h * direction[i];
    }
    return (evaluate_plain(f, above) - evaluate_plain(f, below)) / (2 * h);
  };
  return (4 * central(step / 2) - central(step)) / 3;
}

inline testing::AssertionResult is_close(double actual, double expected, double relative, double absolute = 0) {
  if (actual == expected || std::abs(actual - expected) <= relative * std::abs(expected) + absolute)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(actual) << " is off by " << actual - expected << " from "
                                     << expected;
}

}  // namespace lockstep::test
