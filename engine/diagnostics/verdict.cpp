// The verdict on a set of draws: the checks, in the order in which their failures are reported.
#include "diagnostics/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "diagnostics/correlation.hpp"
#include "diagnostics/diagnosis.hpp"
#include "diagnostics/drift.hpp"
#include "diagnostics/fixed_elements.hpp"
#include "lockstep/error.hpp"

namespace lockstep {
namespace diagnostics {
namespace {

using Role = Element::Role;

/// The threshold of the paper that defines this R-hat (Vehtari et al. 2021).
constexpr double kMaxRHat = 1.01;
/// The largest tolerated fraction of divergent steps.
constexpr double kMaxDivergenceFraction = 1e-3;
/// Below this ESS, R-hat and the Monte Carlo errors are themselves unreliable.
constexpr double kReliableEss = SummaryOptions().min_ess;

/// An element that the checks apply to.
struct CheckedElement {
  /// Its index among the elements of the draws.
  std::size_t index = 0;
  const Diagnosis* diagnosis = nullptr;
  Freedom freedom = Freedom::kUnknown;

  const ElementSummary& get_summary() const { return diagnosis->summary; }
};
using CheckedElements = std::vector<CheckedElement>;

/// The elements by the checks that they get. Those that are constant by construction are in no group.
struct ElementGroups {
  CheckedElements moving_parameters;
  CheckedElements constant_parameters;
  /// The moving parameters, and the log density unless it is constant.
  CheckedElements sampled;
  CheckedElements derived;
};

ElementGroups group_elements(std::span<const Diagnosis> diagnoses, std::span<const std::size_t> element_indexes,
                             std::span<const Variable> variables) {
  std::vector<const Diagnosis*> parameters;
  for (const Diagnosis& diagnosis : diagnoses) {
    if (diagnosis.summary.role == Role::kParameter) parameters.push_back(&diagnosis);
  }
  const std::vector<Freedom> freedoms = classify_parameters(parameters, variables);

  ElementGroups groups;
  auto next_freedom = freedoms.begin();
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    const Role role = diagnoses[i].summary.role;
    const CheckedElement element{element_indexes[i], &diagnoses[i],
                                 role == Role::kParameter ? *next_freedom++ : Freedom::kUnknown};
    if (element.freedom == Freedom::kFixed && element.get_summary().non_finite_count == 0) continue;
    if (has_never_moved(diagnoses[i])) {
      if (role == Role::kParameter) groups.constant_parameters.push_back(element);
      continue;
    }
    (role == Role::kDerived ? groups.derived : groups.sampled).push_back(element);
    if (role == Role::kParameter) groups.moving_parameters.push_back(element);
  }
  return groups;
}

/// Of the elements that `fails`, the first of greatest `get_severity`, and how many there are. Null if none fails.
template <class Fails, class GetSeverity>
std::pair<const ElementSummary*, FailedElements> find_worst_failure(const CheckedElements& elements, Fails fails,
                                                                    GetSeverity get_severity) {
  const ElementSummary* worst = nullptr;
  std::size_t count = 0;
  for (const CheckedElement& element : elements) {
    const ElementSummary& summary = element.get_summary();
    if (!fails(summary)) continue;
    ++count;
    if (worst == nullptr || get_severity(summary) > get_severity(*worst)) worst = &summary;
  }
  if (worst == nullptr) return {};
  return {worst, {worst->name, count}};
}

std::optional<NonFiniteIssue> check_finite(const CheckedElements& elements) {
  const auto get_count = [](const ElementSummary& e) { return e.non_finite_count; };
  const auto [worst, failed] = find_worst_failure(
      elements, [&](const auto& e) { return get_count(e) > 0; }, get_count);
  if (worst == nullptr) return std::nullopt;
  return NonFiniteIssue{failed, worst->non_finite_count};
}

std::optional<HighRHatIssue> check_r_hat(const CheckedElements& elements) {
  const auto [worst, failed] = find_worst_failure(
      elements, [](const auto& e) { return e.r_hat >= kMaxRHat; }, [](const auto& e) { return e.r_hat; });
  if (worst == nullptr) return std::nullopt;
  return HighRHatIssue{failed, worst->r_hat, kMaxRHat};
}

std::optional<LowEssIssue> check_ess(const CheckedElements& elements, double min_ess) {
  const auto [worst, failed] = find_worst_failure(
      elements, [=](const auto& e) { return get_min_ess(e) < min_ess; }, [](const auto& e) { return -get_min_ess(e); });
  if (worst == nullptr) return std::nullopt;
  return LowEssIssue{failed, worst->ess_tail < worst->ess_bulk, get_min_ess(*worst), min_ess};
}

std::optional<ConstantIssue> check_movement(const CheckedElements& constant_parameters) {
  if (constant_parameters.empty()) return std::nullopt;
  const CheckedElement& first = constant_parameters.front();
  return ConstantIssue{{first.get_summary().name, constant_parameters.size()},
                       first.get_summary().mean,
                       first.freedom == Freedom::kFree};
}

/// An integer-valued variable of another program's file, such as a rare indicator, can be constant in a converged
/// chain.
bool may_be_discrete(const CheckedElement& element) {
  const Diagnosis& diagnosis = *element.diagnosis;
  return element.freedom == Freedom::kUnknown && diagnosis.has_few_values &&
         diagnosis.minimum == std::round(diagnosis.minimum) && diagnosis.maximum == std::round(diagnosis.maximum);
}

std::optional<OutlierChainIssue> check_chains(const ElementGroups& groups, std::span<const ChainStatistics> activity) {
  if (const auto outlier = find_outlier_chain(activity)) return OutlierChainIssue{*outlier};
  for (const CheckedElement& element : groups.moving_parameters) {
    if (const auto chain = element.diagnosis->constant_chain; chain && !may_be_discrete(element)) {
      return OutlierChainIssue{{*chain, OutlierChain::Symptom::kConstant}, element.get_summary().name};
    }
  }
  for (const CheckedElement& element : groups.sampled) {
    if (const auto& outlier = element.diagnosis->outlier_chain) {
      return OutlierChainIssue{*outlier, element.get_summary().name};
    }
  }
  return std::nullopt;
}

/// After a warm-up that did not settle, the draws must show that the chains are stationary: the log density must
/// converge too, the ESS must make the Monte Carlo errors reliable, and no estimate may depend on the first halves.
std::optional<UnsettledWarmupIssue> check_stationarity(const Draws& draws, const CheckedElements& sampled,
                                                       std::size_t memory_bytes) {
  if (sampled.empty()) return std::nullopt;
  if (const auto issue = check_r_hat(sampled)) return UnsettledWarmupIssue{*issue};
  if (const auto issue = check_ess(sampled, kReliableEss)) return UnsettledWarmupIssue{*issue};
  std::vector<std::size_t> element_indexes;
  std::vector<const ElementSummary*> summaries;
  for (const CheckedElement& element : sampled) {
    element_indexes.push_back(element.index);
    summaries.push_back(&element.get_summary());
  }
  if (const auto issue = find_drift(draws, element_indexes, summaries, memory_bytes)) {
    return UnsettledWarmupIssue{*issue};
  }
  return std::nullopt;
}

DivergenceIssue count_divergences(std::span<const ChainStatistics> activity) {
  DivergenceIssue issue{.max_fraction = kMaxDivergenceFraction};
  for (const ChainStatistics& chain : activity) {
    issue.divergence_count += chain.divergence_count;
    issue.step_count += chain.step_count;
  }
  return issue;
}

/// Lockstep's own runs, which have a seed, may be of a model without parameters: a null hypothesis for a comparison.
bool lacks_elements(const Draws& draws, const RunRecord& record) {
  const auto is_log_density = [](const Element& element) { return element.role == Role::kLogDensity; };
  return draws.elements().empty() || (!record.metadata.seed && std::ranges::all_of(draws.elements(), is_log_density));
}

template <class Issue, class Issues>
void append_if_present(const std::optional<Issue>& issue, Issues& issues) {
  if (issue) issues.emplace_back(*issue);
}

void add_failures(const Draws& draws, const ElementGroups& groups, const RunRecord& record,
                  const SummaryOptions& options, Assessment& assessment) {
  std::vector<Failure>& failures = assessment.failures;
  bool requires_confirmation = false;
  for (const WarmupIssue& issue : record.warmup_issues) {
    const IssueSeverity severity = get_severity(issue.kind);
    if (severity == IssueSeverity::kInvalidatesRun) failures.emplace_back(FailedWarmupIssue{issue});
    if (severity == IssueSeverity::kRequiresConfirmation) requires_confirmation = true;
  }

  append_if_present(check_finite(groups.moving_parameters), failures);
  if (lacks_elements(draws, record)) {
    failures.emplace_back(NoElementsIssue{});
  } else if (draws.chains() == 0 || draws.draws() < kMinDrawsPerChain) {
    failures.emplace_back(ShortChainsIssue{draws.chains() == 0 ? 0 : draws.draws(), kMinDrawsPerChain});
  } else {
    append_if_present(check_movement(groups.constant_parameters), failures);
    append_if_present(check_r_hat(groups.moving_parameters), failures);
    append_if_present(check_ess(groups.moving_parameters, options.min_ess), failures);
    append_if_present(check_chains(groups, record.chain_statistics), failures);
  }

  if (const DivergenceIssue issue = count_divergences(record.chain_statistics); issue.divergence_count > 0) {
    if (static_cast<double>(issue.divergence_count) / static_cast<double>(issue.step_count) <= issue.max_fraction) {
      assessment.tolerated_divergences = issue;
    } else {
      failures.emplace_back(issue);
    }
  }
  if (requires_confirmation && failures.empty()) {
    append_if_present(check_stationarity(draws, groups.sampled, options.memory), failures);
  }
}

/// A run does not continue until its derived quantities reach `min_ess`, so a reliable ESS is enough for them.
std::vector<DerivedIssue> check_derived(const CheckedElements& derived, double min_ess) {
  std::vector<DerivedIssue> issues;
  append_if_present(check_finite(derived), issues);
  append_if_present(check_r_hat(derived), issues);
  append_if_present(check_ess(derived, std::min(min_ess, kReliableEss)), issues);
  return issues;
}

void add_worst_diagnostics(const CheckedElements& parameters, Summary& summary) {
  for (const CheckedElement& parameter : parameters) {
    const ElementSummary& element = parameter.get_summary();
    summary.max_r_hat = std::fmax(summary.max_r_hat, element.r_hat);
    const double ess = get_min_ess(element);
    if (!std::isnan(ess) && !(ess >= summary.min_ess)) summary.min_ess = ess, summary.slowest_parameter = element.name;
  }
}

}  // namespace

Assessment assess_draws(const Draws& draws, const RunRecord& record, const SummaryOptions& options) {
  if (options.level && !(*options.level > 0 && *options.level < 1)) {
    throw InvalidOptionError("level", fmt::format("{}", *options.level), "lie between 0 and 1, such as 0.95");
  }
  const std::vector<Element>& elements = draws.elements();
  // The outlier tests cover the parameters and the log density.
  DiagnosisRequest request{draws.chains(), draws.draws(), 1, options.level};
  std::vector<std::size_t> element_indexes;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i].role == Role::kParameter) ++request.tested_element_count;
    if (options.include_derived || elements[i].role != Role::kDerived) element_indexes.push_back(i);
  }
  std::vector<Diagnosis> diagnoses = diagnose_elements(draws, element_indexes, request, options.memory);
  const ElementGroups groups = group_elements(diagnoses, element_indexes, record.variables);

  Assessment assessment{
      {.chains = draws.chains(), .draws = draws.draws(), .run = record.metadata, .level = options.level}};
  Summary& summary = assessment.summary;
  add_worst_diagnostics(groups.moving_parameters, summary);
  add_failures(draws, groups, record, options, assessment);
  for (const Failure& failure : assessment.failures) {
    summary.faults.push_back(std::visit([](const auto& issue) { return issue.kFault; }, failure));
  }
  summary.converged = summary.faults.empty();
  if (summary.converged) assessment.derived_issues = check_derived(groups.derived, options.min_ess);

  for (Diagnosis& diagnosis : diagnoses) {
    if (diagnosis.summary.role != Role::kLogDensity) summary.variables.push_back(std::move(diagnosis.summary));
  }
  std::erase_if(element_indexes, [&](std::size_t i) { return elements[i].role == Role::kLogDensity; });
  if (options.include_correlation) add_correlation(draws, element_indexes, summary);
  return assessment;
}

}  // namespace diagnostics

const ElementSummary& Summary::operator[](const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &ElementSummary::name);
  if (found == variables.end()) throw Error(fmt::format("the summary has no element '{}'", name));
  return *found;
}

}  // namespace lockstep
