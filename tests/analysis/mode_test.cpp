// The mode: against least squares, on bounds, and on hard fits from poor starts.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "analysis/stan_models.hpp"

namespace lockstep {
namespace {

using ::testing::IsEmpty;

TEST(Mode, OfAStraightLineIsLeastSquaresWithoutTheJacobian) {
  const Data data = read_workload_data("polynomial").set("order", 1);
  const std::vector<double>& x = data.at("x").values;
  const std::vector<double>& y = data.at("y").values;
  double sy = 0, sxx = 0, sxy = 0, syy = 0;
  for (std::size_t i = 0; i < 30; ++i)
    sy += y[i], sxx += std::pow(x[i] - 0.5, 2), sxy += (x[i] - 0.5) * y[i], syy += y[i] * y[i];
  const double variance = (syy - sy * sy / 30 - sxy * sxy / sxx) / (30 + 2);
  const Mode mode = find_mode(read_workload("polynomial", data));
  EXPECT_THAT(mode.issues, IsEmpty());
  EXPECT_NEAR(mode["c[2]"].value, sxy / sxx, 1e-5);
  EXPECT_NEAR(mode["sigma2"].value / variance, 1, 1e-5);
  EXPECT_NEAR(mode["c[2]"].sd / std::sqrt(variance / sxx), 1, 1e-3);
}

TEST(Mode, MayLieOnABound) {
  const Mode mode = find_mode(
      make_model("parameters { real<lower=0> s; real<lower=-1, upper=2> t; real m; } model { 0 ~ poisson(s); t "
                 "~ normal(5, 1); m ~ normal(t, 3); }"));
  EXPECT_THAT(mode.issues, IsEmpty());
  EXPECT_EQ(mode["s"].value, 0);
  EXPECT_EQ(mode["t"].value, 2);
  EXPECT_TRUE(std::isnan(mode["t"].sd));
  EXPECT_NEAR(mode["m"].sd, 3, 1e-3);
}

TEST(Mode, AnUnboundedDensityIsFlagged) {
  const Mode mode = find_mode(
      make_model("data { vector[8] y; vector[8] s; } parameters { real mu; real<lower=0> tau; vector[8] theta; }"
                 "model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }",
                 Data().set("y", {28, 8, -3, 7, -1, 1, 18, 12}).set("s", {15, 10, 16, 11, 9, 11, 10, 18})));
  EXPECT_THAT(format_issues(mode.issues), ::testing::Contains(::testing::HasSubstr("without limit along tau")));
}

TEST(Mode, ARidgeIsFlagged) {
  const Mode mode = find_mode(make_model("parameters { real a; real b; } model { a + b ~ normal(0, 1); }"));
  EXPECT_THAT(format_issues(mode.issues), ::testing::Contains(::testing::HasSubstr("not unique")));
}

/// A curve observed without noise, so that the global maximum is where the residuals vanish.
struct HardFit {
  std::string name;
  std::string parameters;
  std::string curve;
  std::string true_values;
  std::string initial_values;
  double last_x;
  double sd;
};

class HardFits : public ::testing::TestWithParam<HardFit> {};

TEST_P(HardFits, AreSolvedFromAPoorStart) {
  const HardFit& fit = GetParam();
  const Data true_values = Data::from_json("{\"b\":" + fit.true_values + "}");
  const std::string size = std::to_string(true_values.at("b").values.size());
  const Model model =
      make_model("functions { real curve(real x, vector b) { return " + fit.curve +
                     "; } }"
                     "data { vector[" +
                     size +
                     "] truth; real last_x; real noise; }"
                     "transformed data { vector[60] x = linspaced_vector(60, last_x / 60, last_x); vector[60] y;"
                     "  for (i in 1:60) y[i] = curve(x[i], truth); }"
                     "parameters { vector" +
                     fit.parameters + "[" + size +
                     "] b; }"
                     "model { for (i in 1:60) y[i] ~ normal(curve(x[i], b), noise); }",
                 Data().set("truth", true_values.at("b").values).set("last_x", fit.last_x).set("noise", fit.sd));
  const Mode mode = find_mode(model, {.init = Data::from_json("{\"b\":" + fit.initial_values + "}")});
  EXPECT_NEAR(mode.log_density, -60 * std::log(fit.sd * std::sqrt(2 * M_PI)), 1e-4);
  EXPECT_THAT(mode.issues, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    , HardFits,
    ::testing::ValuesIn(std::vector<HardFit>{
        {"TwoExponentials", "", "b[1] * exp(-b[2] * x) + b[3] * exp(-b[4] * x)", "[3, 0.5, 7, 4]", "[-1, 10, 50, 10]",
         5, 0.01},
        {"ThreeExponentials", "<lower=0>", "b[1] * exp(-b[2] * x) + b[3] * exp(-b[4] * x) + b[5] * exp(-b[6] * x)",
         "[0.4, 0.8, 1.1, 2.7, 1.9, 6]", "[9, 9, 9, 9, 9, 9]", 3, 1e-4},
        {"RationalQuadratic", "", "b[1] * (x^2 + b[2] * x) / (x^2 + b[3] * x + b[4])", "[0.3, 0.25, 0.15, 0.2]",
         "[30, 40, 40, 40]", 4, 0.002},
        {"RationalCubic", "", "(b[1] + b[2] * x + b[3] * x^2) / (1 + b[4] * x + b[5] * x^2 + b[6] * x^3)",
         "[900, -400, 150, -0.6, 0.2, 0.01]", "[1, 1, 1, 1, 1, 1]", 8, 5},
        {"ScalesFarApart", "", "b[1] * (1 - exp(-b[2] * x))", "[25000, 0.00025]", "[1, 1]", 8000, 10},
        {"Thermistor", "<lower=0>", "b[1] * exp(b[2] / (x + b[3]))", "[0.004, 6000, 380]", "[2, 300000, 20000]", 100,
         3},
        {"Frequency", "<lower=0, upper=20>", "b[1] * sin(b[2] * x + b[3])", "[2, 13.7, 1]", "[10, 1, 10]", 6, 0.1},
        {"NarrowPeak", "<lower=0, upper=500>", "b[1] * exp(-0.5 * square((x - b[2]) / b[3])) + b[4]", "[4, 431, 7, 1]",
         "[100, 20, 200, 50]", 500, 0.05},
        {"GrowthCurve", "", "b[1] / (1 + exp(b[2] - b[3] * x))", "[750, 6, 0.09]", "[1, 1, 1]", 120, 2},
        {"PowerLaw", "", "b[1] * x^b[2] + b[3]", "[0.00002, 3.2, 4000]", "[10, -2, 0]", 600, 20}}),
    [](const auto& info) { return info.param.name; });

TEST(Mode, OfRastriginsFunction) {
  const Mode mode =
      find_mode(make_model("parameters { vector<lower=-5.12, upper=5.12>[5] x; }"
                           "model { target += -sum(square(x - 1.3) + 10 - 10 * cos(2 * pi() * (x - 1.3))); }"),
                {.init = Data().set("x", {-4.7, 4.3, -3.7, -4.7, 4.3})});
  EXPECT_NEAR(mode.log_density, 0, 1e-6);
}

TEST(Mode, OfADensityWithKinksAndSteps) {
  const Mode mode = find_mode(
      make_model("parameters { real a; real b; } model { target += -abs(a - 3) - 5 * abs(b + a) - (floor(a) == "
                 "3 || floor(a) == 2 ? 0 : 4); }"));
  EXPECT_NEAR(mode["a"].value, 3, 1e-4);
  EXPECT_NEAR(mode["b"].value, -3, 1e-4);
  EXPECT_THAT(mode.issues, IsEmpty());
}

}  // namespace
}  // namespace lockstep
