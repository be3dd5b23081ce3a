// The marginal likelihood: the integral of prior × likelihood over that of the prior.
#include "analysis/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/bridge.hpp"
#include "analysis/observed_data.hpp"
#include "analysis/options.hpp"

namespace lockstep {
namespace analysis {
namespace {

/// Whether `target` reproduces the densities that were stored with the draws. It does not for a unit vector, whose
/// radius is not stored, for a value that has rounded to its bound, or for a run of a different density.
bool reproduces_stored_densities(const target::Target& target, const Sample& sample) {
  // A difference in a region that this many points miss changes the evidence by less than its usual error.
  constexpr std::size_t kCheckedPointCount = 1024;
  constexpr double kLogDensityTolerance = 1e-3;
  if (!are_all_finite(sample.points.values)) return false;
  const std::vector<double> recomputed = compute_log_densities(target, sample.points.thin(kCheckedPointCount));
  for (std::size_t i = 0; i < recomputed.size(); ++i) {
    const double stored = sample.log_densities[i * sample.points.count / recomputed.size()];
    if (!(std::abs(recomputed[i] - stored) < kLogDensityTolerance)) return false;
  }
  return true;
}

}  // namespace

EvidenceIntegrals compute_integrals(const Model& model, const Run& run, const model::Observations& observations,
                                    const AnalysisOptions& options) {
  // More draws than this add little precision, and this many values take 128 MiB.
  constexpr std::size_t kMaxDrawCount = 1 << 18;
  constexpr std::size_t kMaxValueCount = 1 << 24;
  // The error is a linear approximation, which holds only while it is small.
  constexpr double kMaxReliableError = 0.3;

  EvidenceIntegrals integrals;
  std::vector<AnalysisIssue>& issues = integrals.issues;
  if (observations.prior_dependence) {
    issues.push_back({.kind = AnalysisIssueKind::kPriorDependsOnObservations, .cause = *observations.prior_dependence});
  }
  const target::Target& target = model.get_core().get_target();
  Sample sample = read_sample(model, run, std::min(kMaxDrawCount, kMaxValueCount / (model.dimension() + 1)));
  if (const auto issue = check_convergence(run)) issues.push_back(*issue);
  if (!reproduces_stored_densities(target, sample)) sample = draw_sample(target, {}, options.seed);
  if (sample.convergence_failure) {
    issues.push_back({.kind = AnalysisIssueKind::kResamplingNotConverged, .cause = *sample.convergence_failure});
  }

  integrals.prior = Prior(model, sample.points, options).compute_integral();
  if (const auto& failure = integrals.prior.convergence_failure) {
    issues.push_back({.kind = AnalysisIssueKind::kPriorNotConverged, .cause = *failure});
  }
  const Estimate& prior = integrals.prior.log_value;
  const Estimate joint = estimate_log_integral(target, sample, options.seed);
  integrals.log_ratio = {joint.value - prior.value, std::hypot(joint.error, prior.error)};
  if (!(integrals.log_ratio.error < kMaxReliableError && std::isfinite(integrals.log_ratio.value))) {
    issues.push_back({AnalysisIssueKind::kUnreliableBridge});
  }
  return integrals;
}

}  // namespace analysis

Evidence evidence(const Model& model, const Run& run, const AnalysisOptions& options) {
  const AnalysisOptions resolved = analysis::resolve_options(options, run);
  const model::Observations observations = model.get_core().make_observations(resolved.split);
  const analysis::EvidenceIntegrals integrals = analysis::compute_integrals(model, run, observations, resolved);
  if (!integrals.prior.improper_factors.empty()) {
    return {.improper_parameters = analysis::get_names(integrals.prior.improper_factors)};
  }
  Evidence result{
      .log_evidence = integrals.log_ratio, .log_prior_integral = integrals.prior.log_value, .issues = integrals.issues};
  const auto is_transformed = [](const model::Observation& o) {
    return o.array == nullptr && analysis::is_continuous(o);
  };
  const auto has_arrays = [](const Data& data) { return !data.empty(); };
  if (std::ranges::any_of(observations.list, is_transformed) &&
      std::ranges::any_of(model.get_core().get_data_sets(), has_arrays)) {
    result.notes.push_back({AnalysisIssueKind::kTransformedObservations});
  }
  return result;
}

}  // namespace lockstep
