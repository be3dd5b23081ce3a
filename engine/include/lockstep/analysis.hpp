// The analyses that need a model's density: its mode, its goodness of fit, its evidence, and model comparison.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/data.hpp>
#include <lockstep/model.hpp>
#include <lockstep/run.hpp>
#include <lockstep/summary.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep {

/// Each comment defines the fields of an AnalysisIssue that the kind uses.
enum class AnalysisIssueKind : std::uint8_t {
  /// The draws of the run `names[0]` have not converged, because of `cause`.
  kRunNotConverged,
  /// The posterior had to be sampled again, and those draws have not converged, because of `cause`.
  kResamplingNotConverged,
  /// The prior had to be sampled, and its draws have not converged, because of `cause`.
  kPriorNotConverged,
  /// The error of bridge sampling is too large for its own estimate to hold.
  kUnreliableBridge,
  /// The prior is a function of the observations. `cause` names the statement.
  kPriorDependsOnObservations,
  /// Some variates are computed from the data, so the evidence lacks the Jacobian of that computation.
  kTransformedObservations,
  /// The density grows without limit along the coordinate `names[0]`.
  kUnboundedDensity,
  kModeSearchNotConverged,
  /// The density is as high where the parameter `names[0]` is `values[0]`.
  kModeNotUnique,
  /// The likelihood is not a product of distributions of the data, because of `cause`.
  kCannotSimulate,
  kNoObservations,
  /// The model can fit any data with its `values[0]` parameters for `values[1]` observations.
  kSaturatedModel,
  /// Each observation is one Bernoulli or categorical trial.
  kSingleTrials,
  /// The coordinate `names[0]` is a scale of the observations.
  kFittedNoise,
  /// The refitted parameters explain nearly all the variance of the log likelihood.
  kFittedSpread,
  kNonFiniteSimulation,
  /// The likelihood of one of the two models `names` is a formula, and their data give no means to compare them.
  kObservationsUnchecked,
  /// The likelihood of one of the two models `names` is a formula, and their data or their use of them differ.
  kObservationsMayDiffer,
  /// All the models have the same improper prior of the parameters `names`.
  kSharedImproperPrior,
};

struct AnalysisIssue {
  AnalysisIssueKind kind = AnalysisIssueKind::kRunNotConverged;
  std::vector<std::string> names;
  std::vector<double> values;
  /// The message of the diagnostics or of the model that explains the issue.
  std::string cause;
  /// In a comparison, the name of the one model that the issue concerns.
  std::optional<std::string> model_name;
};

/// Describes `issue` and its remedy for the user.
std::string format_issue(const AnalysisIssue& issue);
std::vector<std::string> format_issues(std::span<const AnalysisIssue> issues);

struct ModeOptions {
  /// An additional initial point of the search. It may omit parameters.
  Data init;
  std::uint64_t seed = 0;
};

struct Mode {
  struct Parameter {
    std::string name;
    double value = 0;
    /// From the curvature at the mode. Undefined on a bound, and where the curvature does not determine it.
    double sd = kUndefined;
  };
  /// Includes all normalising constants, and excludes the Jacobian.
  double log_density = 0;
  /// One for each element.
  std::vector<Parameter> parameters;
  /// The result is not to be trusted unless this is empty. The same holds for the other results.
  std::vector<AnalysisIssue> issues;

  /// Throws Error if there is no such element.
  const Parameter& operator[](const std::string& name) const;
};

/// The global maximum of the posterior density in the constrained parameters.
Mode find_mode(const Model& model, const ModeOptions& options = {});

struct AnalysisOptions {
  /// Assigns ambiguous statements to the prior or the likelihood. Where the programs of a comparison differ at one of
  /// its lines, that line applies only to those in which it is ambiguous.
  Split split;
  /// Mixed with the run's own seed.
  std::uint64_t seed = 0;
  /// The number of simulated data sets for each p-value. The default is between 200 and 20,000, by their cost.
  std::optional<std::size_t> simulations;
};

struct GoodnessOfFit {
  /// The probability, under the model at its mode, of data less probable than those observed.
  Estimate p_value;
  /// The p-value with each simulated data set refitted, which allows for the fit of the parameters to the data.
  Estimate p_value_corrected;
  /// Set if the p-values are undefined.
  std::optional<AnalysisIssue> untestable_cause;
  std::size_t simulation_count = 0;
  std::size_t refit_count = 0;
  std::vector<AnalysisIssue> issues;
};

/// For a run of a Stan program, `model` is `load_model(run)`, here and below.
GoodnessOfFit goodness_of_fit(const Model& model, const Run& run, const AnalysisOptions& options = {});

struct Evidence {
  /// The log of the marginal likelihood under the normalised prior.
  Estimate log_evidence;
  /// The log of the integral of the prior as written.
  Estimate log_prior_integral;
  /// The parameters whose prior is improper. If there are any, both estimates are undefined.
  std::vector<std::string> improper_parameters;
  /// Facts that do not make the result untrustworthy.
  std::vector<AnalysisIssue> notes;
  std::vector<AnalysisIssue> issues;
};

Evidence evidence(const Model& model, const Run& run, const AnalysisOptions& options = {});

struct Candidate {
  /// Its name in the results, usually the path of the run file.
  std::string name;
  Model model;
  Run run;
  /// Its prior probability, up to a factor common to all candidates.
  double prior = 1;
};

struct Comparison {
  struct Row {
    std::string name;
    /// The number of unconstrained coordinates.
    std::size_t dimension = 0;
    /// Undefined under an improper prior.
    Estimate log_evidence;
    /// Against the model with the greatest evidence.
    Estimate log_bayes_factor;
    double prior = 0;
    Estimate probability;
    GoodnessOfFit fit;
  };
  /// The classes of Kass and Raftery (1995), which begin at log odds of 1, 3 and 5.
  enum class Strength : std::uint8_t { kInconclusive, kModerate, kStrong, kVeryStrong };

  /// In the order of the candidates.
  std::vector<Row> models;
  std::size_t most_probable_index = 0;
  /// The model of fewest parameters among those that the data cannot distinguish from the most probable one.
  std::size_t preferred_index = 0;
  /// The preferred model if that is not the most probable one, and otherwise the second most probable.
  std::size_t rival_index = 0;
  /// The log posterior odds of the most probable model against the rival.
  double log_odds = 0;
  Strength strength = Strength::kInconclusive;
  /// Facts that do not make the result untrustworthy.
  std::vector<AnalysisIssue> notes;
  std::vector<AnalysisIssue> issues;
};

/// Throws Error unless the models describe the same observations, and share any prior that is improper.
Comparison compare(std::span<const Candidate> candidates, const AnalysisOptions& options = {});

// The tables omit the `issues`. JSON has their text under "warnings".
std::string to_table(const Mode& mode, TableFormat format = TableFormat::kText);
std::string to_table(const GoodnessOfFit& fit, TableFormat format = TableFormat::kText);
std::string to_table(const Evidence& evidence, TableFormat format = TableFormat::kText);
std::string to_table(const Comparison& comparison, TableFormat format = TableFormat::kText);
std::string to_json(const Mode& mode);
std::string to_json(const GoodnessOfFit& fit);
std::string to_json(const Evidence& evidence);
std::string to_json(const Comparison& comparison);

}  // namespace lockstep
