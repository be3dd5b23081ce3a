// Tests every sampler with the harness, and the harness with a sampler that is slightly biased.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "harness.hpp"
#include "simd/math.hpp"
#include "support/function_target.hpp"

namespace lockstep::mcmc {
namespace {

double compute_normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

double compute_acceptance_rate(const Measurement& measured, std::size_t chains) {
  const double steps =
      static_cast<double>(measured.transitions.step_count) / static_cast<double>(get_block_count(chains));
  return simd::sum(measured.transitions.acceptance_sum) / steps / static_cast<double>(chains);
}

class EachSampler : public testing::TestWithParam<SamplerKind> {
 protected:
  static WarmupRequest make_request(double ess) {
    return {.options = {.kind = GetParam()}, .chain_count = 256, .seed = 1, .target_ess = ess};
  }
};

INSTANTIATE_TEST_SUITE_P(SlowHarness, EachSampler,
                         testing::Values(SamplerKind::metropolis, SamplerKind::independence, SamplerKind::hmc,
                                         SamplerKind::tempering),
                         [](const auto& info) { return std::string(to_string(info.param)); });

TEST_P(EachSampler, HasNoBiasInTenMillionEffectiveDrawsOfEightNormals) {
  std::vector<Statistic> statistics;
  for (std::size_t i = 0; i < 8; ++i)
    statistics.insert(statistics.end(), {make_mean_statistic(i, 0), make_square_statistic(i, 5)});
  const Measurement measured = measure_statistics(support::make_normal_target(8, 5), make_request(1e7), statistics);
  EXPECT_TRUE(is_unbiased(measured, statistics));
  EXPECT_EQ(measured.report.kind, GetParam());
}

TEST_P(EachSampler, IsUnbiasedOnASkewedCurvedFunnel) {
  // exp(v) ~ gamma(4, 1), and y ~ normal(v² / 4, exp(v / 2)).
  const support::BlockTarget target(2, {.density_cost = 3000, .gradient_cost = 5000},
                                    [](const simd::Lanes* x, simd::Lanes* log_density, simd::Lanes* gradient) {
                                      const simd::Lanes variance = simd::exp(x[0]);
                                      const simd::Lanes residual = x[1] - 0.25 * x[0] * x[0];
                                      const simd::Lanes scaled_residual = residual / variance;
                                      *log_density = 3.5 * x[0] - variance - 0.5 * residual * scaled_residual;
                                      if (gradient == nullptr) return;
                                      gradient[0] = 0.5 * scaled_residual * (residual + x[0]) - variance + 3.5;
                                      gradient[1] = -1 * scaled_residual;
                                    });
  const double digamma = 11.0 / 6 - std::numbers::egamma;
  const double trigamma = std::numbers::pi * std::numbers::pi / 6 - 49.0 / 36;
  const std::vector<Statistic> statistics = {
      make_mean_statistic(0, digamma),
      make_cdf_statistic(0, 0, 1 - 8 / (3 * std::numbers::e)),
      make_mean_statistic(1, (trigamma + digamma * digamma) / 4),
      {"residual^2",
       [](const simd::LaneVector& x) { return (x[1] - 0.25 * x[0] * x[0]) * (x[1] - 0.25 * x[0] * x[0]); }, 4}};
  const Measurement measured = measure_statistics(target, make_request(5e5), statistics);
  EXPECT_TRUE(is_unbiased(measured, statistics));
  EXPECT_EQ(measured.report.reason.find("normalising flow") != std::string::npos,
            GetParam() == SamplerKind::independence);
}

TEST_P(EachSampler, WeighsModesOfDifferentShapes) {
  // 0.3 of a unit normal at −6, and 0.7 of a logistic at 9.
  const auto target =
      support::make_point_target(1, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
        const double normal = 0.3 * std::exp(-std::pow(x[0] + 6, 2) / 2) / std::sqrt(2 * std::numbers::pi);
        const double logistic = 0.7 / std::pow(2 * std::cosh((x[0] - 9) / 2), 2);
        gradient[0] = (-normal * (x[0] + 6) - logistic * std::tanh((x[0] - 9) / 2)) / (normal + logistic);
        return std::log(normal + logistic);
      });
  const auto cdf = [](double x) { return 0.3 * compute_normal_cdf(x + 6) + 0.7 / (1 + std::exp(9 - x)); };
  const std::vector<Statistic> statistics = {make_cdf_statistic(0, -7, cdf(-7)), make_cdf_statistic(0, 0, cdf(0)),
                                             make_cdf_statistic(0, 12, cdf(12))};
  const Measurement measured = measure_statistics(target, make_request(2e5), statistics);
  EXPECT_TRUE(is_unbiased(measured, statistics));
  EXPECT_EQ(measured.report.mode_count, 2);
}

TEST_P(EachSampler, RejectsAndCountsNanWithoutStallingALane) {
  const auto target =
      support::make_point_target(1, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
        gradient[0] = x[0] < -1 ? NAN : -x[0];
        return x[0] < -1 ? NAN : -x[0] * x[0] / 2;
      });
  const std::vector<Statistic> statistics = {
      make_mean_statistic(0, std::exp(-0.5) / std::sqrt(2 * std::numbers::pi) / compute_normal_cdf(1))};
  WarmupRequest partial_block_request = make_request(2e5);
  partial_block_request.chain_count = 259;
  const Measurement measured = measure_statistics(target, partial_block_request, statistics);
  EXPECT_TRUE(is_unbiased(measured, statistics));
  EXPECT_GT(simd::sum(measured.transitions.nan_count), 0);
  EXPECT_EQ(simd::sum(measured.transitions.divergence_count), 0);

  partial_block_request.chain_count = 67;
  Sampler sampler = run_warmup(target, partial_block_request);
  for (std::size_t chain = 0; chain < partial_block_request.chain_count; ++chain) {
    const Block& block = sampler.get_block(chain / simd::kLanes);
    const double before = block.position[0][chain % simd::kLanes];
    sampler.advance(chain / simd::kLanes, 100, [](const Block&) {});
    EXPECT_NE(block.position[0][chain % simd::kLanes], before);
  }
}

TEST(SlowUniformWalk, IsUnbiasedAtAnyFixedScaleWithTheKnownAcceptance) {
  const std::vector<Statistic> statistics = {make_mean_statistic(0, 0), make_square_statistic(0, 1),
                                             make_cdf_statistic(0, -2, compute_normal_cdf(-2))};
  for (const auto& [beta, acceptance] : {std::pair(0.1, 0.980), std::pair(1.0, 0.805), std::pair(10.0, 0.160)}) {
    const WarmupRequest request{
        .options = {.proposal = ProposalKind::uniform, .beta = beta}, .chain_count = 256, .seed = 2, .target_ess = 5e4};
    const Measurement measured = measure_statistics(support::make_normal_target(1), request, statistics);
    EXPECT_TRUE(is_unbiased(measured, statistics));
    EXPECT_EQ(measured.report.beta, beta);
    EXPECT_NEAR(compute_acceptance_rate(measured, request.chain_count), acceptance, 0.003);
  }
}

TEST(IsotropicWalk, IsTunedToTheRequestedAcceptance) {
  const std::vector<Statistic> statistics = {make_mean_statistic(0, 0), make_square_statistic(2, 1e-10)};
  const WarmupRequest request{.options = {.proposal = ProposalKind::isotropic, .target_acceptance = 0.45},
                              .chain_count = 256,
                              .seed = 3,
                              .target_ess = 5e4};
  const Measurement measured = measure_statistics(support::make_normal_target(3, 1e-10), request, statistics);
  EXPECT_TRUE(is_unbiased(measured, statistics));
  EXPECT_NEAR(compute_acceptance_rate(measured, request.chain_count), 0.45, 0.05);
}

/// A random walk with a positive drift, which returns `correction_factor` times its Hastings correction.
class DriftingProposal final : public Proposal {
 public:
  explicit DriftingProposal(double correction_factor) : correction_factor_(correction_factor) {}
  double propose(std::span<const double> from, std::span<double> to, double beta, RandomStream& random) const override {
    const double z = random.normal() + 0.5;
    to[0] = from[0] + beta * z;
    return -correction_factor_ * z;
  }

 private:
  double correction_factor_;
};

TEST(SlowHarness, PassesAnAsymmetricProposalAndFailsItsCorrectionMisstatedByThreePercent) {
  const std::vector<Statistic> statistics = {make_mean_statistic(0, 0), make_square_statistic(0, 1)};
  const auto measure_with_factor = [&](double correction_factor) {
    return measure_statistics(support::make_normal_target(1),
                              {.options = {.custom_proposal = std::make_shared<DriftingProposal>(correction_factor)},
                               .chain_count = 256,
                               .seed = 4,
                               .target_ess = 1e6},
                              statistics);
  };
  EXPECT_TRUE(is_unbiased(measure_with_factor(1), statistics));
  EXPECT_FALSE(is_unbiased(measure_with_factor(0.97), statistics));
}

}  // namespace
}  // namespace lockstep::mcmc
