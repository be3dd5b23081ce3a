// Exact laws of the transforms: round trips, Jacobians and precision.
#include "math/constraints.hpp"

#include "graph/evaluate.hpp"
#include "math/family_call.hpp"
#include "math/traced.hpp"

namespace lockstep::test {
namespace {

using Kind = Constraint::Kind;

struct Transform {
  Shape shape;
  Constraint constraint;
  /// The elements whose Jacobian the transform reports. Empty for all, and {0} if it is not that of a subset.
  std::vector<std::size_t> independent_indexes;
};

std::vector<Transform> list_transforms() {
  return {{{2}, above(1.5)},
          {{2}, below(-1)},
          {{2}, between(-3, 3)},
          {{2}, between(-9, -1)},
          {{2}, between(-kInfinity, kInfinity)},
          {{2, 2}, {.lower = {0, -kInfinity}, .upper = {1, 2, 3, kInfinity}}},
          {{3}, {.offset = {1}, .multiplier = {2, 3, 4}}},
          {{2, 3}, {Kind::kOrdered}},
          {{3}, {Kind::kPositiveOrdered}},
          {{2, 3}, {Kind::kSimplex}, {0, 1, 3, 4}},
          {{2, 3}, {Kind::kRowStochastic}, {0, 1, 3, 4}},
          {{3, 2}, {Kind::kColumnStochastic}, {0, 1, 2, 3}},
          {{4}, {Kind::kSumToZeroVector}, {0}},
          {{3, 4}, {Kind::kSumToZeroMatrix}, {0}},
          {{4, 4}, {Kind::kCorrelation}, {4, 8, 9, 12, 13, 14}},
          {{4, 4}, {Kind::kCholeskyCorrelation}, {4, 8, 9, 12, 13, 14}},
          {{3, 3}, {Kind::kCovariance}, {0, 3, 4, 6, 7, 8}},
          {{3, 2}, {Kind::kCholeskyCovariance}, {0, 2, 3, 4, 5}}};
}

std::vector<double> draw_coordinates(const Transform& transform, double seed) {
  std::vector<double> free(math::count_free_coordinates("x", transform.shape, transform.constraint));
  for (std::size_t i = 0; i < free.size(); ++i)
    free[i] = 4 * math::hash_to_uniform(seed, static_cast<double>(i)).value() - 2;
  return free;
}

double log_abs_determinant(std::vector<std::vector<double>> rows) {
  double total = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    std::swap(rows[k], *std::ranges::max_element(std::span(rows).subspan(k), {},
                                                 [&](const auto& row) { return std::abs(row[k]); }));
    total += std::log(std::abs(rows[k][k]));
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const double ratio = rows[i][k] / rows[k][k];
      for (std::size_t j = k; j < rows.size(); ++j) rows[i][j] -= ratio * rows[k][j];
    }
  }
  return total;
}

TEST(Constraints, ValuesSatisfyTheConstraintAndRoundTrip) {
  const auto builder = model::make_plain_builder(1);
  for (const Transform& transform : list_transforms()) {
    for (int seed = 0; seed < 20; ++seed) {
      const std::vector<double> free = draw_coordinates(transform, seed);
      const auto values =
          math::constrain(transform.shape, transform.constraint, std::vector<Real>(free.begin(), free.end())).values;
      EXPECT_NO_THROW(builder->require("x", transform.shape, values, transform.constraint));
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto [lower, upper] = math::get_element_bounds(transform.shape, transform.constraint, i);
        EXPECT_TRUE(values[i].value() >= lower && values[i].value() <= upper);
      }
      const auto round_trip = math::unconstrain(transform.shape, transform.constraint, values);
      for (std::size_t i = 0; i < free.size(); ++i)
        EXPECT_NEAR(round_trip[i].value(), free[i], 1e-9) << static_cast<int>(transform.constraint.kind);
    }
  }
}

TEST(Constraints, JacobiansEqualTheDeterminant) {
  for (Transform& transform : list_transforms()) {
    if (transform.independent_indexes.size() == 1) continue;
    const std::vector<double> point = draw_coordinates(transform, 1);
    graph::Graph graph;
    const graph::Recording recording(graph);
    std::vector<Real> free;
    free.reserve(point.size());
    for (const double u : point) free.push_back(graph.add_input(u));
    const auto [values, log_jacobian] = math::constrain(transform.shape, transform.constraint, free);
    std::vector<std::vector<double>> rows;
    for (std::size_t i = 0; i < free.size(); ++i) {
      rows.push_back(graph::compute_gradient(
          graph, point, values[transform.independent_indexes.empty() ? i : transform.independent_indexes[i]]));
    }
    EXPECT_NEAR(log_jacobian.value(), log_abs_determinant(rows), 1e-11) << static_cast<int>(transform.constraint.kind);
  }
}

TEST(Constraints, ZeroSumAndUnitVectorsKeepLengths) {
  const std::vector<Real> free{3, -4, 12, 0, 0, 0};
  EXPECT_NEAR(math::sum_of_squares(math::constrain({7}, {Kind::kSumToZeroVector}, free).values).value(), 169, 1e-12);
  EXPECT_NEAR(math::sum_of_squares(math::constrain({3, 4}, {Kind::kSumToZeroMatrix}, free).values).value(), 169, 1e-12);
  EXPECT_DOUBLE_EQ(math::constrain({6}, {Kind::kUnitVector}, free).values[2].value(), 12.0 / 13);
}

TEST(Constraints, SmallValuesKeepTheirPrecisionInWideIntervals) {
  const std::tuple<double, double, double> cases[] = {
      {-1e300, 1e300, 0.1}, {-1e20, 1e20, -1e-12}, {0, 1e20, 1e-100}, {-1e20, 0, -1e-100}, {-1, 1e20, 0.25}};
  for (const auto& [lower, upper, x] : cases) {
    const Constraint constraint = between(lower, upper);
    const double u = math::unconstrain({}, constraint, std::vector<Real>{x})[0].value();
    const ScalarModel value = [&](Builder&, const std::vector<Real>& free) {
      return math::constrain({}, constraint, free).values[0];
    };
    EXPECT_TRUE(is_close(evaluate_compiled(value, {u}).value, x, 1e-12)) << lower << " to " << upper;
  }
}

TEST(Constraints, TheJacobianOfAnIntervalHoldsInItsTails) {
  const std::pair<double, double> intervals[] = {{-3, 3}, {0, 1}, {-9, -1}, {7, 9}, {1e9, 1e9 + 1}, {-1, 1e20}};
  for (const auto& [lower, upper] : intervals) {
    const Constraint constraint = between(lower, upper);
    const ScalarModel log_jacobian = [&](Builder&, const std::vector<Real>& free) {
      return math::constrain({}, constraint, free).log_jacobian;
    };
    for (const double u : {-800.0, -41.0, -20.0, -0.016, 0.0, 1e-9, 2.5, 36.0, 800.0}) {
      const auto actual = evaluate_compiled(log_jacobian, {u});
      const double expected = std::log(upper - lower) - std::abs(u) - 2 * std::log1p(std::exp(-std::abs(u)));
      EXPECT_NEAR(actual.value, expected, 1e-13 * (1 + std::abs(expected))) << lower << " to " << upper << " at " << u;
      EXPECT_NEAR(actual.gradient[0], -std::tanh(u / 2), 1e-13) << lower << " to " << upper << " at " << u;
    }
  }
}

TEST(Constraints, EachStructureRefusesAnUnstructuredMatrix) {
  const auto builder = model::make_plain_builder(1);
  for (auto kind = static_cast<int>(Kind::kOrdered); kind <= static_cast<int>(Kind::kCholeskyCovariance); ++kind) {
    EXPECT_THROW(builder->require("x", {2, 2}, std::vector<Real>{2, 2, 2, 1.5}, {static_cast<Kind>(kind)}), DomainError)
        << kind;
  }
}

TEST(Constraints, ImpossibleSizesAreRefused) {
  EXPECT_THROW(math::count_free_coordinates("x", {0}, {Kind::kSimplex}), Error);
  EXPECT_THROW(math::count_free_coordinates("x", {2, 3}, {Kind::kCovariance}), Error);
  EXPECT_THROW(math::count_free_coordinates("x", {}, {Kind::kOrdered}), Error);
  EXPECT_THROW(math::count_free_coordinates("x", {}, between(1, 1)), DomainError);
  EXPECT_THROW(math::count_free_coordinates("x", {3}, {.lower = {0, 1}}), Error);
  EXPECT_EQ(math::count_free_coordinates("x", {0, 3}, {Kind::kSimplex}), 0);
  EXPECT_EQ(math::constrain({1}, {Kind::kSimplex}, {}).values[0].value(), 1);
}

TEST(Constraints, OnlyTheDiagonalOfAFactorIsLogarithmic) {
  std::vector<bool> actual;
  for (std::size_t i = 0; i < 7; ++i) actual.push_back(math::is_logarithmic({4, 2}, {Kind::kCholeskyCovariance}, i));
  EXPECT_EQ(actual, (std::vector{true, false, true, false, false, false, false}));
}

}  // namespace
}  // namespace lockstep::test
