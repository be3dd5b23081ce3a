// The points that Stan rejects, the semantics of its loops and ints, and the warnings about dropped constants.
#include <algorithm>
#include <cmath>
#include <lockstep/builder.hpp>
#include <numbers>

#include "math/context.hpp"
#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

Model make_model_of_x(const std::string& transformed_parameters, const std::string& statements,
                      const std::string& functions = "") {
  return make_model("functions { " + functions + " } parameters { real x; }\n transformed parameters { " +
                    transformed_parameters + " }\n model { x ~ std_normal();\n " + statements + " }");
}

/// Appending this statement makes a model untraceable without changing its density.
constexpr const char* kUntraceableLoop = " { real t = abs(x); while (t > 1) t /= 2; }";

double compute_value_only(const Model& model, double x) {
  const simd::Lanes position = simd::broadcast(x);
  simd::Lanes value;
  model.get_core().get_target().make_evaluator()->evaluate(&position, &value, nullptr, 1);
  return value[0];
}

TEST(DomainChecks, RejectThePointWhateverUsesTheValue) {
  // Each is valid at x = 0.5, and throws in Stan at x = 2.
  const std::pair<const char*, const char*> programs[] = {
      {"real unused = log1m(x);", ""},
      {"vector[2] unused = log1m([0, x]');", ""},
      {"real<lower=0> root = sqrt(1 - x);", ""},
      {"real unused = normal_lpdf(0 | 0, 1 - x);", ""},
      {"", "real unused = log1m(x);"},
      {"", "if (log1m(x) > 0) target += 1;"},
      {"", "target += log1m(x) < -9;"},
      {"", "target += fmax(log1m(x), -5);"},
      {"", "target += x < 1 ? 0 : is_nan(log1m(x));"},
      {"", "target += 0 * log1m(x);"},
      {"", "target += 0 * log(1 - x);"},
      {"", "target += pow(log1m(x), 0);"},
      {"", "real value = log1m(x); value = 0; target += value;"},
      {"", "real value = log1m(x); if (x < 1) target += value;"},
      {"", "target += log_mix(0.5, exponential_lpdf(1 - x | 1), normal_lpdf(x | 0, 1));"},
      {"", "target += fmax(gamma_lpdf(1 - x | 2, 1), -3);"},
      {"", "target += exponential_lccdf(1 - x | 1);"},
      {"", "1 ~ exponential(1) T[1 - x, ];"},
      {"", "target += log_mix(x, -1, -2) > 0;"},
  };
  for (const auto& [transformed_parameters, statements] : programs) {
    for (const std::string suffix : {"", kUntraceableLoop}) {
      SCOPED_TRACE(transformed_parameters + (statements + suffix));
      const Model model = make_model_of_x(transformed_parameters, statements + suffix);
      const auto results = evaluate_model(model, {{0.5}, {2}});
      EXPECT_TRUE(std::isfinite(results[0].lp));
      EXPECT_FALSE(std::isfinite(results[1].lp));
      EXPECT_FALSE(std::isfinite(compute_value_only(model, 2)));
    }
  }
}

TEST(DomainChecks, ApplyOnlyWhereStanEvaluatesThem) {
  const std::pair<const char*, const char*> programs[] = {
      {"real unchecked = sqrt(1 - x);", ""},
      {"real never_assigned;", ""},
      {"", "if (x < 1) { real unused = log1m(x); }"},
      {"", "real unused = x < 1 ? log1m(x) : 0;"},
      {"", "int unused = x < 1 && log1m(x) > 0;"},
      {"", "int unused = x > 1 || normal_lpdf(0 | 0, 1 - x) > 0;"},
      {"", "for (i in 1:2) { if (x > 1) break; real unused = log1m(x); }"},
  };
  for (const auto& [transformed_parameters, statements] : programs) {
    EXPECT_NEAR(evaluate_model(make_model_of_x(transformed_parameters, statements), {{2}})[0].lp,
                -2 - 0.5 * std::log(2 * std::numbers::pi), 1e-14)
        << transformed_parameters << statements;
  }
}

TEST(DomainChecks, CoverTheOperandsOfPrint) {
  const auto results = evaluate_model(make_model_of_x("", "print(log1m(x));"), {{0.5}, {2}});
  EXPECT_TRUE(std::isfinite(results[0].lp));
  EXPECT_FALSE(std::isfinite(results[1].lp));
}

TEST(DomainChecks, CostNothingWhenTheirNanReachesTheDensity) {
  const auto get_cost = [](bool is_checked, Real (*use)(Real)) {
    const Model model([=](Builder& b) {
      const Real value = log(b.parameter("x"));
      if (is_checked) b.get_math_context().reject_if_nan(value);
      b.add(use(value));
    });
    return model.get_core().get_target().get_traits().density_cost;
  };
  const auto propagate = [](Real x) { return log_sum_exp(square(x), 1); };
  const auto hide = [](Real x) { return max(x, 1); };
  EXPECT_EQ(get_cost(true, propagate), get_cost(false, propagate));
  EXPECT_GT(get_cost(true, hide), get_cost(false, hide));
}

TEST(DomainChecks, RejectCrossingBoundsWithoutTheJacobian) {
  const Model model = make_model("parameters { real a; real<lower=a, upper=1> b; }");
  const auto density = model.get_core().make_density({.jacobian = false});
  const simd::LaneVector position{{{0.5, 2}}, {{0, 0}}};
  simd::Lanes values;
  density->make_evaluator()->evaluate(position.data(), &values, nullptr, 3);
  EXPECT_EQ(values[0], 0);
  EXPECT_TRUE(std::isnan(values[1]));
}

TEST(DomainChecks, MakeAllGeneratedQuantitiesNan) {
  const auto results = evaluate_model(
      make_model("parameters { real x; } generated quantities { real copy = x; int is_small = log1m(x) < 0; }"),
      {{0.5}, {2}});
  EXPECT_EQ(results[0].values.at("copy")[0], 0.5);
  EXPECT_TRUE(std::isnan(results[1].values.at("copy")[0]));
}

TEST(DomainChecks, FailInTransformedData) {
  EXPECT_TRUE(
      contains_substring(capture_model_error("transformed data {\n int unused = log1m(2) < 0; }"), "model.stan:2:"));
}

TEST(Explanations, NameTheLineAndTheValue) {
  const auto explain = [](const std::string& transformed_parameters, const std::string& statements) {
    return make_model_of_x(transformed_parameters, statements)
        .get_core()
        .get_target()
        .explain_non_finite_density(std::vector{2.5});
  };
  const std::string unused = explain("real unused = log1m(x);", "");
  EXPECT_TRUE(contains_substring(unused, "model.stan:2:"));
  EXPECT_TRUE(contains_substring(unused, "2.5"));
  for (const char* use : {"target += root[2];", "1 ~ normal(root, 1);"}) {
    const std::string propagated = explain("vector[2] root = sqrt([1, 1 - x]');", use);
    EXPECT_TRUE(contains_substring(propagated, "model.stan:4:"));
    EXPECT_TRUE(contains_substring(propagated, "model.stan:2:44: the first NaN is the result of 'sqrt' for (-1.5)"));
  }
  EXPECT_TRUE(contains_substring(make_model("parameters {\n real<lower=0> s; }")
                                     .get_core()
                                     .get_target()
                                     .explain_non_finite_density(std::vector{-kInfinity}),
                                 "model.stan:2: the parameter s is 0"));
}

TEST(DroppedConstants, AreAnnouncedWhereTheyChangeThePosterior) {
  const std::string functions =
      "real f_lpdf(real y, real s) { return normal_lupdf(y | 0, s); }"
      "real g_lpdf(real y, real s) { return normal_lpdf(y | 0, s); }"
      "void add_lp(real y) { y ~ normal(0, 2); }";
  const auto has_warning = [&](const std::string& statements) {
    const std::vector<std::string> warnings = make_model_of_x("", statements, functions).get_core().get_warnings();
    return std::ranges::any_of(
        warnings, [](const std::string& warning) -> bool { return contains_substring(warning, "Stan drops it"); });
  };
  for (const std::string statements :
       {"if (x > 0) 1 ~ normal(x, 2);", "if (x > 0) target += normal_lupdf(1 | x, 2);",
        "target += x > 0 ? poisson_lupmf(3 | exp(x)) : 0;",
        "target += log_mix(0.3, normal_lupdf(1 | x, 1), normal_lpdf(1 | x, 5));",
        "vector[2] lp; for (k in 1:2) lp[k] = normal_lupdf(1 | x, k); target += log_sum_exp(lp);",
        "target += log_mix(inv_logit(x), normal_lupdf(1 | 0, 1), normal_lupdf(1 | 0, 5));",
        "target += inv_logit(x) * normal_lupdf(1 | x, 1);",
        "real lp = normal_lupdf(1 | x, 2); if (x > 0) target += lp;", "if (x > 0) x ~ f(2);",
        "target += log_sum_exp(f_lupdf(x | 2), -3);", "if (x > 0) add_lp(x);",
        "{ real t = abs(x); while (t > 1) t /= 2; } if (x > 90) 1 ~ normal(x, 2);"}) {
    EXPECT_TRUE(has_warning(statements)) << statements;
  }
  for (const std::string statements :
       {"if (x > 0) target += normal_lpdf(1 | x, 2);", "target += normal_lupdf(1 | x, 2);",
        "real lp = 0; for (k in 1:3) lp += 0.5 * normal_lupdf(k | x, 2); target += lp / 2 - x;",
        "target += log_mix(0.3, normal_lpdf(1 | x, 1), normal_lpdf(1 | x, 5));", "if (x > 0) target += f_lpdf(x | 2);",
        "if (x > 0) x ~ g(2);", "if (x > 9) reject(x); add_lp(x);"}) {
    EXPECT_FALSE(has_warning(statements)) << statements;
  }
}

double evaluate_transformed_data(const std::string& statements) {
  const Model model =
      make_model("transformed data { real r = 0; " + statements + " } generated quantities { real out = r; }");
  return evaluate_model(model, {{}})[0].values.at("out")[0];
}

TEST(Loops, ReadAContainerVariableInPlace) {
  EXPECT_EQ(evaluate_transformed_data("vector[3] v = [1, 2, 3]'; for (e in v) { r += e; v[3] = 10; }"), 13);
  EXPECT_EQ(evaluate_transformed_data("matrix[2, 2] m = [[1, 2], [3, 4]]; for (e in m) { r += e; m *= 2; }"), 49);
  EXPECT_EQ(evaluate_transformed_data("vector[3] v = [1, 2, 3]'; for (e in v[1:3]) { r += e; v[3] = 10; }"), 6);
}

// The loop ends at the first i with i > N_i. For N_i uniform on {1, 2, 3} the count has the mean 1 + 2/3 + 2/9, where a
// bound that is drawn once would give 2.
TEST(Loops, DrawTheirUpperBoundBeforeEachIteration) {
  EXPECT_NEAR(evaluate_transformed_data("for (k in 1:10000) for (i in 1:discrete_range_rng(1, 3)) r += 1e-4;"),
              17.0 / 9, 0.03);
}

TEST(Arithmetic, KeepsTheSignOfZero) {
  EXPECT_EQ(evaluate_transformed_data("r = 1 / -0.0;"), -kInfinity);
  EXPECT_EQ(evaluate_transformed_data("real zero = 0; r = 1 / -zero;"), -kInfinity);
  EXPECT_EQ(evaluate_transformed_data("r = 1.0 / -0;"), kInfinity);
}

TEST(Arithmetic, WrapsIntsRoundWithAWarning) {
  EXPECT_EQ(evaluate_transformed_data("r = 2147483647 + 2;"), -2147483647);
  EXPECT_EQ(evaluate_transformed_data("r = 2147483647 * 2147483645;"), 3);
  EXPECT_EQ(evaluate_transformed_data("r = sum({2147483647, 2147483647, 9});"), 7);
  EXPECT_EQ(evaluate_transformed_data("r = 2147483647.0 + 2;"), 2147483649.0);
  const Model model = make_model("data { int N; } transformed data {\n int pairs = N * N; }", R"({"N": 70000})");
  EXPECT_TRUE(
      contains_substring(model.get_core().get_warnings().at(0), "model.stan:2: the operator '*' overflows an int"));
}

}  // namespace
}  // namespace lockstep::stan
