// Folding, interning and derivatives of the traced number.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <lockstep/error.hpp>
#include <vector>

#include "graph/evaluate.hpp"
#include "support/random_graph.hpp"

namespace lockstep::graph {
namespace {

class RecordedGraph : public ::testing::Test {
 protected:
  Graph graph;
  Recording recording{graph};
  Real x = graph.add_input();
  Real y = graph.add_input();
};

TEST(Real, KnownValuesComputeWithoutAGraph) {
  EXPECT_EQ((Real(3) * 4 - sqrt(Real(16))).value(), 8);
  EXPECT_EQ(select(Real(2) < 1, 5, 7).value(), 7);
  EXPECT_NEAR(digamma(Real(1)).value(), -0.5772156649015329, 1e-15);
  EXPECT_EQ(log_sum_exp(Real(-INFINITY), Real(-INFINITY)).value(), -INFINITY);
}

TEST(Real, TracksDependenceOnData) {
  const Real datum = Real::make_datum(2, 17);
  EXPECT_EQ(get_datum_identity(datum), 17U);
  EXPECT_TRUE((datum + 1).is_from_data());
  EXPECT_FALSE(get_datum_identity(datum + 1));
  EXPECT_FALSE((Real(2) + 1).is_from_data());
}

TEST(Real, IsRefusedOutsideItsRecording) {
  Graph graph;
  const Real x = graph.add_input();
  EXPECT_THROW(exp(x), Error);
}

TEST_F(RecordedGraph, EqualExpressionsAreMerged) {
  const Real first = log(x * y + 2);
  for (int i = 0; i < 1000; ++i) ASSERT_FALSE(are_identical(x * (i + 2), first));
  EXPECT_TRUE(are_identical(log(x * y + 2), first));
  const std::size_t size = graph.size();
  for (int i = 0; i < 1000; ++i) ASSERT_FALSE((x * (i + 2)).is_known());
  EXPECT_EQ(graph.size(), size);
}

TEST_F(RecordedGraph, IdentitiesApplyToLiteralsAndNeverToData) {
  EXPECT_TRUE(are_identical(x * 1 + 0, x));
  EXPECT_FALSE(are_identical(x * Real::make_datum(1, 0), x));
  EXPECT_FALSE((x * Real::make_datum(0, 1)).is_known());
  EXPECT_FALSE(are_identical(x * Real::make_datum(3, 2), x * Real::make_datum(3, 3)));
}

TEST_F(RecordedGraph, ALiteralZeroTimesANonFiniteValueIsNaN) {
  const std::array outputs{0 * log(x), exp(y) * 0, dot(std::array<Real, 2>{0, 1}, std::array{log(x), x})};
  EXPECT_EQ(evaluate_outputs(graph, std::array{1.0, 1.0}, outputs), (std::vector{0.0, 0.0, 1.0}));
  for (const double x_value : {-1.0, 0.0}) {
    for (const double value : evaluate_outputs(graph, std::array{x_value, 800.0}, outputs))
      EXPECT_TRUE(std::isnan(value));
  }
}

TEST_F(RecordedGraph, MatrixProductsSkipStructuralZeros) {
  const std::vector<Real> product = multiply(std::array<Real, 4>{1, 0, 0, 1}, 2, std::array{x, y});
  EXPECT_TRUE(are_identical(product[0], x));
  EXPECT_TRUE(are_identical(product[1], y));
}

TEST_F(RecordedGraph, KeepsTheSignOfZero) {
  const std::array outputs{1 / -Real(0.0), 1 / select(y > 0, 0.0, -0.0), 1 / (0 * y), 1 / -x, 1 / (0 - x)};
  EXPECT_EQ(evaluate_outputs(graph, std::array{0.0, -1.0}, outputs),
            (std::vector<double>{-INFINITY, -INFINITY, -INFINITY, -INFINITY, INFINITY}));
}

TEST_F(RecordedGraph, LogOfExpIsExactWhereExpOverflowsOrUnderflows) {
  EXPECT_EQ(evaluate_outputs(graph, std::array{800.0, -800.0}, std::array{log(exp(x)), log(exp(y))}),
            (std::vector{800.0, -800.0}));
}

TEST_F(RecordedGraph, ACloneIsIndependentAndKeepsItsNodes) {
  const Real product = x * y;
  Graph copy = graph.clone();
  const Recording copy_recording(copy);
  EXPECT_TRUE(are_identical(x * y, product));
  const Real total = product + x;
  EXPECT_EQ(copy.size(), graph.size() + 1);
  EXPECT_EQ(evaluate_outputs(copy, std::array{2.0, 3.0}, {&total, 1})[0], 8);
}

TEST_F(RecordedGraph, CopyingKeepsASparseDotProductAsOneNode) {
  std::vector<Real> coefficients;
  for (std::uint32_t i = 0; i < 6; ++i) coefficients.push_back(Real::make_datum(i == 0 ? 2 : 0, i));
  const NodeId id = get_node_id(dot(coefficients, std::array{x, y, x, y, x, y}));
  std::vector<Real> values(graph.size());
  values[get_node_id(x)] = y;
  values[get_node_id(y)] = x;
  copy_node(graph.clone(), id, values);
  EXPECT_EQ(graph[get_node_id(values[id])].op, Op::kDot);
  EXPECT_EQ(evaluate_outputs(graph, std::array{2.0, 3.0}, {&values[id], 1})[0], 6);
}

TEST_F(RecordedGraph, SimplifiedSquareRootsKeepTheirDomain) {
  const std::array outputs{square(x / sqrt(y)), log(sqrt(y))};
  EXPECT_EQ(evaluate_outputs(graph, std::array{3.0, 4.0}, outputs)[0], 2.25);
  for (const double value : evaluate_outputs(graph, std::array{3.0, -4.0}, outputs)) EXPECT_TRUE(std::isnan(value));
}

TEST_F(RecordedGraph, EqualCallsAreMerged) {
  const auto routine = std::make_shared<testing::ToyRoutine>();
  const Real first = call_routine(routine, std::array{x, y, x})[1];
  EXPECT_TRUE(are_identical(call_routine(routine, std::array{x, y, x})[1], first));
  EXPECT_FALSE(are_identical(call_routine(routine, std::array{x, y, y})[1], first));
}

TEST_F(RecordedGraph, RootsOfWhatUnderflowsHaveAFiniteGradient) {
  EXPECT_EQ(compute_gradient(graph, std::array{-800.0, 0.3}, sqrt(exp(x)) + pow(exp(x), y)), (std::vector{0.0, 0.0}));
}

TEST_F(RecordedGraph, FindsTheInputsOfAValue) {
  EXPECT_EQ(find_required_inputs(graph, std::array{exp(y)}), std::vector<std::size_t>{1});
  EXPECT_EQ(find_required_inputs(graph, std::array{x + y}), (std::vector<std::size_t>{0, 1}));
}

TEST(Graph, FollowsAPoint) {
  Graph graph;
  const Recording recording(graph);
  const Real x = graph.add_input(3);
  const std::vector<Real> xs(6, x);
  const std::vector<Real> ones(6, 1);
  EXPECT_DOUBLE_EQ((log(exp(x)) * dot(ones, xs)).value(), 54);
}

TEST(Gradient, EqualsFiniteDifferencesOnRandomGraphs) {
  std::mt19937 rng(1);
  for (unsigned seed = 0; seed < 100; ++seed) {
    const testing::RandomGraph random(seed);
    std::vector<double> point = testing::make_random_point(rng, random.graph.get_input_count());
    const std::vector<double> actual = compute_gradient(random.graph, point, random.sum);
    for (std::size_t i = 0; i < point.size(); ++i) {
      constexpr double kStep = 1e-7;
      const auto evaluate_at = [&](double shift) {
        std::vector<double> shifted_point = point;
        shifted_point[i] += shift;
        return evaluate_outputs(random.graph, shifted_point, {&random.sum, 1})[0];
      };
      ASSERT_NEAR(actual[i], (evaluate_at(kStep) - evaluate_at(-kStep)) / (2 * kStep), 1e-4 * (1 + std::abs(actual[i])))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace lockstep::graph
