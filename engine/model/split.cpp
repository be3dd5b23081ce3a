// A term is likelihood if it contains a distribution of data. It is prior if data enter it only as arguments of
// distributions, and do not determine how often it is added. The user must assign any other term.
#include "model/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <lockstep/spelling.hpp>
#include <set>
#include <span>
#include <tuple>

#include "model/summands.hpp"

namespace lockstep::model {
namespace {

using Part = Builder::Part;

/// Flags for what a value contains. A distribution call hides the contents of its operands.
using Contents = std::uint8_t;
constexpr Contents kDataDensity = 1;
constexpr Contents kParameterDensity = 2;
/// A tail probability at a datum: censoring, or a hand-written truncation.
constexpr Contents kTailAtDatum = 4;
/// A tail probability at a literal or a parameter.
constexpr Contents kTailAtNumber = 8;
/// Data outside any distribution.
constexpr Contents kRawData = 16;

bool is_prior_only(Contents contents) { return (contents & ~kTailAtNumber) == kParameterDensity; }

class FactorClassifier {
 public:
  FactorClassifier(const graph::Graph& graph, const FactorList& factors, const Split& split)
      : graph_(graph),
        factors_(factors),
        split_(split),
        node_contents_(graph.size()),
        is_opaque_(graph.size()),
        folded_contents_(factors.terms.size() + 1) {}

  ClassifiedFactors classify() && {
    for (const ParameterDeclaration& parameter : factors_.parameters) {
      // Bounds from the data do not make a parameter data.
      for (const Real x : parameter.values) is_opaque_[graph::get_node_id(x)] = true;
    }
    for (const DistributionCall& call : factors_.calls) {
      if (call.family != nullptr) is_opaque_[graph::get_node_id(call.value)] = true;
    }
    for (const DistributionCall& call : factors_.calls) classify_call(call);
    for (std::size_t i = 0; i < factors_.terms.size(); ++i) classify_factor(factors_.terms[i], folded_contents_[i]);
    classify_checks();
    result_.prior_dependence = find_prior_dependence();
    return std::move(result_);
  }

 private:
  /// Propagates the contents on demand, since the variate of a call may contain earlier calls.
  Contents get_contents(Real x) {
    if (x.is_known()) return x.is_from_data() ? kRawData : 0;
    for (; next_node_ <= graph::get_node_id(x); ++next_node_) {
      if (is_opaque_[next_node_]) continue;
      const graph::Node& node = graph_[next_node_];
      const bool is_data =
          node.op == graph::Op::kDot || (node.op == graph::Op::kConstant && graph_.get_real(next_node_).is_from_data());
      Contents contents = is_data ? kRawData : 0;
      for (const graph::NodeId operand : graph_.get_operands(node)) contents |= node_contents_[operand];
      node_contents_[next_node_] = contents;
    }
    return node_contents_[graph::get_node_id(x)];
  }

  /// Whether the statement of `site` has already been executed on the same node.
  static bool is_repeated(std::set<std::tuple<std::uint32_t, std::uint32_t, graph::NodeId>>& executions,
                          const Site& site, Real x) {
    return !x.is_known() && !executions.emplace(site.data_set, site.statement, graph::get_node_id(x)).second;
  }

  /// A density that one statement applies to a parameter once for each datum is a likelihood written in reverse.
  bool is_repeated_for_data(const DistributionCall& call, std::span<const Real> variate) {
    const bool depends_on_data = call.site.dependence.variables != 0 || call.value.is_from_data();
    if (!depends_on_data || factors_.get_location(call.site).line == 0) return false;
    return is_repeated(variate_executions_, call.site, *std::ranges::find_if_not(variate, &Real::is_known));
  }

  Contents find_call_contents(const DistributionCall& call) {
    const Operand operand = factors_.get_variate(call);
    const std::span<const Real> variate = operand.elements();
    const bool is_known = graph::all_known(variate);
    if (!is_known && std::ranges::any_of(variate, [&](Real x) { return (get_contents(x) & kRawData) != 0; })) {
      return kRawData;
    }
    if (call.function != DistributionCall::Function::kDensity) {
      return is_known && variate[0].is_from_data() ? kTailAtDatum : kTailAtNumber;
    }
    if (is_known) return kDataDensity;
    return is_repeated_for_data(call, variate) ? kRawData : kParameterDensity;
  }

  void classify_call(const DistributionCall& call) {
    const Contents contents = call_contents_.emplace_back(find_call_contents(call));
    if (call.family == nullptr) return;
    (call.value.is_known() ? folded_contents_[call.next_term] : node_contents_[graph::get_node_id(call.value)]) |=
        contents;
  }

  Part infer_part(Contents contents, const Site& site) const {
    const SourceLocation& location = factors_.get_location(site);
    if (contains_line(split_.prior_lines, location)) return Part::kPrior;
    if (contains_line(split_.likelihood_lines, location)) return Part::kLikelihood;
    const bool is_censored = (contents & kTailAtDatum) != 0 && (contents & kParameterDensity) == 0;
    if ((contents & kDataDensity) != 0 || is_censored) return Part::kLikelihood;
    // In C++, data may be plain numbers that the trace cannot distinguish from literals.
    if (location.line == 0) {
      throw Error(
          "a term of the model could be prior or likelihood. Specify which, with Builder::Part or with prior() and "
          "observe().");
    }
    if (contents == 0 || is_prior_only(contents)) return Part::kPrior;
    const std::string line = std::to_string(location.line);
    throw Error(fmt::format(
        "{}this statement could be prior or likelihood, and this operation must separate them. Specify which with {} "
        "or {}.",
        format_location_prefix(location), spell_option("likelihood_line", line), spell_option("prior_line", line)));
  }

  /// Data may select an expression or count its repetitions without being an operand. The sizes of parameters may
  /// select expressions, as in a loop over groups, but not repeat one.
  Contents find_control_contents(const Site& site, Real expression) {
    const std::uint64_t variables = site.dependence.variables;
    if (variables == 0) return 0;
    if (variables != DataDependence::kParameterSizes) return kRawData;
    return expression.is_known() || is_repeated(expression_executions_, site, expression) ? kRawData : 0;
  }

  void classify_factor(const Factor& factor, Contents folded_contents) {
    const auto append = [&](Part part) { result_.terms.push_back({factor.term, 1, part, &factor}); };
    const bool is_builtin_density = factor.call && factors_.calls[*factor.call].family != nullptr;
    if (factor.call && !is_builtin_density && factor.part == Part::kPrior && call_contents_[*factor.call] == kRawData) {
      return append(infer_part(kRawData, factor.site));
    }
    if (factor.part != Part::kInferred) return append(factor.part);
    if (is_builtin_density) return append(infer_part(call_contents_[*factor.call], factor.site));
    if (factor.term.is_known()) {
      if (factor.term.value() == 0) return append(Part::kPrior);
      if ((folded_contents & (kDataDensity | kTailAtDatum)) != 0) return append(infer_part(kDataDensity, factor.site));
    }
    const Contents contents = get_contents(factor.term);
    if ((contents & kParameterDensity) != 0) return classify_summands(factor, contents);
    const bool is_likelihood = (contents & (kDataDensity | kTailAtDatum)) != 0;
    append(
        infer_part(is_likelihood ? contents : contents | find_control_contents(factor.site, factor.term), factor.site));
  }

  /// For a term that contains a prior, and possibly something else. Constants cancel from a normalised prior.
  void classify_summands(const Factor& factor, Contents term_contents) {
    const auto is_atomic = [&](Real x) {
      return is_opaque_[graph::get_node_id(x)] || (get_contents(x) & kParameterDensity) == 0;
    };
    for (const auto& [value, weight] : find_summands(graph_, factor.term, is_atomic)) {
      Contents contents = value.is_known() ? 0 : get_contents(value);
      if (contents == 0 && !value.is_known()) contents = find_control_contents(factor.site, value);
      const bool normalises_prior =
          contents == kTailAtDatum || (contents == kTailAtNumber && (term_contents & kDataDensity) == 0);
      if (normalises_prior) contents |= kParameterDensity;
      result_.terms.push_back({value, weight, infer_part(contents, factor.site), &factor});
    }
  }

  void classify_checks() {
    std::vector<bool> is_likelihood_statement(factors_.locations.size());
    for (const ClassifiedTerm& term : result_.terms) {
      if (term.part != Part::kLikelihood) continue;
      const Site& site = term.factor->site;
      is_likelihood_statement[site.statement] = factors_.get_location(site).line != 0;
      result_.observed_variables |= site.dependence.variables;
    }
    result_.observed_variables &= ~(DataDependence::kParameterSizes | DataDependence::kDataSizes);
    for (const auto& [guard, site] : factors_.checks) {
      result_.is_likelihood_check.push_back(is_likelihood_statement[site.statement] ||
                                            depends_on_observations(site, site.dependence.variables) ||
                                            (get_contents(guard) & kDataDensity) != 0 ||
                                            contains_line(split_.likelihood_lines, factors_.get_location(site)));
    }
  }

  bool depends_on_observations(const Site& site, std::uint64_t variables) const {
    return (variables & result_.observed_variables) != 0 &&
           !contains_line(split_.prior_lines, factors_.get_location(site));
  }

  std::optional<std::string> find_prior_dependence() const {
    const auto describe = [&](const Site& site, const std::string& subject) {
      const SourceLocation& location = factors_.get_location(site);
      return fmt::format("{}{} on the observed data. To treat it as a fixed prior nevertheless, give {}.",
                         format_location_prefix(location), subject,
                         spell_option("prior_line", std::to_string(location.line)));
    };
    for (const ParameterDeclaration& parameter : factors_.parameters) {
      const bool has_bounds = !parameter.constraint.lower.empty() || !parameter.constraint.upper.empty();
      if (has_bounds && depends_on_observations(parameter.site, parameter.site.dependence.variables)) {
        return describe(parameter.site, fmt::format("a bound of the parameter {} depends", parameter.variable.name));
      }
    }
    for (const ClassifiedTerm& term : result_.terms) {
      const Site& site = term.factor->site;
      if (term.part == Part::kPrior && depends_on_observations(site, site.dependence.reduced_variables)) {
        return describe(site, "this prior depends");
      }
    }
    return std::nullopt;
  }

  const graph::Graph& graph_;
  const FactorList& factors_;
  const Split& split_;
  ClassifiedFactors result_;

  std::vector<Contents> node_contents_;
  /// Parameters and the results of calls, whose contents do not follow from their operands.
  std::vector<bool> is_opaque_;
  graph::NodeId next_node_ = 1;
  std::vector<Contents> call_contents_;
  /// For each term, the contents of the calls before it that folded to a constant, and so have no node.
  std::vector<Contents> folded_contents_;
  std::set<std::tuple<std::uint32_t, std::uint32_t, graph::NodeId>> variate_executions_;
  std::set<std::tuple<std::uint32_t, std::uint32_t, graph::NodeId>> expression_executions_;
};

}  // namespace

bool contains_line(const std::vector<std::size_t>& lines, const SourceLocation& location) {
  return std::ranges::count(lines, location.line) > 0;
}

ClassifiedFactors classify_factors(const graph::Graph& graph, const FactorList& factors, const Split& split) {
  return FactorClassifier(graph, factors, split).classify();
}

Real sum_selected_terms(const FactorList& factors, const ClassifiedFactors& classified, const TermSelection& terms) {
  Real sum;
  double constant = 0;
  for (const auto& [value, weight, part, factor] : classified.terms) {
    const bool is_selected = part == Part::kLikelihood
                                 ? terms.likelihood
                                 : factor->site.data_set == 0 && (part == Part::kPrior ? terms.prior : terms.jacobian);
    if (!is_selected) continue;
    const Real term = select(factor->condition, weight * value, 0);
    if (term.is_known()) {
      constant += term.value();
    } else {
      sum += term;
    }
  }
  for (std::size_t i = 0; i < factors.checks.size(); ++i) {
    if (terms.likelihood || !classified.is_likelihood_check[i]) sum += factors.checks[i].guard;
  }
  return sum + constant;
}

}  // namespace lockstep::model
