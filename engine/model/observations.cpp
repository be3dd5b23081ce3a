// An observation is a density of data in the likelihood. Data can be simulated if the likelihood is their product.
#include "model/observations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <unordered_map>

#include "math/constraints.hpp"
#include "math/family_call.hpp"
#include "model/datum.hpp"
#include "model/output_map.hpp"
#include "model/summands.hpp"
#include "model/trace_builder.hpp"

namespace lockstep::model {
namespace {

using ObservationCalls = std::vector<const DistributionCall*>;

bool has_random_variates(const math::Family& family) {
  return family.random != nullptr || family.random_array != nullptr;
}

ObservationCalls find_observation_calls(const FactorList& factors, const ClassifiedFactors& classified) {
  std::vector<bool> is_prior(factors.calls.size());
  for (const ClassifiedTerm& term : classified.terms) {
    if (term.factor->call && term.part != Builder::Part::kLikelihood) is_prior[*term.factor->call] = true;
  }
  ObservationCalls observations;
  for (std::size_t i = 0; i < factors.calls.size(); ++i) {
    const DistributionCall& call = factors.calls[i];
    if (call.family != nullptr && call.function == DistributionCall::Function::kDensity && !is_prior[i] &&
        graph::all_known(factors.get_variate(call).elements())) {
      observations.push_back(&call);
    }
  }
  return observations;
}

/// Why the likelihood is not the product of the densities of `observations`, if it is not.
std::optional<std::string> find_product_obstacle(const graph::Graph& graph, const FactorList& factors,
                                                 const ClassifiedFactors& classified,
                                                 const ObservationCalls& observations) {
  // For the node of each density, how often it was computed and not yet added.
  std::unordered_map<graph::NodeId, double> unused_counts;
  for (const DistributionCall* call : observations) {
    if (!call->value.is_known()) ++unused_counts[graph::get_node_id(call->value)];
  }
  const auto is_observation = [&](Real x) { return unused_counts.contains(graph::get_node_id(x)); };
  for (const ClassifiedTerm& term : classified.terms) {
    if (term.part != Builder::Part::kLikelihood) continue;
    const auto describe = [&](const char* reason) {
      return format_location_prefix(factors.get_location(term.factor->site)) + reason;
    };
    if (term.factor->is_truncated) return describe("the observations are truncated");
    if (!term.factor->condition.is_known()) return describe("the observations are under a condition on parameters");
    for (const auto& [value, summand_weight] : find_summands(graph, term.value, is_observation)) {
      const double weight = term.weight * summand_weight;
      if (value.is_known()) continue;
      if (is_observation(value) && weight > 0 && (unused_counts[graph::get_node_id(value)] -= weight) >= 0) continue;
      return describe(
          "this part of the likelihood is not a plain distribution of data (a mixture, weights, censoring or a "
          "formula)");
    }
  }
  if (observations.empty()) return "the model has no distribution of data";
  for (const DistributionCall* call : observations) {
    if (call->value.is_known() || unused_counts[graph::get_node_id(call->value)] <= 0) continue;
    return format_location_prefix(factors.get_location(call->site)) +
           "the model computes a density of data that is not part of the likelihood";
  }
  return std::nullopt;
}

/// Why simulated observations would not follow the model, although the likelihood is their product.
std::optional<std::string> find_simulation_obstacle(const FactorList& factors, const ClassifiedFactors& classified,
                                                    const ObservationCalls& observations) {
  for (const DistributionCall* call : observations) {
    const auto describe = [&](const std::string& reason) {
      return format_location_prefix(factors.get_location(call->site)) + reason;
    };
    if (!has_random_variates(*call->family))
      return describe(fmt::format("{} has no random variates", call->family->name));
    if ((call->site.dependence.reduced_variables & classified.observed_variables) != 0) {
      return describe(
          "the distribution depends on a statistic of the observed data, which simulated data would change");
    }
  }
  return std::nullopt;
}

/// Tells `context` the ranges of the parameters, so that it records no more checks than the original trace did.
void declare_parameter_ranges(math::Context& context, const FactorList& factors) {
  for (const ParameterDeclaration& parameter : factors.parameters) {
    math::declare_constrained(context, parameter.variable.shape, parameter.constraint, parameter.values);
  }
}

std::vector<Real> record_variate(math::Context& context, const Operand& observed, Distribution distribution) {
  const math::Family& family = *distribution.family;
  if (!has_random_variates(family)) return std::vector<Real>(observed.elements().size(), math::kNaN);
  if (family.random_size != nullptr) distribution.arguments[family.arguments.size()] = family.random_size(observed);
  return math::draw_variate(context, distribution);
}

}  // namespace

Observations build_observations(const Trace& trace, const FactorList& factors, const ClassifiedFactors& classified,
                                std::span<const Data> data_sets) {
  const ObservationCalls calls = find_observation_calls(factors, classified);
  std::optional<std::string> obstacle = find_product_obstacle(*trace.graph, factors, classified, calls);
  if (!obstacle) obstacle = find_simulation_obstacle(factors, classified, calls);
  Observations observations{.simulation_failure_reason = obstacle, .prior_dependence = classified.prior_dependence};

  const Trace extended = trace.clone();
  const graph::Recording recording(*extended.graph);
  TraceBuilder context({.take_seed = [&] { return extended.graph->add_input(); }},
                       {.needs_density = false, .needs_generated_quantities = true});
  context.generating();
  declare_parameter_ranges(context, factors);
  const std::vector<DatumIndex> datum_indexes(data_sets.begin(), data_sets.end());
  std::vector<Real> simulated;
  std::vector<Real> means;
  std::vector<Real> arguments;
  for (const DistributionCall* call : calls) {
    const Operand variate = factors.get_variate(*call);
    const std::span<const Real> elements = variate.elements();
    const Distribution distribution = factors.get_distribution(*call);
    const Datum datum = elements.empty() ? Datum{} : datum_indexes[call->site.data_set].find(elements[0]);
    observations.list.push_back({call->family->name, observations.values.size(), elements.size(), arguments.size(),
                                 datum.array, datum.element, call->site.data_set});
    std::ranges::transform(elements, std::back_inserter(observations.values), &Real::value);
    for (std::size_t i = 0; i < call->family->arguments.size(); ++i) {
      std::ranges::copy(distribution.arguments[i].elements(), std::back_inserter(arguments));
    }
    means.resize(observations.values.size(),
                 call->family->is_univariate() ? math::compute_mean(context, distribution) : Real(math::kNaN));
    std::ranges::copy(record_variate(context, variate, distribution), std::back_inserter(simulated));
  }
  observations.simulation_map = make_compiled_map(extended, std::move(simulated));
  observations.mean_map = make_compiled_map(extended, std::move(means));
  observations.argument_map = make_compiled_map(extended, std::move(arguments));
  return observations;
}

Real record_likelihood_of_inputs(const FactorList& factors, const ClassifiedFactors& classified) {
  graph::Graph& graph = graph::Recording::get_graph();
  const ObservationCalls calls = find_observation_calls(factors, classified);
  if (const auto obstacle = find_product_obstacle(graph, factors, classified, calls)) throw Error(*obstacle);
  TraceBuilder builder({}, {});
  declare_parameter_ranges(builder, factors);
  for (const DistributionCall* call : calls) {
    const Operand observed = factors.get_variate(*call);
    std::vector<Real> inputs(observed.elements().size());
    std::ranges::generate(inputs, [&] { return math::stop_gradient(graph.add_input()); });
    builder.add(observed.is_array() ? Operand(inputs, observed.rows()) : Operand(inputs[0]),
                factors.get_distribution(*call), {}, Builder::Part::kLikelihood);
  }
  for (std::size_t i = 0; i < factors.checks.size(); ++i) {
    const bool is_of_observed_values =
        (factors.checks[i].site.dependence.variables & classified.observed_variables) != 0;
    if (classified.is_likelihood_check[i] && !is_of_observed_values) {
      builder.add(factors.checks[i].guard, Builder::Part::kLikelihood);
    }
  }
  return builder.finish().log_density;
}

}  // namespace lockstep::model
