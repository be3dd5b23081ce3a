// The integral of a density, from draws of it, by bridge sampling (Meng and Wong 1996).
#include "analysis/bridge.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

#include "core/cancellation.hpp"
#include "diagnostics/exact.hpp"
#include "linalg/cholesky.hpp"
#include "simd/random.hpp"

namespace lockstep::analysis {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The ESS of the mean of `values`, indexed [chain][draw], and at most their number.
double compute_capped_ess(std::span<const double> values, std::size_t chain_count) {
  return std::fmin(diagnostics::compute_ess_of_mean(values, chain_count), static_cast<double>(values.size()));
}

class NormalProposal {
 public:
  /// Fits the proposal to the columns of `points`, whose effective number is `ess`.
  NormalProposal(const Eigen::Ref<const MatrixXd>& points, double ess) : mean_(points.rowwise().mean()) {
    const auto d = static_cast<double>(points.rows());
    const auto n = static_cast<double>(points.cols());
    MatrixXd standardised = points.colwise() - mean_;
    sd_ = standardised.rowwise().norm() / std::sqrt(n - 1);
    log_normaliser_ = sd_.array().log().sum() + d / 2 * std::log(2 * std::numbers::pi);
    // With fewer points, the sample correlation matrix is ill-conditioned.
    constexpr double kMinPointsPerCoordinate = 4;
    if (kMinPointsPerCoordinate * d > n) return;

    standardised = sd_.cwiseInverse().asDiagonal() * standardised;
    MatrixXd correlation = MatrixXd::Zero(points.rows(), points.rows());
    correlation.selfadjointView<Eigen::Lower>().rankUpdate(standardised, 1 / (n - 1));
    const linalg::Cholesky cholesky(std::move(correlation));
    // Akaike's criterion: correlations are used if their gain in log density exceeds their number per effective draw.
    const double gain = -cholesky.compute_log_det_factor();
    if (!cholesky.is_positive_definite() || !(gain > d * (d - 1) / 2 / ess)) return;
    cholesky_ = cholesky;
    log_normaliser_ -= gain;
  }

  /// The work of one draw, in the units of target::CostModel.
  double get_cost() const {
    constexpr double kCoordinateCost = 50;
    constexpr double kFactorElementCost = 3;
    const auto dimension = static_cast<double>(sd_.size());
    return kCoordinateCost * dimension + (cholesky_ ? kFactorElementCost * dimension * dimension : 0);
  }

  VectorXd compute_log_densities(const Eigen::Ref<const MatrixXd>& points) const {
    MatrixXd z = sd_.cwiseInverse().asDiagonal() * (points.colwise() - mean_);
    if (cholesky_) z = cholesky_->solve_lower(std::move(z));
    return -z.colwise().squaredNorm().array() / 2 - log_normaliser_;
  }

  /// Fills the lanes with draws, and returns their log densities.
  VectorXd draw(simd::Random& random, simd::LaneVector& position) const {
    random.draw_normal(position.data(), position.size());
    Eigen::Map<MatrixXd> x(position.front().data(), simd::kLanes, sd_.size());
    VectorXd log_density = -x.rowwise().squaredNorm().array() / 2 - log_normaliser_;
    if (cholesky_) x = x * cholesky_->get_factor().transpose();
    x = (x * sd_.asDiagonal()).rowwise() + mean_.transpose();
    return log_density;
  }

 private:
  VectorXd mean_;
  VectorXd sd_;
  /// The factorisation of the correlation matrix, unless the proposal is diagonal.
  std::optional<linalg::Cholesky> cholesky_;
  double log_normaliser_ = 0;
};

/// Extends `log_ratios` to `block_count` blocks. Each is log(target / proposal) at a draw of the proposal.
void add_proposal_draws(const target::Target& target, const NormalProposal& proposal, std::uint64_t seed,
                        std::size_t block_count, std::vector<double>& log_ratios) {
  const std::size_t existing_count = log_ratios.size() / simd::kLanes;
  log_ratios.resize(block_count * simd::kLanes);
  for_each_range(block_count - existing_count, [&](std::size_t begin, std::size_t end) {
    const auto evaluator = target.make_evaluator();
    simd::LaneVector position(target.get_dimension());
    simd::Lanes log_density{};
    for (std::size_t block = existing_count + begin; block < existing_count + end; ++block) {
      core::check_cancellation();
      simd::Random random(seed, block, simd::StreamPurpose::kAnalysis);
      const VectorXd log_proposal = proposal.draw(random, position);
      evaluator->evaluate(position.data(), &log_density, nullptr, simd::kAllLanes);
      for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
        log_ratios[block * simd::kLanes + lane] = log_density[lane] - log_proposal[static_cast<Index>(lane)];
      }
    }
  });
}

/// With w the ratio of densities and s the target's fraction of the effective draws, Z solves
/// mean over the proposal of w / (s w + (1 - s) Z) = Z × mean over the target of 1 / (s w + (1 - s) Z).
/// Its relative variance is the sum of those of the two means (Frühwirth-Schnatter 2004).
Estimate solve_bridge(const std::vector<double>& target_log_ratios, std::size_t chain_count,
                      const std::vector<double>& proposal_log_ratios) {
  // The square of a ratio must stay finite.
  static constexpr double kMaxLogRatio = 300;
  constexpr int kMaxIterationCount = 200;
  constexpr double kTolerance = 1e-6;
  // If the densities overlap little, the iteration oscillates, so later steps are halved in log space.
  constexpr int kUndampedIterationCount = 4;
  const double origin = std::accumulate(target_log_ratios.begin(), target_log_ratios.end(), 0.0) /
                        static_cast<double>(target_log_ratios.size());
  const auto compute_ratios = [&](const std::vector<double>& log_ratios) {
    Eigen::ArrayXd w(log_ratios.size());
    // Outside the support the density is NaN or 0.
    std::transform(log_ratios.begin(), log_ratios.end(), w.begin(),
                   [&](double l) { return std::isnan(l) ? 0 : std::exp(std::min(l - origin, kMaxLogRatio)); });
    return w;
  };
  const Eigen::ArrayXd w_target = compute_ratios(target_log_ratios);
  const Eigen::ArrayXd w_proposal = compute_ratios(proposal_log_ratios);
  const auto proposal_count = static_cast<double>(w_proposal.size());
  const double ess = compute_capped_ess(target_log_ratios, chain_count);
  const double target_fraction = ess / (ess + proposal_count);

  double z = 1;
  Eigen::ArrayXd numerator_terms;
  Eigen::ArrayXd denominator_terms;
  for (int iteration = 0; iteration < kMaxIterationCount; ++iteration) {
    numerator_terms = w_proposal / (target_fraction * w_proposal + (1 - target_fraction) * z);
    denominator_terms = z / (target_fraction * w_target + (1 - target_fraction) * z);
    const double factor = numerator_terms.mean() / denominator_terms.mean();
    z *= iteration < kUndampedIterationCount ? factor : std::sqrt(factor);
    if (!(std::abs(factor - 1) > kTolerance)) break;
  }
  const auto compute_relative_variance = [](const Eigen::ArrayXd& terms) {
    return (terms / terms.mean() - 1).square().mean();
  };
  const double variance = compute_relative_variance(numerator_terms) / proposal_count +
                          compute_relative_variance(denominator_terms) /
                              compute_capped_ess({denominator_terms.data(), target_log_ratios.size()}, chain_count);
  return {origin + std::log(z), std::sqrt(variance)};
}

}  // namespace

Estimate estimate_log_integral(const target::Target& target, const Sample& sample, std::uint64_t seed) {
  // The draws of the proposal grow geometrically until the error is this small, or they cost about a second.
  constexpr double kTargetError = 0.002;
  constexpr double kWorkBudget = 3e10;
  constexpr std::size_t kMinBlockCount = 64;
  constexpr std::size_t kInitialBlockCount = 2048;
  constexpr std::size_t kGrowthFactor = 4;
  constexpr std::size_t kMaxBlockCount = 1 << 15;

  if (target.get_dimension() == 0) return {sample.log_densities[0], 0};

  const std::size_t count = sample.points.count;
  const std::size_t held_out_chain_count = std::max<std::size_t>(1, sample.chain_count / 2);
  const std::size_t held_out_count =
      sample.chain_count == 1 ? count / 2 : count / sample.chain_count * held_out_chain_count;
  const Eigen::Map<const MatrixXd> points(sample.points.values.data(), static_cast<Index>(sample.points.dimension),
                                          static_cast<Index>(count));
  const NormalProposal proposal(points.rightCols(static_cast<Index>(count - held_out_count)),
                                compute_capped_ess(sample.log_densities, sample.chain_count) / 2);
  const VectorXd log_proposal = proposal.compute_log_densities(points.leftCols(static_cast<Index>(held_out_count)));
  std::vector<double> target_log_ratios(held_out_count);
  std::transform(log_proposal.begin(), log_proposal.end(), sample.log_densities.begin(), target_log_ratios.begin(),
                 [](double log_q, double log_p) { return log_p - log_q; });

  const double affordable_count = kWorkBudget / (target.get_traits().density_cost + proposal.get_cost()) / simd::kLanes;
  const auto max_block_count =
      static_cast<std::size_t>(std::clamp<double>(affordable_count, kMinBlockCount, kMaxBlockCount));
  std::vector<double> proposal_log_ratios;
  for (std::size_t block_count = std::min(max_block_count, kInitialBlockCount);;
       block_count = std::min(max_block_count, kGrowthFactor * block_count)) {
    add_proposal_draws(target, proposal, seed, block_count, proposal_log_ratios);
    const Estimate estimate = solve_bridge(target_log_ratios, held_out_chain_count, proposal_log_ratios);
    if (estimate.error < kTargetError || block_count == max_block_count) return estimate;
  }
}

}  // namespace lockstep::analysis
