// Estimates with their Monte Carlo errors, convergence diagnostics, and the verdict on a set of draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lockstep/draws.hpp"
#include "lockstep/model.hpp"
#include "lockstep/sampler.hpp"

namespace lockstep {

/// The value of an undefined statistic. It is `null` in JSON.
inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

struct Estimate {
  double value = kUndefined;
  /// The Monte Carlo standard error.
  double error = kUndefined;
};

struct Interval {
  Estimate low;
  Estimate high;
};

/// The mode of a marginal distribution, and its intervals and limits at one probability level.
struct Intervals {
  Estimate mode;
  Interval central;
  /// The set of highest density. It has several intervals if the marginal has several modes.
  std::vector<Interval> smallest;
  Estimate lower_limit;
  Estimate upper_limit;
};

struct ElementSummary {
  std::string name;
  Element::Role role = Element::Role::kParameter;
  double mean = kUndefined;
  double sd = kUndefined;
  double median = kUndefined;
  double q05 = kUndefined;
  double q95 = kUndefined;
  double mcse_mean = kUndefined;
  double ess_bulk = kUndefined;
  double ess_tail = kUndefined;
  double r_hat = kUndefined;
  /// Whether all draws are equal within rounding.
  bool is_constant = false;
  /// The number of draws that are NaN or infinite.
  std::size_t non_finite_count = 0;

  /// These three are set only with `SummaryOptions::level`.
  double mcse_sd = kUndefined;
  double mcse_median = kUndefined;
  std::optional<Intervals> intervals;
};

/// The settings and the cost of a run.
struct RunMetadata {
  struct Seconds {
    double setup = kUndefined;
    double warmup = kUndefined;
    double sampling = kUndefined;
    double diagnostics = kUndefined;
    double total = kUndefined;
  };
  /// Empty for another program's file.
  std::string sampler;
  std::optional<std::uint64_t> seed;
  std::size_t thin = 1;
  double acceptance = kUndefined;
  double beta = kUndefined;
  /// The number of density evaluations after warm-up, over all chains.
  std::optional<std::uint64_t> evaluations;
  Seconds seconds;
};

/// What is known about a run besides its draws. The spans refer to the caller's data, and are empty if that is unknown.
struct RunRecord {
  RunMetadata metadata;
  /// The parameters among them give the shapes and constraints of the elements whose role is kParameter.
  std::span<const Variable> variables;
  /// One for each chain.
  std::span<const ChainStatistics> chain_statistics;
  std::span<const WarmupIssue> warmup_issues;
  std::span<const std::string> model_warnings;
  /// The number of proposals after warm-up whose density was NaN.
  std::uint64_t nan_rejection_count = 0;
  /// The source line and the value that made the density of one such proposal NaN.
  std::optional<std::string> nan_cause;
};

/// A reason that draws have not converged. Longer chains may remove the first four.
enum class Fault : std::uint8_t {
  kTooShort,
  kLowEss,
  kHighRHat,
  kWarmupNotSettled,  ///< and the draws do not show that the chains are stationary
  kOutlierChain,      ///< one chain differs from the others, or never moved
  kDivergences,
  kNotFinite,
  kConstant,      ///< a parameter never moved, and no constraint fixes it
  kWarmupFailed,  ///< an issue of IssueSeverity::kInvalidatesRun
  kNoElements,
};

struct Summary {
  bool converged = false;
  std::vector<Fault> faults;
  /// The cause and remedy of each of `faults`, and then the warnings that do not change the verdict.
  std::vector<std::string> warnings;
  std::size_t chains = 0;
  std::size_t draws = 0;
  /// The extremes over the parameters. `min_ess` covers both the bulk ESS and the tail ESS.
  double max_r_hat = kUndefined;
  double min_ess = kUndefined;
  /// The name of the parameter whose ESS is `min_ess`.
  std::string slowest_parameter;
  std::vector<ElementSummary> variables;
  RunMetadata run;

  /// The probability of the intervals in `variables`, if they have any.
  std::optional<double> level;
  /// The row-major correlation matrix of the elements in `correlated_names`.
  std::vector<double> correlation;
  std::vector<std::string> correlated_names;

  /// Throws Error if there is no such element.
  const ElementSummary& operator[](const std::string& name) const;
};

struct SummaryOptions {
  /// The bulk and tail ESS that each parameter needs for a good verdict.
  double min_ess = 400;
  /// Whether to diagnose the derived quantities, on which the verdict does not depend.
  bool include_derived = true;
  /// If set, the summary has marginal modes, and intervals and limits of this probability.
  std::optional<double> level;
  /// Whether to compute the correlation matrix.
  bool include_correlation = false;
  /// The working memory in bytes. An element whose draws do not fit is streamed.
  std::size_t memory = std::size_t{512} << 20;
};

/// Diagnoses the elements in parallel, in the caller's oneTBB arena. The result does not depend on the thread count.
Summary summarise(const Draws& draws, const RunRecord& record = {}, const SummaryOptions& options = {});

enum class TableFormat : std::uint8_t { kText, kMarkdown, kLatex, kHtml };

/// A description of the run, the estimates rounded to their Monte Carlo errors, and the verdict, without the warnings.
/// With more than `max_row_count` elements, it shows the slowest and the first elements of each variable.
std::string to_table(const Summary& summary, TableFormat format = TableFormat::kText, std::size_t max_row_count = 60);
std::string to_json(const Summary& summary);

}  // namespace lockstep
