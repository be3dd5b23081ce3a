// Goodness of fit against the χ² distribution, its calibration, and the models that it cannot test.
#include "analysis/p_values.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "analysis/sample.hpp"
#include "analysis/section.hpp"
#include "analysis/stan_models.hpp"
#include "optimise/local.hpp"
#include "simd/random.hpp"

namespace lockstep {
namespace {

using ::testing::HasSubstr;

/// For an even number of degrees of freedom it is a Poisson sum.
double chi_squared_tail(double x, int degrees_of_freedom) {
  double sum = 0;
  for (int k = 0; k < degrees_of_freedom / 2; ++k) sum += std::exp(k * std::log(x / 2) - x / 2 - std::lgamma(k + 1));
  return sum;
}

Model make_line_model(const std::string& type, const std::string& likelihood, const std::vector<double>& y) {
  return make_model("data { array[20] " + type +
                        " y; } transformed data { vector[20] x = linspaced_vector(20, -1, 1); }"
                        "parameters { real a; real b; } model { y ~ " +
                        likelihood + "; }",
                    Data().set("y", y));
}

GoodnessOfFit compute_fit(const Model& model) { return goodness_of_fit(model, sample_candidate(model, 1, 1000).run); }

TEST(GoodnessOfFit, OfNormalDataIsTheChiSquaredTail) {
  std::vector<double> y(20);
  for (int i = 0; i < 20; ++i) y[i] = 3 + i + 0.8 * std::sin(i * i);
  const Model model = make_line_model("real", "normal(a + b * x, 0.5)", y);
  const double chi_squared = -2 * find_mode(model).log_density - 20 * std::log(2 * M_PI * 0.25);
  const GoodnessOfFit fit = compute_fit(model);
  EXPECT_NEAR(fit.p_value.value, chi_squared_tail(chi_squared, 20), 4 * fit.p_value.error);
  EXPECT_NEAR(fit.p_value_corrected.value, chi_squared_tail(chi_squared, 18), 4 * fit.p_value_corrected.error);
  EXPECT_LT(fit.p_value_corrected.error, 0.01);
  y[7] += 5;
  EXPECT_LT(compute_fit(make_line_model("real", "normal(a + b * x, 0.5)", y)).p_value_corrected.value, 0.001);
}

/// Kolmogorov's distance from uniform of the corrected p-values of 512 data sets simulated from the model.
double compute_distance_from_uniform(const Model& model, const std::vector<double>& true_values) {
  const model::Observations observations = model.get_core().make_observations();
  const analysis::FitTest test(model, observations, {});
  const auto posterior = model.get_core().make_density({.jacobian = false, .observations_as_inputs = true});
  analysis::SectionEvaluator fitter(*posterior, {0, 1}, simd::LaneVector(posterior->get_dimension()));
  const auto simulator = observations.simulation_map->make_mapper();
  std::vector<double> p_values;
  for (std::size_t block = 0; block < 32; ++block) {
    simd::Lanes seeds{};
    simd::Random(7, block, simd::StreamPurpose::kSearch).draw_uniform(&seeds, 1);
    simd::LaneVector modes = simd::broadcast(true_values);
    simulator->evaluate(modes.data(), &seeds, &fitter.get_full_position()[2]);
    optimise::maximise(fitter, modes, simd::kAllLanes);
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      const std::vector<double> inputs = simd::get_lane(fitter.get_full_position(), lane);
      const std::vector<double> mode = simd::get_lane(modes, lane);
      const AnalysisOptions options{.seed = p_values.size(), .simulations = 192};
      p_values.push_back(test.compute_p_values(std::span(inputs).subspan(2), mode, analysis::Points(mode), options)
                             .p_value_corrected.value);
    }
  }
  std::sort(p_values.begin(), p_values.end());
  double distance = 0;
  for (std::size_t i = 0; i < 512; ++i)
    distance = std::max(distance, std::abs(p_values[i] - (static_cast<double>(i) + 0.5) / 512));
  return distance;
}

// Uniform values pass with probability 0.999.
constexpr double kMaxDistance = 0.086;
const std::vector<double> kOnes(20, 1);

TEST(SlowCorrectedPValue, IsUniformForNormalData) {
  EXPECT_LT(compute_distance_from_uniform(make_line_model("real", "normal(a + b * x, 0.5)", kOnes), {1, 2}),
            kMaxDistance);
}

TEST(SlowCorrectedPValue, IsUniformForBinsWithFewCounts) {
  EXPECT_LT(compute_distance_from_uniform(make_line_model("int", "poisson_log(a + b * x)", kOnes), {0.3, 1}),
            kMaxDistance);
}

TEST(SlowGoodnessOfFit, ReportsWhyAModelIsUntestable) {
  const auto get_cause = [](const Model& model) {
    const GoodnessOfFit fit = compute_fit(model);
    EXPECT_TRUE(std::isnan(fit.p_value.value) && std::isnan(fit.p_value_corrected.value));
    return fit.untestable_cause ? format_issue(*fit.untestable_cause) : "";
  };
  EXPECT_THAT(get_cause(read_workload("polynomial")), HasSubstr("noise is fitted too (sigma2)"));
  EXPECT_THAT(get_cause(read_workload("logistic")), HasSubstr("Bernoulli"));
  EXPECT_THAT(get_cause(read_workload("schools")), HasSubstr("can fit each of them"));
  EXPECT_THAT(get_cause(read_workload("mixture")), HasSubstr("cannot be simulated"));
  std::vector<double> y(20);
  std::iota(y.begin(), y.end(), 1);
  EXPECT_THAT(get_cause(make_line_model("real", "lognormal(a, exp(b))", y)), HasSubstr("set the spread of the data"));
}

TEST(GoodnessOfFit, NamesTheLineOfAStatisticOfTheObservations) {
  std::vector<double> y(20);
  std::iota(y.begin(), y.end(), 1);
  for (const std::string statement : {"z ~ normal(m, 1);", "y ~ normal(m, sd(y));"}) {
    const GoodnessOfFit fit =
        compute_fit(make_model("data { vector[20] y; } transformed data { vector[20] z = (y - mean(y)) / sd(y); } "
                               "parameters { real m; } model {" +
                                   statement + "}",
                               Data().set("y", y)));
    EXPECT_THAT(format_issue(fit.untestable_cause.value()), HasSubstr("model.stan:1"));
    EXPECT_TRUE(std::isnan(fit.p_value.value));
  }
}

TEST(GoodnessOfFit, FlagsARunThatHasNotConverged) {
  const Model model = make_line_model("int", "poisson_log(a + b * x)", kOnes);
  SampleOptions options;
  options.seed = 1;
  options.draws = 5;
  const lockstep::Run run = sample(model, options).run;
  EXPECT_THAT(get_kinds(goodness_of_fit(model, run, {.simulations = 100}).issues),
              ::testing::ElementsAre(AnalysisIssueKind::kRunNotConverged));
}

}  // namespace
}  // namespace lockstep
