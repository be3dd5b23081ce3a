// Branches, loops and indexes that depend on parameters or draws.
#include <fmt/core.h>

#include <cmath>
#include <random>
#include <set>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

TEST(Branches, AnUntakenSideHasNoEffect) {
  const Model model = make_model(R"(
    parameters { real x; }
    model {
      if (x <= 0) {
        target += -x^2;
      } else {
        if (x < 0) reject("negative");
        target += -x * sqrt(x) + 0.0 * normal_lpdf(0 | 0, x);
      }
      if (x > 10) 7 ~ binomial(5, 0.5);
    })");
  const auto at = evaluate_model(model, {{-2}, {0}, {4}, {11}});
  EXPECT_EQ(at[0].gradient[0], 4);
  EXPECT_EQ(at[1].gradient[0], 0);
  EXPECT_DOUBLE_EQ(at[2].gradient[0], -3);
  EXPECT_FALSE(std::isfinite(at[3].lp));
}

TEST(Branches, ARejectionIsExplainedWithItsLineAndValue) {
  const Model model = make_model(R"(functions { real root(real x) { if (x >= 0) return sqrt(x);
    reject("no root of ", x); } }
    parameters { real x; } model { target += x < -5 ? 1 : root(x); })");
  const auto at = evaluate_model(model, {{4}, {-1}, {-6}});
  EXPECT_EQ(at[0].lp, 2);
  EXPECT_FALSE(std::isfinite(at[1].lp));
  EXPECT_EQ(at[2].lp, 1);
  const std::string explanation = model.get_core().get_target().explain_non_finite_density(std::vector<double>{-1});
  EXPECT_TRUE(contains_substring(explanation, "model.stan:2:5: no root of -1"));
}

TEST(Branches, OnlyThoseThatChangeTheDensityMakeItDiscontinuous) {
  const auto has_discontinuities = [](const std::string& statement) {
    return make_model("parameters { real x; } model { x ~ std_normal(); " + statement + " }")
        .get_core()
        .get_target()
        .get_traits()
        .has_discontinuities;
  };
  EXPECT_FALSE(has_discontinuities("if (x > 9) reject(x);"));
  EXPECT_TRUE(has_discontinuities("target += x > 0;"));
  EXPECT_TRUE(has_discontinuities("target += floor([x, 1]);"));
}

TEST(Untraceable, IsInterpretedWithAWarningThatNamesTheLine) {
  const Model model = make_model(R"(parameters { real x; }
    model { real y = x;
      while (y > 1) y /= 2;
      target += y; })");
  ASSERT_EQ(model.get_core().get_warnings().size(), 1U);
  EXPECT_TRUE(contains_substring(model.get_core().get_warnings()[0], "model.stan:3:"));
  const auto at = evaluate_model(model, {{0.5}, {6}});
  EXPECT_EQ(at[0].lp, 0.5);
  EXPECT_EQ(at[1].lp, 0.75);
  EXPECT_EQ(at[1].gradient[0], 0.125);
}

TEST(Untraceable, ARecursionThatBranchesIsNotTracedInFull) {
  const Model model = make_model(R"(functions {
      real root(real y, real low, real high, int steps) {
        real middle = (low + high) / 2;
        if (steps == 0) return middle;
        return square(middle) > y ? root(y, low, middle, steps - 1) : root(y, middle, high, steps - 1);
      }
    }
    parameters { real y; } model { target += root(y, 0, 10, 60); })");
  EXPECT_TRUE(contains_substring(model.get_core().get_warnings().at(0), "recursion"));
  EXPECT_NEAR(evaluate_model(model, {{2}})[0].lp, std::sqrt(2), 1e-14);
}

TEST(Untraceable, GeneratedQuantitiesLeaveTheDensityCompiled) {
  const Model model = make_model(R"(parameters { real x; } model { x ~ std_normal(); }
    generated quantities {
      real positive = normal_rng(x, 1);
      while (positive < 0) positive = normal_rng(x, 1);
      int n = poisson_rng(4);
      real twice = sum(rep_vector(2, n));
    })");
  EXPECT_TRUE(model.get_core().get_warnings().empty());
  EXPECT_TRUE(contains_substring(model.get_core().make_quantities().warnings.at(0), "model.stan:4:"));
  std::set<double> distinct;
  for (const PointResult& at : evaluate_model(model, std::vector<std::vector<double>>(16, {-1}))) {
    distinct.insert(at.values.at("positive")[0]);
    EXPECT_GE(at.values.at("positive")[0], 0);
    EXPECT_EQ(at.values.at("twice")[0], 2 * at.values.at("n")[0]);
  }
  EXPECT_EQ(distinct.size(), 16U);
}

TEST(Untraceable, GeneratedQuantitiesStillRejectAndFail) {
  const Model model = make_model(R"(parameters { real x; } generated quantities {
      tuple(real, vector[2]) t = (x, [5, 6]');
      for (i in 1:to_int(x)) { if (x == 1) reject("one"); t.2[i] += t.1; }
    })");
  const auto at = evaluate_model(model, {{0}, {1}, {2}});
  EXPECT_EQ(at[0].values.at("t.2"), (std::vector<double>{5, 6}));
  EXPECT_TRUE(std::isnan(at[1].values.at("t.1")[0]));
  EXPECT_EQ(at[2].values.at("t.2"), (std::vector<double>{7, 8}));
  EXPECT_TRUE(
      contains_substring(capture_error_message([&] { evaluate_model(model, {{3}}); }), "index 3 is out of range"));
}

/// Generates functions of two reals with nested branches, loops and early exits, and no discontinuity at the points
/// tried.
class FunctionGenerator {
 public:
  explicit FunctionGenerator(unsigned seed) : random_(seed) {}

  std::string make_definition(const std::string& name) {
    return fmt::format(
        "real {}(real a, real b) {{ vector[3] v = [a, b, 1]'; real s = 0; int k = 1; {} return s + sum(v) + k; }}\n",
        name, make_block(3, false));
  }

 private:
  unsigned draw_below(unsigned n) { return random_() % n; }
  std::string make_number() {
    const char* numbers[] = {"a", "b", "s", "v[k]", "v[2]", "0.37", "(a < b ? s : b)", "v[{k, 1}][1]"};
    return numbers[draw_below(8)];
  }
  std::string make_condition() {
    const std::string one = draw_below(5) == 0 ? "k == 2" : make_number() + " + 0.013 < " + make_number();
    return draw_below(4) == 0 ? fmt::format("({} {} {})", one, draw_below(2) == 0 ? "&&" : "||", make_condition())
                              : one;
  }
  std::string make_block(int depth, bool in_loop) {
    std::string text = "{ ";
    for (unsigned n = 1 + draw_below(3); n > 0; --n) text += make_statement(depth, in_loop);
    if (depth < 3 && draw_below(3) == 0)
      text += in_loop && draw_below(3) > 0 ? (draw_below(2) == 0 ? "break;" : "continue;")
                                           : "return " + make_number() + ";";
    return text + " }";
  }
  std::string make_statement(int depth, bool in_loop) {
    switch (draw_below(depth > 0 ? 9 : 4)) {
      case 0: return "s += 0.71 * " + make_number() + ";";
      case 1: return "v[k] = " + make_number() + " - 0.29;";
      case 2: return "k = k % 3 + 1;";
      case 3: return "v = reverse(v) * 0.9;";
      case 4:
      case 5: return fmt::format("for (i{} in 1:3) {}", depth, make_block(depth - 1, true));
      case 6: return fmt::format("if ({}) {}", make_condition(), make_block(depth - 1, in_loop));
      default:
        return fmt::format("if ({}) {} else if ({}) {} else {}", make_condition(), make_block(depth - 1, in_loop),
                           make_condition(), make_block(depth - 1, in_loop), make_block(depth - 1, in_loop));
    }
  }

  std::mt19937 random_;
};

TEST(Branches, RandomFunctionsOfParametersEqualThoseOfData) {
  const std::vector<std::vector<double>> points = {{0.31, -1.2}, {-0.7, 0.45}, {1.9, 2.3}, {-0.11, -0.83}};
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::string function = FunctionGenerator(seed).make_definition("f");
    const Model model = make_model("functions { " + function + R"( }
      transformed data { vector[4] plain = [f(0.31, -1.2), f(-0.7, 0.45), f(1.9, 2.3), f(-0.11, -0.83)]'; }
      parameters { real a, b; } model { target += f(a, b); } generated quantities { vector[4] expected = plain; })");
    for (const std::string& warning : model.get_core().get_warnings())
      EXPECT_FALSE(contains_substring(warning, "model.stan")) << warning;
    const auto at = evaluate_model(model, points);
    for (std::size_t i = 0; i < points.size(); ++i)
      EXPECT_NEAR(at[i].lp, at[i].values.at("expected")[i], 1e-9) << function;
  }
}

}  // namespace
}  // namespace lockstep::stan
