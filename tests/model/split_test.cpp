// The prior/likelihood split, the observations, and one program over several data sets.
#include <numeric>

#include "model/evaluation.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::test {
namespace {

/// A mean whose prior has arguments from the data, followed by `add_statement` at line 7.
Model make_model_with_statement(const std::function<void(Builder&, Real mu, const std::vector<Real>& y)>& add_statement,
                                std::vector<double> y = {0.5, 2}) {
  const auto define = [add_statement](Builder& b) {
    const Real mu = b.parameter("mu", below(b.data("limit")[0]));
    b.set_statement_provider([] { return StatementInfo{{"m.stan", 6}}; });
    b.add(mu, normal(b.data("guess")[0], 3));
    b.set_statement_provider([] { return StatementInfo{{"m.stan", 7}}; });
    add_statement(b, mu, b.data("y"));
    b.derived("last", b.data("y").back() - mu);
  };
  return Model(define, Data().set("limit", 2).set("guess", -1).set("y", std::move(y)));
}

void add_normal_likelihood(Builder& b, Real mu, const std::vector<Real>& y) { b.add(y, normal(mu, 1)); }

const std::vector kPositionOfOne{0.0};
const double kPrior = compute_normal_log_density(1, -1, 3);
const double kLikelihood = compute_normal_log_density(0.5, 1, 1) + compute_normal_log_density(2, 1, 1);

double evaluate_prior(const Model& model, const Split& split = {}) {
  return evaluate_log_density(*model.get_core().make_density({.likelihood = false, .split = split}), kPositionOfOne);
}
double evaluate_likelihood(const Model& model, const Split& split = {}) {
  return evaluate_log_density(*model.get_core().make_density({.prior = false, .split = split}), kPositionOfOne);
}

TEST(Split, DistributionsOfDataAreLikelihoodHoweverTheyAreAdded) {
  const Model tilde = make_model_with_statement(add_normal_likelihood);
  const Model added =
      make_model_with_statement([](Builder& b, Real mu, auto& y) { b.add(b.log_density(y, normal(mu, 1))); });
  const Model mixture = make_model_with_statement([](Builder& b, Real mu, auto& y) {
    for (const Real x : y) b.add(log_mix(0.3, b.log_density(x, normal(mu, 1)), b.log_density(x, normal(2 - mu, 1))));
  });
  for (const Model& model : {tilde, added, mixture}) {
    EXPECT_NEAR(evaluate_prior(model), kPrior, 1e-14);
    EXPECT_NEAR(evaluate_likelihood(model), kLikelihood, 1e-14);
    EXPECT_EQ(model.get_core().make_observations().simulation_failure_reason.value_or("").starts_with("m.stan:7: "),
              &model.get_core() == &mixture.get_core());
  }
}

TEST(Split, OneStatementMayContainBoth) {
  const Model model = make_model_with_statement([](Builder& b, Real mu, auto& y) {
    b.add(b.log_density(y, normal(mu, 1)) + b.log_density(mu, exponential(1)) - mu);
  });
  EXPECT_NEAR(evaluate_prior(model), kPrior - 2, 1e-14);
  EXPECT_NEAR(evaluate_likelihood(model), kLikelihood, 1e-14);
}

TEST(Split, TruncationGoesWithItsVariate) {
  const Model model =
      make_model_with_statement([](Builder& b, Real mu, auto& y) { b.add(y, normal(mu, 1), {.lower = 0}); });
  EXPECT_NEAR(evaluate_prior(model), kPrior, 1e-14);
  EXPECT_NEAR(evaluate_likelihood(model), kLikelihood - 2 * log_Phi(1).value(), 1e-14);
}

TEST(Split, AFormulaOfDataIsAmbiguous) {
  const Model formula = make_model_with_statement([](Builder& b, Real mu, auto& y) { b.add(-square(y[1] - mu)); });
  const Model residual =
      make_model_with_statement([](Builder& b, Real mu, auto& y) { b.add(y[1] - mu, std_normal()); });
  const Model unattached_tail =
      make_model_with_statement([](Builder& b, Real mu, auto&) { b.add(-b.log_ccdf(0, normal(mu, 1))); });
  for (const Model& model : {formula, residual, unattached_tail}) {
    EXPECT_TRUE(fails_with("m.stan:7: this statement could be prior or likelihood", [&] { evaluate_prior(model); }));
    EXPECT_TRUE(
        std::isfinite(evaluate_log_density(*model.get_core().make_density({.jacobian = false}), kPositionOfOne)));
  }
  EXPECT_NEAR(evaluate_likelihood(formula, {.likelihood_lines = {7}}), -1, 1e-14);
  EXPECT_NEAR(evaluate_prior(formula, {.prior_lines = {7}}), kPrior - 1, 1e-14);
}

TEST(Split, AFormulaInCppIsAmbiguous) {
  const auto with = [](Builder::Part part) {
    return Model([part](Builder& b) { b.add(-square(b.parameter("mu") - 3.5), part); });
  };
  EXPECT_TRUE(fails_with("could be prior or likelihood", [&] { evaluate_prior(with(Builder::Part::kInferred)); }));
  EXPECT_EQ(evaluate_prior(with(Builder::Part::kLikelihood)), 0);
}

TEST(Split, PriorSummandsAddUpAndCanBeChosen) {
  const Model model = make_model_with_statement([](Builder& b, Real mu, auto&) { b.add(-square(mu) - exp(mu)); });
  const std::vector<double> parts = evaluate_map(*model.get_core().make_prior_summands(), {0.3});
  ASSERT_EQ(parts.size(), 4);
  EXPECT_NEAR(std::accumulate(parts.begin(), parts.end(), 0.0),
              evaluate_log_density(model.get_core().get_target(), {0.3}), 1e-14);
  const auto chosen = model.get_core().make_density({.likelihood = false, .summands = std::vector<std::size_t>{0, 2}});
  EXPECT_NEAR(evaluate_log_density(*chosen, {0.3}), parts[0] + parts[2], 1e-14);
}

TEST(Observations, AreListedSimulatedAndReplaced) {
  const Model model = make_model_with_statement([](Builder& b, Real mu, auto& y) {
    b.add(y[0], normal(mu, 1e-6));
    b.add(y[1], poisson(3 * mu));
  });
  const model::Observations observations = model.get_core().make_observations();
  ASSERT_EQ(observations.list.size(), 2);
  EXPECT_FALSE(observations.simulation_failure_reason);
  EXPECT_EQ(observations.list[1].family, "poisson");
  EXPECT_EQ(observations.list[1].array->name, "y");
  EXPECT_EQ(observations.list[1].element, 1);
  EXPECT_EQ(observations.values, (std::vector{0.5, 2.0}));
  EXPECT_EQ(evaluate_map(*observations.mean_map, kPositionOfOne), (std::vector{1.0, 3.0}));
  EXPECT_EQ(evaluate_map(*observations.argument_map, kPositionOfOne), (std::vector{1.0, 1e-6, 3.0}));
  EXPECT_NEAR(evaluate_map(*observations.simulation_map, kPositionOfOne)[0], 1, 1e-5);
  const auto refit = model.get_core().make_density({.prior = false, .observations_as_inputs = true});
  ASSERT_EQ(refit->get_dimension(), 3);
  EXPECT_NEAR(evaluate_log_density(*refit, {0, 1, 0}), compute_normal_log_density(0, 0, 1e-6) - 3, 1e-13);
  EXPECT_EQ(evaluate_gradient(*refit, {0, 1, 4})[2], 0);
}

TEST(Tracing, AllQuestionsAboutTheSplitShareOneTrace) {
  int run_count = 0;
  const Model model([&](Builder& b) {
    ++run_count;
    const Real tau = b.parameter("tau", positive());
    const Real x = b.parameter("x");
    b.prior(x, normal(0, tau));
    b.observe(1, normal(x, 1));
  });
  const model::ModelCore& core = model.get_core();
  core.get_target().get_hierarchy()->find_group_level_coordinates();
  core.get_target().get_hierarchy()->make_non_centred_target(std::vector<target::GaussianSite>(2));
  EXPECT_EQ(run_count, 1);
  core.make_density({.likelihood = false});
  core.make_density({.prior = false, .observations_as_inputs = true});
  core.make_prior_summands();
  core.make_observations();
  EXPECT_EQ(run_count, 2);
}

TEST(ProductKind, HasThePriorOnceAndEachLikelihood) {
  const Model two = model::multiply_likelihoods(make_model_with_statement(add_normal_likelihood),
                                                make_model_with_statement(add_normal_likelihood, {0.5}));
  const Model three = model::multiply_likelihoods(two, make_model_with_statement(add_normal_likelihood, {2, 3, 4}));
  const Model together = make_model_with_statement(add_normal_likelihood, {0.5, 2, 0.5, 2, 3, 4});
  EXPECT_NEAR(evaluate_log_density(three.get_core().get_target(), {0.3}),
              evaluate_log_density(together.get_core().get_target(), {0.3}), 1e-13);
  EXPECT_NEAR(evaluate_prior(three), kPrior, 1e-14);
  EXPECT_EQ(evaluate_map(*three.get_core().make_quantities().map, kPositionOfOne), (std::vector{1.0, 3.0}));
  EXPECT_EQ(three.get_core().make_observations().list.back().data_set, 2);
}

TEST(ProductKind, RefusesParametersThatChangeSize) {
  const auto define = [](Builder& b) {
    b.observe(b.data("y"), normal(b.parameters("theta", {b.data("y").size()}), 1));
  };
  EXPECT_TRUE(fails_with("parameter theta another size", [&] {
    model::multiply_likelihoods(Model(define, Data().set("y", {1, 2})), Model(define, Data().set("y", {1, 2, 3})));
  }));
}

}  // namespace
}  // namespace lockstep::test
