// A point is rejected exactly where Stan throws, whether or not a NaN would reach the log density.
#include <fmt/core.h>

#include <cmath>
#include <lockstep/distributions.hpp>
#include <lockstep/functions.hpp>

#include "graph/graph.hpp"
#include "model/plain_builder.hpp"
#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

/// `expression` is a function of the unbounded parameter `x`. The data are `zero`, `count` = 0 and `negative` = -1.
struct DomainCase {
  const char* expression;
  double valid_x;
  double invalid_x;
};

/// The log density at both points of a program with the given statements after its parameters.
std::vector<PointResult> evaluate_domain_case(const DomainCase& domain_case, const std::string& blocks) {
  const Model model = make_model("data { real zero; int count; real negative; } parameters { real x; } " + blocks,
                                 R"({"zero": 0, "count": 0, "negative": -1})");
  return evaluate_model(model, {{domain_case.valid_x}, {domain_case.invalid_x}});
}

constexpr DomainCase kThrowingCases[] = {
    {"neg_binomial_2_lpmf(0 | x, 20)", 1, -2.68},
    {"neg_binomial_2_lpmf(count | x, 20)", 1, -2.68},
    {"neg_binomial_2_lpmf(0 | fmax(x, 0), 20)", 1, -1},
    {"neg_binomial_2_log_lpmf(0 | 1, x)", 1, -0.5},
    {"neg_binomial_2_log_glm_lpmf({0} | [[1]], 0, [1]', x)", 1, -0.5},
    {"poisson_lpmf(0 | x)", 1, -1},
    {"poisson_lccdf(-1 | x)", 1, -1},
    {"binomial_lpmf(0 | 0, x)", 0.5, 1.5},
    {"binomial_lpmf(3 | 3, x)", 0.5, 1.5},
    {"bernoulli_lpmf(0 | x)", 0.5, -0.5},
    {"normal_lpdf(0 | 0, x > 0 ? x : zero)", 1, -1},
    {"normal_lpdf(0 | log(fmax(x, 0)), 1)", 1, -1},
    {"normal_lpdf(0 | 0, sqrt(x))", 1, -1},
    {"normal_lcdf(0 | 0, x)", 1, -1},
    {"uniform_lpdf(sqrt(x) | 0, 2)", 1, -1},
    {"weibull_lpdf(1 | 1, x)", 1, -1},
    {"gamma_lpdf(1 | x, 1)", 1, -1.5},
    {"gamma_lpdf(x | 1, 1)", 1, -1},
    {"exponential_lpdf(x | 1)", 1, -1},
    {"exponential_lccdf(x | 1)", 1, -1},
    {"exponential_cdf(x | 1)", 1, -1},
    {"lognormal_lpdf(-negative - x | 0, 1)", 0.5, 2},
    {"beta_lpdf(x | 1, 1)", 0.5, 1.5},
    {"beta_lcdf(x | 2, 2)", 0.5, 1.5},
    {"pareto_lccdf(x | 1, 2)", 0.5, -1},
    {"pareto_type_2_lpdf(1 | x, 1, 2)", 0.5, 2},
    {"von_mises_lcdf(x | 0, 1)", 1, 4},
    {"categorical_lpmf(1 | [x, 1 - x]')", 0.5, 1.5},
    {"multi_normal_lpdf([0, 0]' | [0, 0]', diag_matrix([x, 1]'))", 1, -1},
    {"multi_normal_cholesky_lpdf([0, 0]' | [0, 0]', [[1, fmin(x, 0)], [0, 1]])", 1, -1},
    {"log1m(x)", 0.5, 1.5},
    {"sum(log1m([x, 0]))", 0.5, 1.5},
    {"log1p(x)", 0.5, -1.5},
    {"acosh(x)", 2, 0.5},
    {"atanh(x)", 0.5, 2},
    {"inv_Phi(x)", 0.5, 2},
    {"Phi(sqrt(x))", 1, -1},
    {"log_mix(x, 0, 0)", 0.5, 1.5},
    {"log_mix([x, 0.5], [0, 0])", 0.5, 1.5},
    {"lbeta(x, 1)", 1, -0.5},
    {"lchoose(3, x)", 1, 4.5},
    {"gamma_q(1, x)", 1, -1},
    {"inc_beta(1, 1, x)", 0.5, 2},
    {"log_rising_factorial(x, 0)", 1, -1},
    {"lambert_w0(x)", 1, -1},
    {"cholesky_decompose(diag_matrix([x, 1]'))[2, 2]", 1, -1},
    {"lower_upper_bound_constrain(0.3, 0, x)", 1, -1},
};

TEST(SlowDomainChecks, RejectWhereverTheResultGoes) {
  for (const DomainCase& domain_case : kThrowingCases) {
    for (const char* blocks : {"transformed parameters {{ real unused = {}; }} model {{ }}",
                               "model {{ target += log_sum_exp(0, {}); }}", "model {{ target += fmax(0, {}); }}"}) {
      const std::string text = fmt::format(fmt::runtime(blocks), domain_case.expression);
      const std::vector<PointResult> actual = evaluate_domain_case(domain_case, text);
      EXPECT_TRUE(std::isfinite(actual[0].lp)) << text;
      EXPECT_FALSE(actual[1].lp > -kInfinity) << text;
    }
  }
}

TEST(DomainChecks, ApplyOnlyUnderTheirPathCondition) {
  const auto actual = evaluate_domain_case({"", 3, 1.5}, "model { if (x < 2) { real unused = log1m(x); } }");
  EXPECT_EQ(actual[0].lp, 0);
  EXPECT_TRUE(std::isnan(actual[1].lp));
}

TEST(DomainChecks, AcceptWhatStanEvaluatesWithoutThrowing) {
  for (const char* expression : {"uniform_lpdf(x | 0, 2)", "inv_gamma_lpdf(x | 2, 2)", "weibull_lpdf(x | 2, 2)",
                                 "pareto_lpdf(x | 0.5, 2)", "poisson_lpmf(1 | fmax(x, 0))", "uniform_lcdf(x | 0, 2)",
                                 "lognormal_lpdf(fmax(x, 0) | 0, 1)", "exponential_lpdf(negative | exp(x))"}) {
    const std::string text = fmt::format("model {{ target += log_sum_exp(0, {}); }}", expression);
    EXPECT_EQ(evaluate_domain_case({expression, 1, -1}, text)[1].lp, 0) << text;
  }
  for (const char* expression : {"log(x)", "sqrt(x)", "logit(x)", "x ^ 0.3", "log1m_exp(-x)", "log1p(sqrt(x))"}) {
    const std::string text = fmt::format("transformed parameters {{ real unused = {}; }}", expression);
    EXPECT_EQ(evaluate_domain_case({expression, 0.5, -1}, text)[1].lp, 0) << text;
  }
}

TEST(DomainChecks, RejectATruncationBoundOutsideTheSupport) {
  const auto actual = evaluate_domain_case({"", 0.5, -0.5}, "model { 1 ~ exponential(2) T[x, ]; }");
  EXPECT_NEAR(actual[0].lp, std::log(2) - 1, 1e-14);
  EXPECT_TRUE(std::isnan(actual[1].lp));
}

TEST(DomainChecks, RejectNanInABoundedTransformedParameter) {
  const auto actual = evaluate_domain_case({"", 1, -1}, "transformed parameters { real<lower=0> s = sqrt(x); }");
  EXPECT_EQ(actual[0].lp, 0);
  EXPECT_TRUE(std::isnan(actual[1].lp));
}

TEST(DomainChecks, NameTheFunctionAndTheValue) {
  EXPECT_TRUE(contains_substring(capture_model_error("transformed data { real y = log1m(2); }"),
                                 "log1m: the argument is 2, but must be at most 1"));
}

TEST(DomainChecks, AreNotTracedWhereTheyHoldByConstruction) {
  graph::Graph graph;
  const graph::Recording recording(graph);
  const auto builder = model::make_plain_builder(1);
  const Real location = graph.add_input();
  const Real weight = inv_logit(graph.add_input());
  Real variance = exp(graph.add_input());
  for (int step = 0; step < 50; ++step) variance = 0.1 + weight * square(location - step) + (1 - weight) * variance;
  builder->log_density(1.5, normal(location / variance, sqrt(variance)));
  builder->log_density(2.0, binomial(5, weight * (1 - weight)));
  for (graph::NodeId id = 1; id < graph.size(); ++id) EXPECT_FALSE(is_condition(graph[id].op)) << "node " << id;
}

TEST(Operators, PowerAppliesToEachElement) {
  const Model model = make_model(R"(
    parameters { vector[2] v; }
    transformed parameters {
      vector[2] squares = v ^ 2;
      row_vector[2] powers = 2 ^ v';
      array[2] real from_ints = {2, 3} ^ v[2];
      vector[2] pairs = v .^ v + v ^ v;
      matrix[1, 2] negated = -[v'] ^ 2;
    }
    model { target += sum(v ^ 2); })");
  const PointResult actual = evaluate_model(model, {{3, 2}})[0];
  const std::map<std::string, std::vector<double>> expected{
      {"squares", {9, 4}}, {"powers", {8, 4}}, {"from_ints", {4, 9}}, {"pairs", {54, 8}}, {"negated", {-9, -4}}};
  for (const auto& [name, values] : expected) {
    for (std::size_t i = 0; i < 2; ++i) EXPECT_NEAR(actual.values.at(name).at(i), values[i], 1e-13) << name;
  }
  EXPECT_EQ(actual.gradient, (std::vector<double>{6, 4}));
}

TEST(Operators, OnlyARealHasANegativeZero) {
  const Model model =
      make_model("parameters { real x; } transformed parameters { real a = 1 / -0.0; real b = 1.0 / -0; }");
  const PointResult actual = evaluate_model(model, {{0}})[0];
  EXPECT_EQ(actual.values.at("a")[0], -kInfinity);
  EXPECT_EQ(actual.values.at("b")[0], kInfinity);
}

}  // namespace
}  // namespace lockstep::stan
