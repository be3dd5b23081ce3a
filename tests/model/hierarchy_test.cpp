// Exact laws of the non-centred coordinates: they are one to one, and carry the density with its Jacobian.
#include "target/hierarchy.hpp"

#include <Eigen/LU>
#include <lockstep/stan.hpp>
#include <random>

#include "model/evaluation.hpp"

namespace lockstep::test {
namespace {

/// Its coordinates are x, then mu, then log tau.
Model make_hierarchical_model(const std::string& statements, const std::string& declaration = "vector[8] x;") {
  return StanProgram::from_source("parameters { " + declaration + " real mu; real<lower=0> tau; } model { " +
                                  statements + " }")
      .model({});
}

std::vector<double> draw_normals(std::size_t count, std::mt19937& random) {
  std::vector<double> values(count);
  for (double& value : values) value = std::normal_distribution(0.0, 0.7)(random);
  return values;
}

double estimate_log_jacobian(const target::Map& map, const std::vector<double>& z) {
  const auto d = static_cast<Eigen::Index>(z.size());
  Eigen::MatrixXd jacobian(d, d);
  for (Eigen::Index j = 0; j < d; ++j) {
    std::vector<double> above = z;
    std::vector<double> below = z;
    above[j] += 1e-6;
    below[j] -= 1e-6;
    jacobian.col(j) = (Eigen::VectorXd::Map(evaluate_map(map, above).data(), d) -
                       Eigen::VectorXd::Map(evaluate_map(map, below).data(), d)) /
                      2e-6;
  }
  return std::log(std::abs(jacobian.determinant()));
}

void expect_change_of_coordinates(const Model& model, std::size_t coordinate_count) {
  const target::Target& centred = model.get_core().get_target();
  ASSERT_NE(centred.get_hierarchy(), nullptr);
  EXPECT_EQ(centred.get_hierarchy()->find_group_level_coordinates().coordinates.size(), coordinate_count);
  std::mt19937 random(1);
  std::vector<target::GaussianSite> sites;
  for (const double x : draw_normals(model.dimension(), random)) sites.push_back({std::max(0.0, x), 2 * x});
  const target::NonCentredTarget non_centred = centred.get_hierarchy()->make_non_centred_target(sites);

  const std::vector<double> z = draw_normals(model.dimension(), random);
  std::vector<double> x = evaluate_map(*non_centred.to_model, z);
  const double log_jacobian = x.back();
  x.pop_back();
  EXPECT_NE(x, z);
  EXPECT_NEAR(log_jacobian, estimate_log_jacobian(*non_centred.to_model, z), 1e-6);
  EXPECT_NEAR(evaluate_log_density(*non_centred.target, z), evaluate_log_density(centred, x) + log_jacobian, 1e-10);
  const std::vector<double> back = evaluate_map(*non_centred.from_model, x);
  for (std::size_t i = 0; i < z.size(); ++i) EXPECT_NEAR(back[i], z[i], 1e-10);
}

TEST(Hierarchy, EachFormIsAChangeOfCoordinates) {
  const std::pair<const char*, std::size_t> forms[] = {
      {"x ~ normal(mu, tau); 1 ~ normal(x, 2);", 8},
      {"target += student_t_lpdf(x | 4, 1, 2 * tau); x ~ cauchy(mu, tau);", 8},
      {"x[:4] ~ double_exponential(0, tau); target += log_mix(0.3, cauchy_lpdf(x[5:] | mu, tau), -9);", 4},
      {"x[1] ~ normal(0, tau); x[2:] ~ normal(exp(normal_lpdf(x[1] | 0, tau)), 2 * tau);", 8},
      {"x[:7] ~ normal(0.9 * x[2:], tau);", 7},
      {"mu ~ logistic(0, tau); x[2:] ~ normal(mu, exp(x[1])); x[1] ~ normal(mu, tau);", 9},
      {"x[1] ~ normal([1, 2, 3, 4, 5, 6, 7] * x[2:], tau);", 1},
      {"x[1] ~ normal(inverse(rep_matrix(mu, 20, 20) + 50 * identity_matrix(20))[1, 2], tau);", 1},
      {"x[2:] ~ normal(x[:7], tau); x[1] ~ normal(x[8], tau); mu ~ normal(mu / 2, tau);", 9},
  };
  for (const auto& [statements, coordinate_count] : forms) {
    SCOPED_TRACE(statements);
    expect_change_of_coordinates(make_hierarchical_model(statements), coordinate_count);
  }
  expect_change_of_coordinates(make_hierarchical_model("x ~ lognormal(mu, tau);", "vector<lower=0>[8] x;"), 8);
}

TEST(Hierarchy, ExactSitesMakeAConjugateCoordinateStandardNormal) {
  const Model model = make_hierarchical_model("x ~ normal(mu, tau); 3 ~ normal(x, 0.5);");
  const target::NonCentredTarget non_centred = model.get_core().get_target().get_hierarchy()->make_non_centred_target(
      std::vector<target::GaussianSite>(10, {.precision = 4, .slope = 12}));
  for (const double log_tau : {-200.0, -9.0, 0.0, 9.0}) {
    const std::vector<double> z{-2, -1, 0, 0.5, 1, 1.5, 2, 3, 0.7, log_tau};
    const std::vector<double> gradient = evaluate_gradient(*non_centred.target, z);
    for (std::size_t i = 0; i < 8; ++i) EXPECT_NEAR(gradient[i], -z[i], 1e-9) << log_tau;
  }
}

TEST(Hierarchy, AScaleOutOfRangeIsStillRejected) {
  const Model model = make_hierarchical_model("x ~ normal(0, mu);");
  const target::NonCentredTarget non_centred =
      model.get_core().get_target().get_hierarchy()->make_non_centred_target(std::vector<target::GaussianSite>(10));
  EXPECT_TRUE(std::isfinite(evaluate_log_density(*non_centred.target, std::vector(10, 0.5))));
  EXPECT_FALSE(std::isfinite(evaluate_log_density(*non_centred.target, std::vector(10, -0.5))));
}

TEST(Hierarchy, AProductOfDataSetsCountsEachPriorOnce) {
  const StanProgram program = StanProgram::from_source(R"(
    data { real y; real most; }
    parameters { vector[3] x; real<upper=most> mu; real<lower=0> tau; }
    model { 2 * mu ~ normal(0, 3); x ~ normal(2 * mu, most * tau); y ~ normal(x, 1); })");
  const auto given = [&](double y) { return program.model(Data().set("y", y).set("most", 4)); };
  expect_change_of_coordinates(model::multiply_likelihoods(given(1), given(-2)), 3);
}

TEST(Hierarchy, TheRemainderExcludesTheGroupLevelPriors) {
  const Model model = make_hierarchical_model("x ~ normal(mu, tau); 3 ~ normal(x, 0.5);");
  const auto rest = model.get_core().get_target().get_hierarchy()->find_group_level_coordinates().remaining_density;
  EXPECT_NEAR(evaluate_log_density(*rest, {1, 1, 1, 1, 1, 1, 1, 1, 5, 0.25}),
              8 * compute_normal_log_density(3, 1, 0.5) + 0.25, 1e-12);
}

TEST(Hierarchy, NeedsAnUnconditionalPriorWithAnUnknownScale) {
  for (const char* statements :
       {"x ~ normal(mu, 2);", "2 * x ~ normal(mu, tau);", "1 ~ normal(mu, tau);", "if (mu > 0) x ~ normal(0, mu);"}) {
    EXPECT_EQ(make_hierarchical_model(statements).get_core().get_target().get_hierarchy(), nullptr) << statements;
  }
  EXPECT_EQ(
      make_hierarchical_model("x ~ normal(mu, tau);").get_core().make_density({.jacobian = false})->get_hierarchy(),
      nullptr);
}

}  // namespace
}  // namespace lockstep::test
