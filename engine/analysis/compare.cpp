// Compares models of the same observations: Bayes factors, posterior probabilities, and the preferred model.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "analysis/evidence.hpp"
#include "analysis/observed_data.hpp"
#include "analysis/options.hpp"
#include "analysis/p_values.hpp"
#include "format/text/names.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"
#include "parallel/parallel.hpp"

namespace lockstep {
namespace analysis {
namespace {

using Row = Comparison::Row;

void check_same_observations(std::span<const Candidate> candidates, std::span<const model::Observations> observations,
                             Comparison& comparison) {
  std::vector<ObservedData> observed;
  observed.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    observed.emplace_back(candidates[i].model.get_core(), observations[i]);
    // Equality is not transitive where a likelihood is a formula, so every pair is compared.
    for (std::size_t k = 0; k < i; ++k) {
      const std::vector<std::string> names{candidates[k].name, candidates[i].name};
      switch (observed[k].compare_with(observed[i])) {
        case ObservationMatch::kSame: break;
        case ObservationMatch::kUnchecked:
          if (k == 0) comparison.notes.push_back({AnalysisIssueKind::kObservationsUnchecked, names});
          break;
        case ObservationMatch::kDoubtful:
          comparison.issues.push_back({AnalysisIssueKind::kObservationsMayDiffer, names});
          break;
        case ObservationMatch::kDifferent:
          throw Error(fmt::format(
              "{} and {} describe different observations, so their evidences cannot be compared. If one models a "
              "function of the data, such as its log, give it a distribution for the data themselves.",
              names[0], names[1]));
      }
    }
  }
}

/// An improper prior has an arbitrary factor, which cancels only between models that share it.
void check_improper_factors_shared(const std::string& name, std::vector<ImproperFactor> factors,
                                   const std::string& other_name, const std::vector<ImproperFactor>& other_factors) {
  std::erase_if(factors, [&](const ImproperFactor& factor) {
    return std::ranges::any_of(other_factors, [&](const auto& other) { return factor.is_same_as(other); });
  });
  if (factors.empty()) return;
  throw Error(fmt::format(
      "the prior of {} in {} is improper, and {} does not share it, so their Bayes factor is arbitrary. Give it a "
      "proper prior.",
      format::format_name_list(get_names(factors)), name, other_name));
}

void add_probabilities(const std::vector<Estimate>& log_evidences, std::vector<Row>& rows) {
  const auto best = std::ranges::max_element(log_evidences, {}, &Estimate::value);
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Estimate& own = log_evidences[i];
    rows[i].log_bayes_factor = {own.value - best->value, &own == &*best ? 0 : std::hypot(own.error, best->error)};
    total += rows[i].probability.value = rows[i].prior * std::exp(rows[i].log_bayes_factor.value);
  }
  for (Row& row : rows) row.probability.value /= total;
  // ∂Pᵢ / ∂ log Zₖ = Pᵢ (δᵢₖ - Pₖ)
  for (std::size_t i = 0; i < rows.size(); ++i) {
    double variance = 0;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      variance += std::pow(((i == k ? 1 : 0) - rows[k].probability.value) * log_evidences[k].error, 2);
    }
    rows[i].probability.error = rows[i].probability.value * std::sqrt(variance);
  }
}

Comparison::Strength classify_log_odds(double log_odds) {
  using Strength = Comparison::Strength;
  constexpr double kModerateLogOdds = 1;
  constexpr double kStrongLogOdds = 3;
  constexpr double kVeryStrongLogOdds = 5;
  if (log_odds > kVeryStrongLogOdds) return Strength::kVeryStrong;
  if (log_odds > kStrongLogOdds) return Strength::kStrong;
  return log_odds >= kModerateLogOdds ? Strength::kModerate : Strength::kInconclusive;
}

void select_preferred_model(Comparison& comparison) {
  const std::vector<Row>& rows = comparison.models;
  const auto get_log_weight = [&](std::size_t i) { return std::log(rows[i].prior) + rows[i].log_bayes_factor.value; };
  std::vector<std::size_t> ranking = make_indexes(rows.size());
  std::ranges::stable_sort(ranking, std::greater(), get_log_weight);
  const std::size_t best = ranking[0];
  const auto get_log_odds = [&](std::size_t i) { return get_log_weight(best) - get_log_weight(i); };

  std::size_t preferred = best;
  for (const std::size_t i : ranking) {
    const bool is_indistinguishable = classify_log_odds(get_log_odds(i)) == Comparison::Strength::kInconclusive;
    if (is_indistinguishable && rows[i].dimension < rows[preferred].dimension) preferred = i;
  }
  comparison.most_probable_index = best;
  comparison.preferred_index = preferred;
  comparison.rival_index = preferred == best ? ranking[1] : preferred;
  comparison.log_odds = get_log_odds(comparison.rival_index);
  comparison.strength = classify_log_odds(comparison.log_odds);
}

double sum_prior_weights(std::span<const Candidate> candidates) {
  double sum = 0;
  for (const Candidate& candidate : candidates) {
    sum += candidate.prior;
    if (candidate.prior > 0 && std::isfinite(sum)) continue;
    throw InvalidOptionError("prior", fmt::format("{} for {}", candidate.prior, candidate.name),
                             "be positive, with a finite sum");
  }
  return sum;
}

/// Adds the evidences and their issues to `comparison`, whose rows have everything that does not depend on them.
void add_evidences(std::span<const EvidenceIntegrals> integrals, Comparison& comparison) {
  const std::string& first_name = comparison.models[0].name;
  const std::vector<ImproperFactor>& improper_factors = integrals[0].prior.improper_factors;
  std::vector<Estimate> log_evidences;
  for (std::size_t i = 0; i < integrals.size(); ++i) {
    Row& row = comparison.models[i];
    if (i > 0) {
      check_improper_factors_shared(row.name, integrals[i].prior.improper_factors, first_name, improper_factors);
      check_improper_factors_shared(first_name, improper_factors, row.name, integrals[i].prior.improper_factors);
    }
    if (!std::isfinite(integrals[i].log_ratio.value)) {
      throw Error(fmt::format("the evidence of {} could not be estimated; {} gives the cause", row.name,
                              spell_operation("evidence")));
    }
    log_evidences.push_back(integrals[i].log_ratio);
    if (improper_factors.empty()) row.log_evidence = integrals[i].log_ratio;
    for (const auto* issues : {&integrals[i].issues, &std::as_const(row.fit.issues)}) {
      for (const AnalysisIssue& issue : *issues) comparison.issues.emplace_back(issue).model_name = row.name;
    }
  }
  if (!improper_factors.empty()) {
    comparison.notes.push_back({AnalysisIssueKind::kSharedImproperPrior, get_names(improper_factors)});
  }
  add_probabilities(log_evidences, comparison.models);
}

}  // namespace
}  // namespace analysis

Comparison compare(std::span<const Candidate> candidates, const AnalysisOptions& options) {
  if (candidates.size() < 2) throw UsageError("a comparison needs at least two runs");
  const double total_prior = analysis::sum_prior_weights(candidates);
  const std::vector<AnalysisOptions> resolved = analysis::resolve_options(options, candidates);
  std::vector<model::Observations> observations;
  observations.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    observations.push_back(candidates[i].model.get_core().make_observations(resolved[i].split));
  }
  Comparison comparison;
  analysis::check_same_observations(candidates, observations, comparison);

  std::vector<analysis::EvidenceIntegrals> integrals(candidates.size());
  comparison.models.resize(candidates.size());
  parallel::for_each_index(candidates.size(), [&](std::size_t i) {
    const auto& [name, model, run, prior] = candidates[i];
    integrals[i] = analysis::compute_integrals(model, run, observations[i], resolved[i]);
    comparison.models[i] = {.name = name,
                            .dimension = model.dimension(),
                            .prior = prior / total_prior,
                            .fit = analysis::test_fit(model, run, observations[i], resolved[i])};
  });
  analysis::add_evidences(integrals, comparison);
  analysis::select_preferred_model(comparison);
  return comparison;
}

}  // namespace lockstep
