// Seeded random programs with the structures that models have: loops over data, shared values, gathers, recurrences,
// matrix products, branches and routines.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "graph/graph.hpp"

namespace lockstep::testing {

/// Maps (a, b, c) to (a b, sin(c) + a).
class ToyRoutine : public graph::Routine {
 public:
  std::size_t get_output_count() const override { return 2; }
  double estimate_cost() const override { return 3; }
  void evaluate(std::span<const double> x, std::span<double> y) const override {
    y[0] = x[0] * x[1];
    y[1] = std::sin(x[2]) + x[0];
  }
  void pull_back(std::span<const double> x, std::span<const double> /*y*/, std::span<const double> output_adjoints,
                 std::span<double> input_adjoints) const override {
    input_adjoints[0] += output_adjoints[0] * x[1] + output_adjoints[1];
    input_adjoints[1] += output_adjoints[0] * x[0];
    input_adjoints[2] += output_adjoints[1] * std::cos(x[2]);
  }
};

/// ToyRoutine with a vectorised implementation.
class ToyRoutineInLanes : public ToyRoutine {
 public:
  const graph::LaneRoutine* get_lane_routine() const override { return &lanes_; }

 private:
  struct VectorisedRoutine : graph::LaneRoutine {
    using Lanes = simd::Lanes;
    std::size_t get_scratch_size() const override { return 1; }
    void evaluate(const Lanes* x, Lanes* y, Lanes* /*scratch*/) const override {
      for (std::size_t i = 0; i < simd::kLanes; ++i) {
        y[0][i] = x[0][i] * x[1][i];
        y[1][i] = std::sin(x[2][i]) + x[0][i];
      }
    }
    void pull_back(const Lanes* x, const Lanes* /*y*/, Lanes* output_adjoints, Lanes* input_adjoints,
                   Lanes* scratch) const override {
      for (std::size_t i = 0; i < simd::kLanes; ++i) {
        scratch[0][i] = std::cos(x[2][i]);
        input_adjoints[0][i] += output_adjoints[0][i] * x[1][i] + output_adjoints[1][i];
        input_adjoints[1][i] += output_adjoints[0][i] * x[0][i];
        input_adjoints[2][i] += output_adjoints[1][i] * scratch[0][i];
      }
    }
  } lanes_;
};

inline constexpr graph::Function kSine{"sin", [](double x, double, double) { return std::sin(x); },
                                       [](int, Real x, Real, Real, Real) { return graph::apply(kSine, x + M_PI / 2); }};

class RandomGraph {
 public:
  static constexpr std::size_t kInputCount = 7;

  explicit RandomGraph(unsigned seed) : rng_(seed) {
    const graph::Recording recording(graph);
    for (std::size_t i = 0; i < kInputCount; ++i) values.push_back(graph.add_input());
    for (int i = 0; i < 6; ++i) add_statement();
  }

  graph::Graph graph;
  /// The inputs and everything computed from them.
  std::vector<Real> values;
  Real sum;

 private:
  Real pick_value() { return values[rng_() % values.size()]; }
  Real draw_datum() { return Real::make_datum(std::uniform_real_distribution(-1.0, 1.0)(rng_), identity_++); }

  /// Every operation keeps its result of order 1. Generators in equal states give equal expressions.
  static Real record_expression(std::minstd_rand& generator, std::span<const Real> leaves, int depth) {
    if (depth == 0) return leaves[generator() % leaves.size()];
    const Real a = record_expression(generator, leaves, depth - 1);
    const Real b = record_expression(generator, leaves, static_cast<int>(generator() % depth));
    switch (generator() % 19) {
      case 0: return a + b;
      case 1: return a - 0.5 * b;
      case 2: return tanh(a) * b;
      case 3: return a / (1 + square(b));
      case 4: return exp(-square(a));
      case 5: return log(1 + square(a)) - b;
      case 6: return sqrt(2 + abs(a - 0.1));
      case 7: return min(a, b + 0.3) - max(b, 0.2);
      case 8: return select(a > 0.1, sqrt(a), b);  // NaN on the side not taken
      case 9: return select((a < b + 0.01 && b <= 1.3) || !(a < 2.1), -a, log(1 + abs(b - 0.1)));
      case 10: return log1p_exp(a) * inv_logit(b);
      case 11: return log_sum_exp(a, b);
      case 12: return pow(1.5 + tanh(a), tanh(b));
      case 13: return lgamma(2 + tanh(a)) + digamma(3 + square(b));
      case 14: return expm1(-square(a)) + log1p(square(b));
      case 15: return graph::apply(kSine, a);
      case 16: return square(a / sqrt(1 + square(b))) * 0.1;
      case 17: return b + floor(tanh(a) + 0.4);
      default: return -a;
    }
  }

  void add_statement() {
    const std::size_t row_count = std::array{1, 2, 5, 20, 70}[rng_() % 5];
    const auto expression_seed = rng_();
    const auto kind = rng_() % 6;
    const Real shared = pick_value();
    const std::vector<Real> list{pick_value(), pick_value(), pick_value(), pick_value(),
                                 0.5,          pick_value(), pick_value()};
    Real previous = pick_value();
    std::vector<Real> results;
    for (std::size_t i = 0; i < row_count; ++i) {
      std::minstd_rand generator(expression_seed);
      std::vector<Real> row(list.size());
      for (Real& x : row) x = draw_datum();
      const Real leading_leaf = kind == 0 ? dot(row, list) : kind == 1 ? previous : pick_value();
      const std::array leaves{leading_leaf, leading_leaf, shared, row[0]};
      previous = tanh(0.5 * record_expression(generator, leaves, 2)) + 0.1 * leading_leaf;
      if (kind == 2) previous = square((row[1] - row[2] * list[0] - list[1]) / (2 + tanh(shared)));
      if (kind == 3 && i < 2) previous = graph::call_routine(routines_[rng_() % 2], std::span(leaves).last(3))[i];
      results.push_back(previous);
      sum += graph::mark_term(kind == 4 ? row[3] * previous - log(2 + square(previous)) : -0.5 * previous);
    }
    if (rng_() % 2 == 0) values.insert(values.end(), results.begin(), results.end());
  }

  std::array<std::shared_ptr<const graph::Routine>, 2> routines_{std::make_shared<ToyRoutine>(),
                                                                 std::make_shared<ToyRoutineInLanes>()};
  std::mt19937 rng_;
  std::uint32_t identity_ = 0;
};

inline std::vector<double> make_random_point(std::mt19937& rng, std::size_t size) {
  std::vector<double> point(size);
  for (double& x : point) x = std::uniform_real_distribution(-1.5, 1.5)(rng);
  return point;
}

}  // namespace lockstep::testing
