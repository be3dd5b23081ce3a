// The p-values of a data set, by simulating data sets at its mode and refitting them, one in each lane.
#include "analysis/p_values.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/mode.hpp"
#include "analysis/observed_data.hpp"
#include "analysis/options.hpp"
#include "analysis/section.hpp"
#include "analysis/testability.hpp"
#include "core/cancellation.hpp"
#include "linalg/cholesky.hpp"
#include "optimise/local.hpp"
#include "simd/random.hpp"

namespace lockstep {
namespace analysis {
namespace {

using simd::kLanes;

/// The fraction of `values` below `observed`, with its binomial error. `observed` counts as one of them, so the result
/// is never 0.
Estimate estimate_tail_probability(std::span<const double> values, double observed, double tie_weight) {
  // Equal log likelihoods of discrete data differ by the rounding of sums in different orders.
  constexpr double kRelativeTieTolerance = 1e-9;
  const double tolerance = kRelativeTieTolerance * (1 + std::abs(observed));
  double below_count = 1;
  for (const double value : values) {
    below_count += value < observed - tolerance ? 1 : value <= observed + tolerance ? tie_weight : 0;
  }
  const double count = static_cast<double>(values.size()) + 1;
  const double p = below_count / count;
  return {p, std::sqrt(p * std::max(1 - p, 1 / count) / count)};
}

/// The maximised likelihood depends on the fitted parameters: Poisson data with more counts are less probable, however
/// good the fit. The replicates' parameters scatter around those of the observed data, which would therefore look too
/// typical. This subtracts from `log_likelihoods` their linear regression on `fits`, and returns the fraction of their
/// variance that remains.
double remove_linear_trend(std::vector<double>& log_likelihoods, const Points& fits,
                           std::span<const double> observed_fit) {
  // These keep the regression defined for constant and for collinear parameters.
  constexpr double kMinColumnNorm = 1e-300;
  constexpr double kRidge = 1e-10;
  const auto count = static_cast<Eigen::Index>(fits.count);
  const auto size = static_cast<Eigen::Index>(fits.dimension);
  Eigen::Map<Eigen::VectorXd> y(log_likelihoods.data(), count);
  const Eigen::MatrixXd offsets = (Eigen::Map<const Eigen::MatrixXd>(fits.values.data(), size, count).colwise() -
                                   Eigen::Map<const Eigen::VectorXd>(observed_fit.data(), size))
                                      .transpose();
  Eigen::MatrixXd design = offsets.rowwise() - offsets.colwise().mean();
  const Eigen::VectorXd scales = design.colwise().norm().cwiseMax(kMinColumnNorm).cwiseInverse();
  design = design * scales.asDiagonal();
  const Eigen::VectorXd deviations = y.array() - y.mean();
  Eigen::MatrixXd gram = design.transpose() * design;
  gram.diagonal().array() += kRidge;
  const Eigen::VectorXd slopes = linalg::Cholesky(std::move(gram)).solve(design.transpose() * deviations);
  y -= offsets * scales.cwiseProduct(slopes);
  return (y.array() - y.mean()).square().sum() / deviations.squaredNorm();
}

struct ReplicateCounts {
  std::size_t at_mode = 0;
  std::size_t refitted = 0;
};

/// The costs are in the units of target::CostModel.
ReplicateCounts select_replicate_counts(double simulation_cost, double gradient_cost, std::size_t dimension,
                                        std::optional<std::size_t> requested_count) {
  // About half a second for each p-value.
  constexpr double kWorkBudget = 1.5e10;
  // These counts give a p-value of 0.5 the errors 0.035, 0.0035 and 0.008.
  constexpr double kMinCount = 200;
  constexpr double kMaxCountAtMode = 20000;
  constexpr double kMaxRefitCount = 4000;
  // The iterations of a refit's two searches, and the optimiser's own work in each.
  constexpr double kBaseIterationCount = 40;
  constexpr double kIterationsPerCoordinate = 4;
  constexpr double kIterationOverhead = 2000;
  // The regression on the refitted parameters then overfits at most 5% of the variance.
  constexpr std::size_t kMinRefitsPerCoordinate = 20;
  const auto select_count = [&](double cost, double max_count) {
    return requested_count.value_or(static_cast<std::size_t>(std::clamp(kWorkBudget / cost, kMinCount, max_count)));
  };
  const double refit_cost = (kBaseIterationCount + kIterationsPerCoordinate * static_cast<double>(dimension)) *
                            (gradient_cost + kIterationOverhead);
  return {select_count(simulation_cost, kMaxCountAtMode),
          std::max(select_count(simulation_cost + refit_cost, kMaxRefitCount), kMinRefitsPerCoordinate * dimension)};
}

/// Maximises each lane from `position` and from `alternative`, and leaves the higher result in `position`. The second
/// search leaves a bound that the mode is on, and may find a higher maximum.
void refit(target::Evaluator& posterior, bool has_gradient, simd::LaneVector& position, simd::LaneVector alternative) {
  // A p-value needs far less precision in the log density than a mode does.
  const optimise::LocalOptions options{.has_gradient = has_gradient, .max_iteration_count = 200, .tolerance = 1e-5};
  const simd::Lanes first = optimise::maximise(posterior, position, simd::kAllLanes, options).log_density;
  const simd::Lanes second = optimise::maximise(posterior, alternative, simd::kAllLanes, options).log_density;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if (second[lane] > first[lane] + options.tolerance)
      simd::set_lane(position, lane, simd::get_lane(alternative, lane));
  }
}

}  // namespace

FitTest::FitTest(const Model& model, const model::Observations& observations, const Split& split)
    : observations_(observations),
      dimension_(model.dimension()),
      likelihood_(model.get_core().make_density(
          {.jacobian = false, .prior = false, .observations_as_inputs = true, .split = split})),
      posterior_(model.get_core().make_density({.jacobian = false, .observations_as_inputs = true, .split = split})),
      constrain_(make_constrain_map(model.get_core())) {}

FitTest::Replicates FitTest::simulate(std::size_t count, std::span<const double> mode, const Points* initial_points,
                                      std::uint64_t seed) const {
  const std::size_t block_count = count_blocks(count);
  Replicates replicates{std::vector<double>(block_count * kLanes),
                        Points(initial_points != nullptr ? block_count * kLanes : 0, dimension_)};
  const simd::LaneVector mode_in_lanes = simd::broadcast(mode);

  for_each_range(block_count, [&](std::size_t begin, std::size_t end) {
    const auto simulator = observations_.simulation_map->make_mapper();
    const auto likelihood = likelihood_->make_evaluator();
    SectionEvaluator posterior(*posterior_, make_indexes(dimension_), simd::LaneVector(posterior_->get_dimension()));
    simd::LaneVector& inputs = posterior.get_full_position();
    for (std::size_t block = begin; block < end; ++block) {
      core::check_cancellation();
      simd::Lanes seeds{};
      simd::Random(seed, block, simd::StreamPurpose::kAnalysis).draw_uniform(&seeds, 1);
      simulator->evaluate(mode_in_lanes.data(), &seeds, &inputs[dimension_]);
      simd::LaneVector position = mode_in_lanes;
      if (initial_points != nullptr) {
        simd::LaneVector alternative;
        initial_points->load_block(block * kLanes % initial_points->count, alternative);
        refit(posterior, posterior_->get_traits().has_gradient, position, std::move(alternative));
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
          std::ranges::copy(simd::get_lane(position, lane), replicates.modes[block * kLanes + lane].begin());
        }
      }
      std::ranges::copy(position, inputs.begin());
      simd::Lanes log_likelihood{};
      likelihood->evaluate(inputs.data(), &log_likelihood, nullptr, simd::kAllLanes);
      std::copy(log_likelihood.begin(), log_likelihood.end(), &replicates.log_likelihoods[block * kLanes]);
    }
  });
  return replicates;
}

GoodnessOfFit FitTest::compute_p_values(std::span<const double> data, std::span<const double> mode,
                                        const Points& initial_points, const AnalysisOptions& options) const {
  // With a fitted scale, the maximised likelihood of continuous data is almost a function of the parameters.
  constexpr double kMinResidualVarianceFraction = 0.1;
  const ReplicateCounts counts =
      select_replicate_counts(observations_.simulation_map->get_cost() + likelihood_->get_traits().density_cost,
                              posterior_->get_traits().gradient_cost, dimension_, options.simulations);
  const Replicates at_mode = simulate(counts.at_mode, mode, nullptr, options.seed);
  Replicates refitted = simulate(counts.refitted, mode, &initial_points, simd::derive_seed(options.seed, 1));
  if (!are_all_finite(at_mode.log_likelihoods) || !are_all_finite(refitted.log_likelihoods)) {
    return {.untestable_cause = AnalysisIssue{AnalysisIssueKind::kNonFiniteSimulation}};
  }

  Points inputs(1, likelihood_->get_dimension());
  std::ranges::copy(data, std::ranges::copy(mode, inputs.values.begin()).out);
  const double observed = compute_log_densities(*likelihood_, inputs)[0];
  const double residual_fraction = remove_linear_trend(refitted.log_likelihoods, apply_map(*constrain_, refitted.modes),
                                                       apply_map(*constrain_, Points(mode))[0]);
  if (residual_fraction < kMinResidualVarianceFraction && std::ranges::all_of(observations_.list, is_continuous)) {
    return {.untestable_cause = AnalysisIssue{AnalysisIssueKind::kFittedSpread}};
  }
  // Counting half of the ties (the mid-p-value) keeps the corrected p-value uniform for discrete data.
  return {.p_value = estimate_tail_probability(at_mode.log_likelihoods, observed, 1),
          .p_value_corrected = estimate_tail_probability(refitted.log_likelihoods, observed, 0.5),
          .simulation_count = at_mode.log_likelihoods.size(),
          .refit_count = refitted.log_likelihoods.size()};
}

GoodnessOfFit test_fit(const Model& model, const Run& run, const model::Observations& observations,
                       const AnalysisOptions& options) {
  constexpr std::size_t kInitialPointCount = 1024;
  const Sample sample = read_sample(model, run, kInitialPointCount);
  if (auto cause = find_untestable_cause(model, observations, sample.get_best_point())) {
    return {.untestable_cause = std::move(cause)};
  }
  const UnconstrainedMode mode = find_unconstrained_mode(model.get_core(), sample, options.seed);
  if (mode.issue && mode.issue->kind == AnalysisIssueKind::kUnboundedDensity) return {.untestable_cause = mode.issue};
  GoodnessOfFit fit = FitTest(model, observations, options.split)
                          .compute_p_values(observations.values, mode.position, sample.points, options);
  if (mode.issue) fit.issues.push_back(*mode.issue);
  return fit;
}

}  // namespace analysis

GoodnessOfFit goodness_of_fit(const Model& model, const Run& run, const AnalysisOptions& options) {
  const AnalysisOptions resolved = analysis::resolve_options(options, run);
  const model::Observations observations = model.get_core().make_observations(resolved.split);
  GoodnessOfFit fit = analysis::test_fit(model, run, observations, resolved);
  if (fit.untestable_cause) return fit;
  if (observations.prior_dependence) {
    fit.issues.push_back(
        {.kind = AnalysisIssueKind::kPriorDependsOnObservations, .cause = *observations.prior_dependence});
  }
  // The draws are the initial points of the searches, which may miss the mode if the chains did.
  if (const auto issue = analysis::check_convergence(run)) fit.issues.push_back(*issue);
  return fit;
}

}  // namespace lockstep
