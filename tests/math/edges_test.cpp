// Distributions at the boundaries of their supports and domains.
#include <lockstep/distributions.hpp>
#include <lockstep/functions.hpp>

#include "math/family.hpp"
#include "math/traced.hpp"

namespace lockstep::test {
namespace {

/// Of the variate `x[0]`, with the rest as arguments.
ScalarModel make_density(const char* name) {
  return [name](Builder& builder, const std::vector<Real>& x) {
    Distribution distribution{math::find_family(name), {}};
    std::copy(x.begin() + 1, x.end(), distribution.arguments.begin());
    return builder.log_density(x[0], distribution);
  };
}

/// With the variate, and any number of trials, as data.
ValueAndGradient evaluate_with_data_variate(const char* name, const std::vector<double>& x) {
  std::vector<bool> is_data{true};
  for (const auto& spec : math::find_family(name)->arguments) is_data.push_back(spec.form == math::Form::kInteger);
  return evaluate_compiled(make_density(name), x, is_data);
}

TEST(Boundaries, CertainOutcomesHaveProbabilityOne) {
  const std::pair<const char*, std::vector<double>> cases[] = {{"binomial", {4, 4, 1}},   {"binomial", {0, 4, 0}},
                                                               {"binomial", {0, 0, 0.3}}, {"bernoulli", {1, 1}},
                                                               {"bernoulli", {0, 0}},     {"poisson", {0, 0}}};
  for (const auto& [name, x] : cases) {
    EXPECT_EQ(evaluate_plain(make_density(name), x), 0) << name;
    EXPECT_EQ(evaluate_with_data_variate(name, x).value, 0) << name;
    EXPECT_TRUE(std::isfinite(evaluate_with_data_variate(name, x).gradient.back())) << name;
  }
  EXPECT_EQ(evaluate_plain(make_density("poisson_log"), {0, -kInfinity}), 0);
}

TEST(Boundaries, DensitiesAtTheEndsOfTheSupport) {
  const std::tuple<const char*, std::vector<double>, double> cases[] = {
      {"exponential", {0, 2}, 2},  {"gamma", {0, 1, 2}, 2},         {"gamma", {0, 3, 2}, 0},
      {"weibull", {0, 1, 2}, 0.5}, {"beta", {0, 1, 3}, 3},          {"beta", {1, 3, 1}, 3},
      {"beta", {1, 2, 2}, 0},      {"lognormal", {0, 0, 1}, 0},     {"inv_gamma", {0, 2, 2}, 0},
      {"frechet", {0, 2, 2}, 0},   {"uniform", {3, 1, 3}, 0.5},     {"uniform", {4, 1, 3}, 0},
      {"pareto", {2, 2, 3}, 1.5},  {"pareto", {1, 2, 3}, 0},        {"lognormal", {-1, 0, 1}, 0},
      {"poisson", {1, 0}, 0},      {"normal", {kInfinity, 0, 1}, 0}};
  for (const auto& [name, x, expected] : cases) {
    std::vector<Real> operands(x.begin(), x.end());
    operands[0] = Real::make_datum(x[0], 0);
    EXPECT_TRUE(
        is_close(std::exp(make_density(name)(*model::make_plain_builder(1), operands).value()), expected, 1e-13))
        << name;
    EXPECT_TRUE(is_close(std::exp(evaluate_with_data_variate(name, x).value), expected, 1e-13))
        << name << " at " << x[0];
  }
  EXPECT_EQ(evaluate_compiled(make_density("inv_gamma"), {-1, 2, 1}).value, -kInfinity);
}

TEST(Boundaries, NoArgumentOutsideItsDomainGivesADensity) {
  using math::Domain;
  for (const math::Family& family : math::get_families()) {
    const auto is_array = [](const auto& spec) { return spec.form > math::Form::kInteger; };
    if (!family.is_univariate() || std::ranges::any_of(family.arguments, is_array)) continue;
    std::vector<double> valid_operands{0};
    for (const auto& spec : family.arguments) valid_operands.push_back(spec.form == math::Form::kInteger ? 3 : 0.4);
    const std::string name(family.name);
    for (std::size_t i = 0; i < family.arguments.size(); ++i) {
      const Domain domain = family.arguments[i].domain;
      if (domain <= Domain::kFinite || family.arguments[i].form == math::Form::kInteger) continue;
      for (const double invalid_value : {-0.1, -2.5, domain >= Domain::kProbability ? 1.1 : -30.5}) {
        for (const double variate : {0.0, family.is_discrete() ? 1 : 0.7}) {
          std::vector<double> x = valid_operands;
          x[0] = name == "yule_simon" ? variate + 1 : name == "wiener" ? 0.7 : variate;
          x[i + 1] = invalid_value;
          EXPECT_THROW(evaluate_plain(make_density(name.c_str()), x), DomainError) << name;
          EXPECT_TRUE(std::isnan(evaluate_with_data_variate(name.c_str(), x).value))
              << name << testing::PrintToString(x);
          const ScalarModel with_literal_variate = [&](Builder& builder, std::vector<Real> operands) {
            operands[0] = x[0];
            return make_density(name.c_str())(builder, operands);
          };
          std::vector<bool> is_data{true};
          for (const auto& spec : family.arguments) is_data.push_back(spec.form == math::Form::kInteger);
          EXPECT_TRUE(std::isnan(evaluate_compiled(with_literal_variate, x, is_data).value))
              << name << testing::PrintToString(x);
        }
      }
    }
  }
}

TEST(Boundaries, TailsAreConstantOutsideTheSupport) {
  for (const double x : {-kInfinity, -1.0, 0.0, kInfinity}) {
    const ScalarModel tail = [x](Builder& builder, const std::vector<Real>& a) {
      return x > 0 ? builder.log_cdf(x, gamma(a[0], a[1]))
                   : builder.log_ccdf(Real::make_datum(x, 0), lognormal(a[0], a[1]));
    };
    const ValueAndGradient result = evaluate_compiled(tail, {2, 3});
    EXPECT_EQ(result.value, 0);
    EXPECT_EQ(result.gradient, std::vector<double>(2));
  }
}

TEST(Boundaries, LargeCountsHaveAccurateTails) {
  // Ramanujan: P(X <= n) at the mean n is 1/2 + (2/3) P(X = n), with an error of order n^(-3/2).
  const auto builder = model::make_plain_builder(1);
  const double mass = std::exp(builder->log_density(1e9, poisson(1e9)).value());
  EXPECT_NEAR(std::exp(builder->log_cdf(1e9, poisson(1e9)).value()), 0.5 + 2 * mass / 3, 1e-11);
}

TEST(Boundaries, AnImpossibleStateLeavesTheOthersAGradient) {
  const ScalarModel f = [](Builder&, const std::vector<Real>& x) {
    const Real impossible = log_sum_exp(std::vector{x[0] + x[1], x[0] - 1, x[0] + 2});
    return log_sum_exp(std::vector{impossible, x[1], x[1]});
  };
  const ValueAndGradient result = evaluate_compiled(f, {-kInfinity, 1});
  EXPECT_DOUBLE_EQ(result.value, 1 + std::log(2));
  EXPECT_DOUBLE_EQ(result.gradient[1], 1);
}

TEST(Boundaries, TrigonometryInLanesMatchesTheStandardLibrary) {
  for (int i = -150; i <= 150; ++i) {
    const double x = std::copysign(std::pow(1.13, std::abs(i)) / 9, i);  // up to 1e7
    EXPECT_NEAR(evaluate_compiled([](Builder&, auto& z) { return sin(z[0]); }, {x}).value, std::sin(x), 4e-16) << x;
    EXPECT_NEAR(evaluate_compiled([](Builder&, auto& z) { return cos(z[0]); }, {x}).value, std::cos(x), 4e-16) << x;
    EXPECT_TRUE(
        is_close(evaluate_compiled([](Builder&, auto& z) { return atan(z[0]); }, {x}).value, std::atan(x), 4e-16))
        << x;
  }
}

TEST(Boundaries, NormalTailsInLanesMatchTheStandardLibrary) {
  for (int i = -370; i <= 370; i += 7) {
    const double x = i / 10.0;
    const double tail = 0.5 * std::erfc(std::abs(x) / std::sqrt(2));
    const double expected = x < 0 ? std::log(tail) : std::log1p(-tail);
    EXPECT_TRUE(is_close(evaluate_compiled([](Builder&, auto& z) { return log_Phi(z[0]); }, {x}).value, expected,
                         4e-16 * (8 + x * x)))
        << x;
    EXPECT_TRUE(
        is_close(evaluate_compiled([](Builder&, auto& z) { return erf(z[0]); }, {x / 8}).value, std::erf(x / 8), 2e-15))
        << x;
  }
}

}  // namespace
}  // namespace lockstep::test
