// The density of a definition: its value, its checks, and its error messages.
#include "model/evaluation.hpp"

namespace lockstep::test {
namespace {

Model make_counting_model(std::vector<double> counts) {
  const auto define = [](Builder& b) {
    const Real s = b.parameter("s", positive());
    const auto exposure = b.data("exposure");
    const auto n = b.data("counts");
    for (std::size_t i = 0; i < n.size(); ++i) b.observe(n[i], poisson(s * exposure[i]));
  };
  return Model(define, Data().set("exposure", {0, 1, 2}).set("counts", std::move(counts)));
}

TEST(Builder, AnEmptyBinAddsNothing) {
  const Model model = make_counting_model({0, 1, 3});
  // Gamma(5, 3) up to a constant, in log s.
  const Density at = density(model, Data().set("s", 1.5));
  EXPECT_NEAR(at.log_density, 4 * std::log(1.5) - 4.5 + std::log(8.0 / 6), 1e-14);
  EXPECT_NEAR(at.log_jacobian, std::log(1.5), 1e-15);
  EXPECT_NEAR(at.gradient[0], 5 - 4.5, 1e-14);
  EXPECT_EQ(model.get_core().get_observed_names(), std::vector<std::string>{"counts"});
}

TEST(Builder, ACountInAnEmptyBinIsNamed) {
  const Density at = density(make_counting_model({1, 1, 3}), Data().set("s", 1.5));
  EXPECT_EQ(at.log_density, -kInfinity);
  EXPECT_EQ(at.problem, "1 (counts[1]) has a probability of 0 under poisson(0)");
}

TEST(Builder, AnImpossibleDatumThrowsAtConstruction) {
  const auto define = [](Builder& b) { b.observe(b.data("k"), binomial(5, b.parameter("p", between(0, 1)))); };
  EXPECT_TRUE(fails_with("is 7 (k[2]), but must be at most the number of trials", [&] {
    Model(define, Data().set("k", {3, 7}));
  }));
  EXPECT_TRUE(fails_with("(k[2], at runs.csv, row 3, column 'k'), but must be an integer",
                         [&] { Model(define, Data::from_table("k\n3\n2.5\n", "runs.csv")); }));
}

TEST(Builder, TheDensityOnABoundHasNoJacobian) {
  const Model model([](Builder& b) { b.observe(4, binomial(4, b.parameter("p", between(0, 1)))); });
  EXPECT_EQ(density(model, Data().set("p", 1)).log_density, 0);
}

TEST(Builder, AnUntakenBranchHasNoEffect) {
  const Model model([](Builder& b) {
    const Real x = b.parameter("x");
    b.begin_when(x <= 0);
    b.add(-square(x));
    b.begin_when(x > 1);
    b.require(0, [] { return "never reached"; });
    b.add(1, normal(0, -1));
    b.end_when();
    b.end_when();
    b.begin_when(x > 0);
    b.require(x > 0, [] { return "x is not positive"; });
    b.add(-x * sqrt(x) + b.log_density(1, uniform(0, 1 + 0.5 * (x - abs(x)))));
    b.end_when();
  });
  simd::Lanes position{{-2, 0, 4}};
  simd::Lanes value;
  simd::Lanes gradient;
  model.get_core().get_target().make_evaluator()->evaluate(&position, &value, &gradient, simd::kAllLanes);
  EXPECT_EQ((std::vector{value[0], value[1], value[2]}), (std::vector{-4.0, 0.0, -8.0}));
  EXPECT_EQ((std::vector{gradient[0], gradient[1], gradient[2]}), (std::vector{4.0, 0.0, -3.0}));
  EXPECT_TRUE(model.get_core().get_target().get_traits().has_discontinuities);
}

TEST(Builder, AFailedCheckRejectsThePointAndIsExplained) {
  const Model model([](Builder& b) {
    const Real x = b.parameter("x");
    b.require("twice", {}, std::vector{2 * x}, below(6));
    b.observe(1, normal(0, x));
  });
  const target::Target& target = model.get_core().get_target();
  EXPECT_NEAR(evaluate_log_density(target, {2}), compute_normal_log_density(1, 0, 2), 1e-15);
  EXPECT_TRUE(std::isnan(evaluate_log_density(target, {4})));
  EXPECT_EQ(target.explain_non_finite_density(std::vector{4.0}), "twice is 8, but must be at most 6");
  EXPECT_EQ(target.explain_non_finite_density(std::vector{-1.0}),
            "normal: the scale is -1, but must be positive and finite");
  EXPECT_EQ(target.explain_non_finite_density(std::vector{2.0}), "");
  EXPECT_FALSE(target.get_traits().has_discontinuities);
}

TEST(Builder, TruncationNormalisesEvenFarInATail) {
  const auto truncated = [](double x, const char* family, double argument, Truncation range) {
    const Model model([=](Builder& b) { b.observe(x, named(family, {b.parameter("a"), 1}), range); });
    return evaluate_log_density(model.get_core().get_target(), {argument});
  };
  EXPECT_NEAR(truncated(1, "normal", 0, {.lower = 0}), compute_normal_log_density(1, 0, 1) + std::log(2), 1e-14);
  EXPECT_NEAR(truncated(0, "normal", 0, {-1, 1}),
              compute_normal_log_density(0, 0, 1) - std::log(std::erf(std::sqrt(0.5))), 1e-14);
  EXPECT_NEAR(truncated(1000.5, "exponential", 1, {1000, 1001}), -0.5 - std::log(-std::expm1(-1)), 1e-12);
  EXPECT_NEAR(truncated(1, "poisson", 2, {1, 3}), std::log(2 / (2 + 2 + 8.0 / 6)), 1e-14);
  EXPECT_TRUE(fails_with("lies outside the truncation", [&] { truncated(-1, "normal", 0, {.lower = 0}); }));
}

TEST(Builder, AnUntraceableDefinitionGivesTheSameDensityAndGradient) {
  const Model model([](Builder& b) {
    const Real x = b.parameter("x", positive());
    Real root = x;
    while (b.concrete(abs(square(root) / x - 1), "a loop") > 1e-14) root = 0.5 * (root + x / root);
    b.require(x < 10, [] { return "too large"; });
    b.observe(1, normal(root, 1));
    b.derived("root", root);
  });
  const Density at = density(model, Data().set("x", 4));
  EXPECT_NEAR(at.log_density, compute_normal_log_density(1, 2, 1), 1e-13);
  EXPECT_NEAR(at.gradient[0], -1 + 1, 1e-12);
  EXPECT_NEAR(evaluate_log_density(*model.get_core().make_density({.jacobian = false, .prior = false}), {std::log(4)}),
              at.log_density, 1e-13);
  EXPECT_EQ(evaluate_log_density(model.get_core().get_target(), {3}), -kInfinity);
  EXPECT_NEAR(evaluate_map(*model.get_core().make_quantities().map, {std::log(9)})[1], 3, 1e-13);
  ASSERT_EQ(model.get_core().get_warnings().size(), 1);
  EXPECT_NE(model.get_core().get_warnings()[0].find("a loop depends on a parameter"), std::string::npos);
}

TEST(Builder, ErrorsInADefinitionAreNamed) {
  const auto is_refused = [](const char* part, const Definition& define) {
    return fails_with(part, [&] { Model{define}; });
  };
  EXPECT_TRUE(is_refused("two variables named 'x'", [](Builder& b) { b.derived("x", b.parameter("x")); }));
  EXPECT_TRUE(is_refused("generated quantities", [](Builder& b) { b.add(b.random(std_normal())); }));
  EXPECT_TRUE(is_refused("no end_when", [](Builder& b) { b.begin_when(1); }));
  EXPECT_TRUE(is_refused("location has size 2, but must have size 3",
                         [](Builder& b) { b.observe(std::vector<Real>(3), normal(b.parameters("m", {2}), 1)); }));
  EXPECT_TRUE(is_refused("must be an array", [](Builder& b) { b.observe(1, categorical(0.5)); }));
  EXPECT_TRUE(is_refused("no distribution named", [](Builder& b) { b.observe(1, named("gauss", {})); }));
}

TEST(Builder, InitialPointsAreDrawnFromProperPriors) {
  const Model model([](Builder& b) {
    b.prior(b.parameter("far"), uniform(5000, 5001));
    b.prior(b.parameter("half", positive()), normal(0, 1e-6));
    b.prior(b.parameters("sorted", {3}, {Constraint::Kind::kOrdered}), normal(100, 1));
    b.parameter("flat");
  });
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    std::vector position(6, 0.25);
    model.get_core().get_target().draw_from_prior(seed, position);
    EXPECT_NEAR(position[0], 5000.5, 0.5);
    EXPECT_LT(position[1], -10);
    EXPECT_NEAR(position[2], 100, 8);
    EXPECT_EQ(position[5], 0.25);
  }
}

}  // namespace
}  // namespace lockstep::test
