// The sampler's options, custom proposals, and the report of warm-up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

enum class SamplerKind : std::uint8_t { automatic, metropolis, independence, hmc, tempering };

/// The random walks: N(x, β²Σ) with Σ learned in warm-up, N(x, β²I), and uniform on [x − β, x + β].
enum class ProposalKind : std::uint8_t { covariance, isotropic, uniform };

/// These take names such as "auto", "hmc" and "uniform". An unknown name throws InvalidOptionError.
SamplerKind parse_sampler(std::string_view name);
ProposalKind parse_proposal(std::string_view name);

/// One chain's random stream. It also serves as the engine of the distributions in <random>.
class RandomStream {
 public:
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  virtual ~RandomStream() = default;
  virtual result_type operator()() = 0;
  /// Uniform on (0, 1).
  double uniform();
  /// Standard normal.
  double normal();
};

/// A user-defined Metropolis-Hastings proposal, in the unconstrained parameters.
class Proposal {
 public:
  virtual ~Proposal() = default;

  /// Draws `to` given `from`, and returns log q(from | to) − log q(to | from), which is 0 if the proposal is
  /// symmetric. Warm-up tunes `beta` on the assumption that a larger one is accepted less often.
  /// It is called from several threads at once, and must take all its randomness from `random`.
  virtual double propose(std::span<const double> from, std::span<double> to, double beta,
                         RandomStream& random) const = 0;
};

struct SamplerOptions {
  SamplerKind kind = SamplerKind::automatic;
  /// Giving either of these two with `automatic` selects `metropolis`.
  std::optional<ProposalKind> proposal;
  std::shared_ptr<const Proposal> custom_proposal;
  /// Fixes the scale of the proposal, or the step size of HMC, instead of adapting it.
  std::optional<double> beta;
  std::optional<double> target_acceptance;
  /// The number of warm-up steps of each chain. By default warm-up ends when its adaptation has converged.
  std::optional<std::size_t> warmup;
  /// The number of steps per stored draw. The default minimises the work per effective draw, storage included.
  std::optional<std::size_t> thin;
};

/// Throws UsageError, naming the option, its value and the constraint that it violates.
void validate(const SamplerOptions& options);

/// One round of warm-up, pooled over the chains.
struct WarmupRound {
  /// The number of steps of each chain from the start of warm-up to the end of this round.
  std::uint64_t step_count = 0;
  double beta = 0;
  double acceptance = 0;
  /// The median over the chains.
  double log_density = 0;
};

/// A problem that warm-up detected. Each comment defines the `coordinate` and `measured_value` of a WarmupIssue.
enum class WarmupIssueKind : std::uint8_t {
  /// The scale of `coordinate` grows without bound. The value is its latest robust standard deviation.
  kUnboundedDrift,
  /// The search was still finding new modes. The two largest differ most in `coordinate`. The value is the mode count.
  kIncompleteModeSearch,
  /// Trajectories diverge even at a small step size, most where `coordinate` is extreme. The value is that step size.
  kPersistentDivergences,
  /// As kPersistentDivergences, but the divergences stopped at that step size.
  kResolvedDivergences,
  /// Warm-up ended before successive windows agreed. `coordinate` mixes slowest, and the value is its autocorrelation
  /// time in steps. There is no coordinate if warm-up was too short to measure one.
  kNotSettled,
  /// The independence proposal has lighter tails than the posterior. The value is the Pareto k of its weights.
  kLightProposalTails,
  /// The acceptance rate at the fixed `beta` is below 1 over the value, which is the number of proposals tried.
  kNoAcceptance,
  /// A sentence from a run file of release 0.1, which invalidated the run.
  kRecordedFailure,
  /// A sentence from a run file of release 0.1, which did not.
  kRecordedWarning,
};

enum class IssueSeverity : std::uint8_t {
  /// The verdict is that of the diagnostics.
  kWarning,
  /// The run has not converged unless its draws show that the chains are stationary.
  kRequiresConfirmation,
  /// The run has not converged, whatever its diagnostics.
  kInvalidatesRun,
};

constexpr IssueSeverity get_severity(WarmupIssueKind kind) {
  switch (kind) {
    case WarmupIssueKind::kResolvedDivergences:
    case WarmupIssueKind::kLightProposalTails:
    case WarmupIssueKind::kRecordedWarning: return IssueSeverity::kWarning;
    case WarmupIssueKind::kNotSettled: return IssueSeverity::kRequiresConfirmation;
    case WarmupIssueKind::kUnboundedDrift:
    case WarmupIssueKind::kIncompleteModeSearch:
    case WarmupIssueKind::kPersistentDivergences:
    case WarmupIssueKind::kNoAcceptance:
    case WarmupIssueKind::kRecordedFailure: break;
  }
  return IssueSeverity::kInvalidatesRun;
}

struct WarmupIssue {
  WarmupIssueKind kind = WarmupIssueKind::kNotSettled;
  /// The index of an unconstrained coordinate, if the issue concerns one.
  std::optional<std::size_t> coordinate;
  /// The user's name for `coordinate`.
  std::string parameter;
  double measured_value = 0;
  /// The sentence that the run file stores. It is all that is known of kRecordedFailure and kRecordedWarning.
  std::string recorded_text;
};

/// Describes `issue` and its remedy for the user.
std::string format_issue(const WarmupIssue& issue);

/// The result of warm-up.
struct SamplerReport {
  /// Never `automatic`.
  SamplerKind kind = SamplerKind::metropolis;
  /// A sentence for the user that names the kernels and the reason for their selection.
  std::string reason;
  double beta = 0;
  std::size_t thin = 1;
  /// The number of separate modes with non-negligible mass.
  std::size_t mode_count = 1;
  /// The number of evaluations of the density or its gradient, over all chains.
  std::uint64_t warmup_evaluation_count = 0;
  std::vector<WarmupRound> history;
  std::vector<WarmupIssue> issues;

  bool has_issue(IssueSeverity severity) const {
    return std::any_of(issues.begin(), issues.end(),
                       [severity](const WarmupIssue& issue) { return get_severity(issue.kind) == severity; });
  }
};

// The names of the enumerators in their order, as options and run files spell them.

inline std::span<const std::string_view> get_enumerator_names(SamplerKind /*kind*/) {
  static constexpr std::string_view kNames[] = {"auto", "metropolis", "independence", "hmc", "tempering"};
  return kNames;
}

inline std::span<const std::string_view> get_enumerator_names(ProposalKind /*kind*/) {
  static constexpr std::string_view kNames[] = {"covariance", "isotropic", "uniform"};
  return kNames;
}

inline std::span<const std::string_view> get_enumerator_names(WarmupIssueKind /*kind*/) {
  static constexpr std::string_view kNames[] = {
      "unbounded_drift",      "incomplete_mode_search", "persistent_divergences", "resolved_divergences", "not_settled",
      "light_proposal_tails", "no_acceptance",          "recorded_failure",       "recorded_warning"};
  return kNames;
}

inline std::string_view to_string(SamplerKind kind) {
  return get_enumerator_names(kind)[static_cast<std::size_t>(kind)];
}

inline std::string_view to_string(ProposalKind kind) {
  return get_enumerator_names(kind)[static_cast<std::size_t>(kind)];
}

}  // namespace lockstep
