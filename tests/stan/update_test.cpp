// An update either has the density of one fit of all rows, or is refused with the line.
#include <lockstep/builder.hpp>

#include "stan/support.hpp"
#include "stan/update/check_update.hpp"

namespace lockstep::stan {
namespace {

constexpr const char* kAccepted = "nothing was thrown";

/// Each block is on the line of its position, from 2.
struct Blocks {
  std::string transformed_data;
  std::string parameters;
  std::string transformed_parameters;
  std::string model;
};

StanProgram make_program(const Blocks& blocks,
                         const std::string& data = "int N; vector[N] x; vector[N] y; array[N] int k; real s;") {
  return StanProgram::from_source("data { " + data + " }\ntransformed data { " + blocks.transformed_data +
                                  " }\nparameters { real a; real b; " + blocks.parameters +
                                  " }\ntransformed parameters { " + blocks.transformed_parameters + " }\nmodel { " +
                                  blocks.model + " }");
}

Data make_rows(std::vector<double> x, std::vector<double> y, std::vector<double> k) {
  const auto row_count = static_cast<double>(x.size());
  return Data().set("N", row_count).set("x", std::move(x)).set("y", std::move(y)).set("k", std::move(k)).set("s", 2);
}

const Data kEarlierRows = make_rows({1, 2, 4}, {0.5, 1.5, 2}, {1, 0, 2});
const Data kNewRows = make_rows({7, 9, 8}, {3, 2.5, 4}, {3, 1, 1});
const Data kAllRows = make_rows({1, 2, 4, 7, 9, 8}, {0.5, 1.5, 2, 3, 2.5, 4}, {1, 0, 2, 3, 1, 1});

std::string try_update(const StanProgram& program, const Data& earlier = kEarlierRows, const Data& next = kNewRows,
                       const Split& split = {}, bool has_carried_values = false) {
  return capture_error_message([&] {
    check_update(program.get_syntax_tree(),
                 model::multiply_likelihoods(program.model(earlier), program.model(next), split),
                 {program.select_data(earlier), program.select_data(next), 0, split, has_carried_values});
  });
}

/// The difference of the log density between two points.
double compute_log_density_ratio(const Model& model) {
  const auto results =
      evaluate_model(model, {std::vector(model.dimension(), 0.3), std::vector(model.dimension(), -0.4)});
  return results[0].lp - results[1].lp;
}

TEST(UpdateCheck, AcceptsWhatEqualsOneFitOfAllRows) {
  const std::pair<Blocks, Split> programs[] = {
      {{.model = "a ~ normal(0, s); y ~ normal(a + b * x, s);"}, {}},
      {{.transformed_data = "vector[N] z = log(x) / s;", .model = "for (n in 1:N) y[n] ~ normal(a + b * z[n], 1);"},
       {}},
      {{.transformed_data = "vector[N] z; for (n in 1:N) z[n] = x[n] > 3 ? 1 : x[n];",
        .model = "log(y) ~ normal(a * z, 1);"},
       {}},
      {{.transformed_data = "real shift = normal_rng(0, 1);",
        .model = "a ~ normal(shift, 1); y ~ normal(a + shift, 1);"},
       {}},
      {{.transformed_data = "int total = sum(k);", .model = "total ~ poisson(N * exp(a));"}, {}},
      {{.transformed_parameters = "vector<lower=0>[N] rate = exp(a) + square(b) * x - 0.1; real c = s * a;",
        .model = "k ~ poisson(rate);"},
       {}},
      {{.parameters = "real<lower=0, upper=s> c;", .model = "for (n in 1:N) if (k[n] > 0) y[n] ~ normal(a, c);"}, {}},
      {{.model = "for (n in 1:N) target += log_mix(0.3, normal_lpdf(y[n] | a, 1), normal_lpdf(y[n] | b, 2));"}, {}},
      {{.model = "for (n in 1:N) for (i in 1:k[n]) target += a; target += -N * exp(a);"}, {.likelihood_lines = {5}}},
      {{.model = "target += -0.5 * dot_self(y - a) / exp(b) - 0.5 * N * b;"}, {.likelihood_lines = {5}}},
      {{.model = "real t = exp(a); while (t > 1) t /= 2; y ~ normal(t * x, 1);"}, {}},
  };
  for (const auto& [blocks, split] : programs) {
    SCOPED_TRACE(blocks.model);
    const StanProgram program = make_program(blocks);
    EXPECT_EQ(try_update(program, kEarlierRows, kNewRows, split), kAccepted);
    EXPECT_NEAR(compute_log_density_ratio(
                    model::multiply_likelihoods(program.model(kEarlierRows), program.model(kNewRows), split)),
                compute_log_density_ratio(program.model(kAllRows)), 1e-10);
  }
}

TEST(UpdateCheck, RefusesRowsThatInteract) {
  const std::pair<Blocks, const char*> programs[] = {
      {{.transformed_data = "vector[N] z = x - mean(x);", .model = "y ~ normal(a + b * z, 1);"}, "model.stan:2: 'z'"},
      {{.transformed_data = "real m = 0; for (e in x) m += e;", .model = "y ~ normal(a * x / m, 1);"},
       "model.stan:2: 'm'"},
      {{.transformed_data = "vector[N] z = y / sd(y);", .model = "z ~ normal(a, 1);"}, "model.stan:5: this likelihood"},
      {{.transformed_data = "array[N] real z = normal_rng(x, 1);", .model = "y ~ normal(a * to_vector(z), 1);"},
       "model.stan:2: 'z'"},
      {{.model = "y ~ normal(a + b * (x - x[1]), 1);"}, "model.stan:5: this likelihood"},
      {{.model = "y ~ normal(a * cumulative_sum(x), 1);"}, "model.stan:5: this likelihood"},
      {{.model = "y ~ normal(a, 1.0 / N);"}, "model.stan:5: this likelihood"},
      {{.model = "for (n in 1:N) y[n] ~ normal(a * n, 1);"}, "model.stan:5: this likelihood"},
      {{.model = "for (n in 2:N) y[n] ~ normal(a * y[n - 1], 1);"}, "model.stan:5: this likelihood"},
      {{.model = "y[1:2] ~ normal(a, 1);"}, "model.stan:5: this likelihood"},
      {{.model = "y ~ multi_normal(rep_vector(a, N), add_diag(rep_matrix(1, N, N), 1));"},
       "model.stan:5: this likelihood"},
      {{.model = "real t = exp(a); while (t > 1) t /= 2; y ~ normal(t * (x - mean(x)), 1);"},
       "model.stan:5: this likelihood"},
      {{.model = "a ~ normal(mean(y), 10); y ~ normal(a, 1);"}, "model.stan:5: this prior differs"},
      {{.model = "a ~ normal(0, sqrt(N)); y ~ normal(a, 1);"}, "model.stan:5: this prior depends on the rows"},
      {{.model = "if (a > max(x)) reject(a); y ~ normal(a, 1);"}, "model.stan:5: this check"},
      {{.model = "0 ~ normal(a, 1); y ~ normal(a, 1);"}, "model.stan:5: this likelihood is the same"},
      {{.parameters = "real<lower=min(x), upper=max(x)> c;", .model = "y ~ normal(c, 1);"}, "model.stan:3: a bound"},
      {{.parameters = "real<lower=a - max(x)> c;", .model = "y ~ normal(c, 1);"}, "model.stan:3: a bound"},
      {{.parameters = "vector[N] z;", .model = "z ~ normal(x, 1); y ~ normal(z, 1);"}, "model.stan:5: this prior"},
      {{.parameters = "vector[N] z;", .model = "z ~ std_normal(); y ~ normal(z, 1);"}, "model.stan:3: the parameter z"},
      {{.parameters = "vector[size(x)] z;", .model = "z ~ std_normal(); y ~ normal(z, 1);"}, "model.stan:3:"},
      {{.transformed_parameters = "real c = a - b * mean(x);", .model = "y ~ normal(a + b * x, 1);"},
       "model.stan:4: this transformed"},
  };
  for (const auto& [blocks, expected_message] : programs) {
    EXPECT_TRUE(contains_substring(try_update(make_program(blocks)), expected_message)) << blocks.model;
  }
}

TEST(UpdateCheck, RefusesAChangedScalarOfThePrior) {
  const std::pair<Blocks, const char*> programs[] = {
      {{.model = "a ~ normal(0, s);"}, "model.stan:5: this prior"},
      {{.transformed_data = "real precision = 1 / s;", .model = "a ~ normal(0, 1 / precision);"},
       "model.stan:5: this prior"},
      {{.model = "a ~ uniform(-1e3 * s, 1e3 * s);"}, "model.stan:5: this prior"},
      {{.model = "a ~ normal(0, 1) T[, 1e3 * s];"}, "model.stan:5: this prior"},
      {{.model = "if (s > 1) a ~ normal(0, 1);"}, "model.stan:5: this prior"},
      {{.model = "if (a > 1e3 * s) reject(a);"}, "model.stan:5: this check"},
      {{.parameters = "real<upper=s> c;"}, "model.stan:3: a bound"},
      {{.transformed_parameters = "real effect = s * b;", .model = "b ~ std_normal();"},
       "model.stan:4: this transformed"},
  };
  for (auto [blocks, expected_message] : programs) {
    blocks.model += " y ~ normal(a, 1);";
    const StanProgram program = make_program(blocks);
    EXPECT_EQ(try_update(program), kAccepted) << blocks.model;
    const std::string message = try_update(program, kEarlierRows, Data(kNewRows).set("s", 0.1));
    EXPECT_TRUE(contains_substring(message, expected_message));
    EXPECT_TRUE(contains_substring(message, "s changes from 2 to 0.1"));
  }
  const StanProgram known_noise = make_program({.parameters = "real<offset=s> c;", .model = "y ~ normal(c, s);"});
  EXPECT_EQ(try_update(known_noise, kEarlierRows, Data(kNewRows).set("s", 0.1)), kAccepted);
}

TEST(UpdateCheck, ExchangesRowsOfAFixedSize) {
  const std::string data = "vector[3] x; vector[3] y;";
  EXPECT_EQ(try_update(make_program(
                {.transformed_parameters = "vector[3] mu = a + b * log(x);", .model = "y ~ normal(mu, 1);"}, data)),
            kAccepted);
  EXPECT_TRUE(contains_substring(try_update(make_program({.model = "y ~ normal(a + b * (x - mean(x)), 1);"}, data)),
                                 "model.stan:5: this likelihood"));
  EXPECT_EQ(
      try_update(make_program(
          {.parameters = "vector[3] mu;", .model = "y ~ multi_normal(mu, add_diag(rep_matrix(1, 3, 3), 1));"}, data)),
      kAccepted);
  const StanProgram groups = make_program({.parameters = "vector[3] mu;", .model = "y ~ normal(mu, x);"}, data);
  EXPECT_TRUE(contains_substring(try_update(groups), "model.stan:3: the parameter mu"));
  EXPECT_EQ(try_update(groups, kEarlierRows, kNewRows, {.prior_lines = {3}}), kAccepted);
}

TEST(UpdateCheck, ConcatenatesTheRowAxisOfEachArray) {
  const StanProgram program = make_program(
      {.parameters = "vector[K] beta;", .model = "real scale = sum(grid); y ~ normal(X' * beta + Z * beta, scale);"},
      "int N; int K; int G; matrix[K, N] X; matrix[N, K] Z; vector[N] y; vector[G] grid;");
  const Data shared = Data().set("K", 2).set("G", 2).set("grid", {1, 2});
  EXPECT_EQ(
      try_update(
          program, Data(shared).set("N", 1).set("X", {1, 2}, {2, 1}).set("Z", {3, 4}, {1, 2}).set("y", {5.0}, {1}),
          Data(shared).set("N", 2).set("X", {6, 7, 8, 9}, {2, 2}).set("Z", {2, 3, 5, 7}, {2, 2}).set("y", {1, 3})),
      kAccepted);
}

TEST(UpdateCheck, CountsScalarObservationsOnlyIfTheyAreNew) {
  const Data counts = Data().set("k", 3).set("n", 10);
  EXPECT_EQ(try_update(make_program({.model = "k ~ binomial_logit(n, a);"}, "int k; int n;"), counts,
                       Data(counts).set("n", 12)),
            kAccepted);
  const StanProgram formula =
      make_program({.model = "for (i in 1:k) target += a; target += -n * log1p_exp(a);"}, "int k; int n;");
  EXPECT_TRUE(contains_substring(try_update(formula, counts, counts),
                                 "model.stan:5: this statement could be prior or likelihood"));
  EXPECT_EQ(try_update(formula, counts, Data(counts).set("n", 12), {.likelihood_lines = {5}}), kAccepted);
  EXPECT_TRUE(contains_substring(
      try_update(formula, counts, Data(counts).set("n", 12), {.likelihood_lines = {5}}, true), "would count twice"));
}

}  // namespace
}  // namespace lockstep::stan
