// Each generator against its own distribution.
#include <lockstep/distributions.hpp>
#include <map>
#include <set>

#include "math/family_call.hpp"
#include "math/traced.hpp"

namespace lockstep::test {
namespace {

constexpr int kDrawCount = 10'000;
/// By the Dvoretzky-Kiefer-Wolfowitz inequality, a correct generator is further from its distribution function than
/// this once in a million seeds.
const double kMaxCdfDistance = std::sqrt(std::log(2e6) / (2 * kDrawCount));

const std::vector<Real> kProbabilities{0.2, 0.5, 0, 0.3};
const std::vector<Real> kCutPoints{-1, 0.5, 2};

std::vector<Distribution> list_univariate_cases() {
  return {normal(1, 2),
          std_normal(),
          student_t(2.5, 1, 2),
          cauchy(1, 2),
          logistic(1, 2),
          gumbel(1, 2),
          double_exponential(1, 2),
          skew_double_exponential(1, 2, 0.3),
          skew_normal(1, 2, -3),
          exp_mod_normal(1, 2, 0.7),
          von_mises(0, 0.3),
          von_mises(0.5, 200),
          lognormal(0.5, 0.7),
          exponential(1.5),
          gamma(0.1, 2),
          gamma(40, 2),
          inv_gamma(3.5, 2),
          chi_square(5),
          inv_chi_square(7),
          scaled_inv_chi_square(7, 1.2),
          weibull(0.7, 2),
          frechet(3.5, 2),
          rayleigh(3),
          loglogistic(2, 4),
          pareto(0.5, 3.5),
          pareto_type_2(-1, 2, 3.5),
          uniform(-1, 3),
          beta(0.3, 0.6),
          beta_proportion(0.3, 7),
          bernoulli(0.3),
          bernoulli_logit(1),
          binomial(12, 0.8),
          binomial(1e6, 0.3),
          binomial_logit(60, -0.5),
          beta_binomial(20, 0.5, 2),
          hypergeometric(8, 10, 30),
          discrete_range(-2, 5),
          poisson(0.7),
          poisson(1050),
          poisson(1e9),
          poisson_log(3),
          neg_binomial(2.5, 0.4),
          neg_binomial_2(6, 0.7),
          neg_binomial_2_log(1.5, 2),
          beta_neg_binomial(2.5, 5, 4),
          yule_simon(3.5),
          categorical(kProbabilities),
          categorical_logit(kCutPoints),
          ordered_logistic(0.3, kCutPoints),
          ordered_probit(0.3, kCutPoints)};
}

double compute_cdf(Builder& builder, const Distribution& distribution, double x) {
  if (distribution.family->log_tail != nullptr) return std::exp(builder.log_cdf(x, distribution).value());
  double total = 0;
  const bool is_one_based = distribution.family->variate.domain == math::Domain::kAny;
  for (int k = is_one_based ? 1 : 0; k <= x; ++k) total += std::exp(builder.log_density(k, distribution).value());
  return total;
}

TEST(Random, UnivariateDrawsFollowTheirDistributionFunctionAndMean) {
  const auto builder = model::make_plain_builder(7);
  for (const Distribution& distribution : list_univariate_cases()) {
    SCOPED_TRACE(math::describe(distribution));
    std::vector<double> draws(kDrawCount);
    for (double& x : draws) x = builder->random(distribution).value();
    std::ranges::sort(draws);
    for (int rank = kDrawCount / 100; rank < kDrawCount; rank += kDrawCount / 25) {
      const auto cumulative_count = static_cast<double>(std::ranges::upper_bound(draws, draws[rank]) - draws.begin());
      EXPECT_NEAR(compute_cdf(*builder, distribution, draws[rank]), cumulative_count / kDrawCount, kMaxCdfDistance);
    }
    if (distribution.family->mean == nullptr) continue;
    const double mean = math::compute_mean(builder->get_math_context(), distribution).value();
    double sum = 0;
    double sum_of_squares = 0;
    for (const double x : draws) {
      sum += x - mean;
      sum_of_squares += (x - mean) * (x - mean);
    }
    EXPECT_LT(std::abs(sum), 5 * std::sqrt(sum_of_squares));
  }
}

const std::vector<Real> kLocation{1, 0.5, -0.5};
const std::vector<Real> kOtherLocation{1.2, 0.4, -0.2};
const std::vector<Real> kCovariance{2.25, 0.75, -0.375, 0.75, 1.25, 0.625, -0.375, 0.625, 4.625};
const std::vector<Real> kOtherCovariance{2.1, 0.55, -0.2, 0.55, 1.15, 0.7, -0.2, 0.7, 4.3};
const std::vector<Real> kFactor{1.5, 0, 0, 0.5, 1, 0, -0.25, 0.75, 2};
const std::vector<Real> kOtherFactor{1.4, 0, 0, 0.35, 0.95, 0, -0.1, 0.8, 1.9};
const std::vector<Real> kSimplex{0.2, 0.5, 0.3};
const std::vector<Real> kOtherSimplex{0.25, 0.42, 0.33};
const std::vector<Real> kAlpha{0.5, 2, 3.5};
const std::vector<Real> kOtherAlpha{0.7, 1.8, 4};

/// Each distribution is paired with a similar one of its family.
std::vector<std::pair<Distribution, Distribution>> list_multivariate_cases() {
  const Operand covariance(kCovariance, 3), other_covariance(kOtherCovariance, 3), factor(kFactor, 3),
      other_factor(kOtherFactor, 3);
  return {{multi_normal(kLocation, covariance), multi_normal(kOtherLocation, other_covariance)},
          {multi_normal_cholesky(kLocation, factor), multi_normal_cholesky(kOtherLocation, other_factor)},
          {multi_normal_prec(kLocation, covariance), multi_normal_prec(kOtherLocation, other_covariance)},
          {multi_student_t(4, kLocation, covariance), multi_student_t(6, kOtherLocation, other_covariance)},
          {multi_student_t_cholesky(4, kLocation, factor), multi_student_t_cholesky(6, kOtherLocation, other_factor)},
          {named("lkj_corr", {1.5, 4}), lkj_corr(2)},
          {named("lkj_corr_cholesky", {1.5, 4}), lkj_corr_cholesky(2)},
          {wishart(5.5, covariance), wishart(6, other_covariance)},
          {wishart_cholesky(5.5, factor), wishart_cholesky(6, other_factor)},
          {inv_wishart(5.5, covariance), inv_wishart(6, other_covariance)},
          {inv_wishart_cholesky(5.5, factor), inv_wishart_cholesky(6, other_factor)},
          {dirichlet(kAlpha), dirichlet(kOtherAlpha)},
          {named("multinomial", {kSimplex, 9}), multinomial(kOtherSimplex)},
          {named("multinomial_logit", {kLocation, 9}), multinomial_logit(kOtherLocation)},
          {named("dirichlet_multinomial", {kAlpha, 9}), dirichlet_multinomial(kOtherAlpha)}};
}

// Under p, the ratio q / p of two densities has a mean of 1.
TEST(Random, MultivariateDrawsFollowTheirDensity) {
  const auto builder = model::make_plain_builder(8);
  for (const auto& [p, q] : list_multivariate_cases()) {
    double sum = 0;
    double sum_of_squares = 0;
    for (int draw = 0; draw < kDrawCount / 2; ++draw) {
      const std::vector<Real> values = builder->random_array(p);
      const bool matrix = p.family->variate.form == math::Form::kMatrix;
      const Operand x(values, matrix ? static_cast<std::size_t>(std::sqrt(values.size())) : values.size());
      const double excess = expm1(builder->log_density(x, q) - builder->log_density(x, p)).value();
      sum += excess;
      sum_of_squares += excess * excess;
    }
    EXPECT_LT(std::abs(sum), 5 * std::sqrt(sum_of_squares)) << p.family->name;
  }
}

TEST(Random, EveryGeneratorIsTested) {
  std::set<std::string_view> tested;
  for (const Distribution& distribution : list_univariate_cases()) tested.insert(distribution.family->name);
  for (const auto& pair : list_multivariate_cases()) tested.insert(pair.first.family->name);
  for (const math::Family& family : math::get_families()) {
    EXPECT_EQ(tested.contains(family.name), family.random != nullptr || family.random_array != nullptr) << family.name;
  }
}

TEST(Random, TinyConcentrationsStillGiveASimplex) {
  const auto builder = model::make_plain_builder(9);
  for (int draw = 0; draw < 100; ++draw)
    EXPECT_NEAR(sum(builder->random_array(dirichlet(std::vector<Real>(4, 1e-6)))).value(), 1, 1e-15);
}

}  // namespace
}  // namespace lockstep::test
