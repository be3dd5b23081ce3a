// How data that act through control flow, sizes and transformed data affect the prior/likelihood split.
#include <cmath>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

/// `transformed_data` is on line 2, the parameters on line 3, and `statements` on line 5.
Model make_test_model(const std::string& statements, const std::string& transformed_data = "",
                      const std::string& parameters = "") {
  return make_model(
      "functions { real repeat(real x, int n) { return n == 0 ? 0 : x + repeat(x, n - 1); }"
      " real tilt_lpdf(real x, real w) { return w * log(x); } }"
      " data { int N; int J; int k; real scale; array[N] int y; vector[N] x; }\n transformed data { " +
          transformed_data + " }\n parameters { real<lower=0, upper=1> p; vector<lower=0>[J] s; " + parameters +
          " }\n model { p ~ beta(2, 2);\n" + statements + " }",
      R"({"N": 3, "J": 2, "k": 3, "scale": 2.5, "y": [1, 2, 2], "x": [0.5, 1, 4]})");
}

std::string separate_prior(const Model& model) {
  return capture_error_message([&] { model.get_core().make_density({.likelihood = false}); });
}

double evaluate_at_origin(const target::Target& target) {
  const simd::LaneVector position(target.get_dimension());
  simd::Lanes value;
  target.make_evaluator()->evaluate(position.data(), &value, nullptr, 1);
  return value[0];
}

TEST(DataDependence, ATermThatDataSelectOrRepeatIsAmbiguous) {
  const std::pair<const char*, const char*> programs[] = {
      {"for (i in 1:k) target += log(p);", ""},
      {"for (i in k:3) target += log(p);", ""},
      {"for (i in 1:size(y)) target += log(p);", ""},
      {"for (e in x) target += log(p);", ""},
      {"for (n in 1:N) for (i in 1:y[n]) target += log(p);", ""},
      {"for (j in 1:J) target += log(p);", ""},
      {"int i = 0; while (i < k) { target += log(p); i += 1; }", ""},
      {"for (i in 1:9) { if (i > k) break; target += log(p); }", ""},
      {"for (e in y) { if (e == 1) continue; target += log(p); }", ""},
      {"for (e in y) if (e == 1) target += log(p);", ""},
      {"real product = 1; for (i in 1:k) product *= p; target += log(product);", ""},
      {"real lp = log(p); if (k == 0) lp = log1m(p); target += lp;", ""},
      {"real lp = 0; for (n in 1:N) lp += log(s[y[n]]); target += lp;", ""},
      {"target += log(s[y]);", ""},
      {"target += sum(rep_vector(log(p), k));", ""},
      {"target += num_elements(y) * log(p);", ""},
      {"target += sum(log(rep_vector(p, 9)[1:k]));", ""},
      {"target += repeat(log(p), k);", ""},
      {"target += count * log(p);", "int count = 0; for (e in y) if (e == 2) count += 1;"},
      {"for (i in 1:total) target += log(p);", "int total = sum(y);"},
      {"for (i in 1:k) p ~ beta(2, 1);", ""},
      {"for (i in 1:k) p ~ tilt(1);", ""},
      {"p ~ normal(x, 1);", ""},
      {"for (n in 1:N) s[y[n]] ~ exponential(1);", ""},
      {"real lp = normal_lpdf(p | 0, 1); for (i in 1:k) lp += log(p); target += lp;", ""},
      {"for (n in 1:N) target += -0.5 * log(2 * pi());", ""},
  };
  for (const auto& [statements, transformed_data] : programs) {
    EXPECT_TRUE(contains_substring(separate_prior(make_test_model(statements, transformed_data)),
                                   "model.stan:5: this statement could be prior or likelihood"))
        << statements;
  }
  const Model model = make_test_model("for (i in 1:k) target += log(p);");
  EXPECT_NEAR(evaluate_at_origin(*model.get_core().make_density(
                  {.jacobian = false, .prior = false, .split = {.likelihood_lines = {5}}})),
              3 * std::log(0.5), 1e-14);
}

TEST(DataDependence, LoopsOverParametersAndArgumentsFromDataLeaveAPrior) {
  const std::pair<const char*, const char*> programs[] = {
      {"for (j in 1:J) s[j] ~ exponential(scale);", ""},
      {"for (j in 1:J) target += -log(s[j]);", ""},
      {"for (j in 1:last) target += -square(s[j + 1] - s[j]);", "int last = J - 1;"},
      {"for (j in 1:size(s)) target += -s[j];", ""},
      {"for (e in s) target += -e;", ""},
      {"if (k > 0) s ~ exponential(1);", ""},
      {"target += normal_lpdf(log(p) | 0, scale) - log(p);", ""},
      {"s[1] ~ tilt(scale); s[2] ~ normal(0, sd(x));", ""},
      {"for (e in y) if (e == 1) 1 ~ bernoulli(p); target += -log(p);", ""},
  };
  for (const auto& [statements, transformed_data] : programs) {
    EXPECT_EQ(separate_prior(make_test_model(statements, transformed_data)), "nothing was thrown") << statements;
  }
}

TEST(DataDependence, ARejectionByObservationsDoesNotRestrictThePrior) {
  const Model model = make_test_model("if (s[1] < max(x)) reject(s[1]);\n x ~ normal(s[2], 1);");
  EXPECT_NEAR(evaluate_at_origin(*model.get_core().make_density({.jacobian = false, .likelihood = false})),
              std::log(1.5), 1e-14);
  EXPECT_TRUE(std::isnan(evaluate_at_origin(*model.get_core().make_density({.prior = false}))));
}

TEST(DataDependence, APriorFromObservationsIsNamed) {
  const auto find_dependence = [](const char* statements, const char* parameters, const Split& split = {}) {
    return make_test_model(statements, "", parameters)
        .get_core()
        .make_observations(split)
        .prior_dependence.value_or("none");
  };
  EXPECT_TRUE(contains_substring(find_dependence("x ~ uniform(0, t);", "real<lower=max(x)> t;"),
                                 "model.stan:3: a bound of the parameter t"));
  EXPECT_TRUE(contains_substring(find_dependence("t ~ normal(mean(x), 9); x ~ normal(t, 1);", "real t;"),
                                 "model.stan:5: this prior"));
  EXPECT_EQ(find_dependence("x ~ uniform(0, t);", "real<lower=max(x)> t;", {.prior_lines = {3}}), "none");
  EXPECT_EQ(find_dependence("t ~ normal(0, 1 / sd(x)); y ~ poisson(t * x);", "real<lower=min(x), upper=scale * N> t;"),
            "none");
}

TEST(DataDependence, AStatisticOfTheObservationsPreventsSimulation) {
  const auto find_obstacle = [](const char* statements, const char* transformed_data) {
    return make_test_model(statements, transformed_data)
        .get_core()
        .make_observations()
        .simulation_failure_reason.value_or("none");
  };
  const char* expected = "model.stan:5: the distribution depends on a statistic";
  EXPECT_TRUE(contains_substring(find_obstacle("x ~ normal(p, sd(x));", ""), expected));
  EXPECT_TRUE(contains_substring(find_obstacle("z ~ normal(p, 1);", "vector[N] z = (x - mean(x)) / sd(x);"), expected));
  EXPECT_TRUE(contains_substring(find_obstacle("y ~ poisson(p * total);", "real total = 0; for (e in y) total += e;"),
                                 expected));
  EXPECT_EQ(find_obstacle("log(x) ~ normal(p, 1);", ""), "none");
  EXPECT_EQ(find_obstacle("for (n in 2:N) x[n] ~ normal(p * x[n - 1], 1);", ""), "none");
  EXPECT_EQ(find_obstacle("y ~ poisson_log(p * centred);", "vector[N] centred = x - mean(x);"), "none");
  EXPECT_EQ(find_obstacle("total ~ poisson(N * p);", "int total = sum(y);"), "none");
}

}  // namespace
}  // namespace lockstep::stan
