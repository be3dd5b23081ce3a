// Collects a model's metadata from its factors, and draws initial points from the priors among them.
#include "model/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <lockstep/distributions.hpp>
#include <memory>
#include <unordered_map>
#include <utility>

#include "graph/graph.hpp"
#include "math/constraints.hpp"
#include "math/family.hpp"
#include "model/plain_builder.hpp"

namespace lockstep::model {
namespace {

/// A draw from a prior may fall outside the parameter's bounds, as for a half-normal distribution.
constexpr int kMaxPriorDrawAttempts = 20;

bool can_draw_elements(const math::Family& family) {
  return family.random != nullptr || (family.random_array != nullptr && family.variate.form == math::Form::kVector);
}

}  // namespace

ModelMetadata::ModelMetadata(const TraceResult& result)
    : observed_names(result.observed_names),
      warnings(result.warnings),
      has_generated_quantities(result.has_generated_quantities) {
  for (const ParameterDeclaration& declaration : result.factors.parameters) append_parameter(declaration);
  for (const DerivedVariable& derived : result.derived_variables) transformed_names.push_back(derived.variable.name);
  collect_priors(result.factors);
}

void ModelMetadata::append_parameter(const ParameterDeclaration& declaration) {
  const Constraint& constraint = declaration.constraint;
  Variable& parameter = parameters.emplace_back(declaration.variable);
  std::vector<std::size_t> fixed_elements;
  for (std::size_t i = 0; i < declaration.values.size(); ++i) {
    const auto [lower, upper] = math::get_element_bounds(parameter.shape, constraint, i);
    parameter.lower.push_back(lower);
    parameter.upper.push_back(upper);
    if (declaration.values[i].is_known()) fixed_elements.push_back(i);
  }
  parameter.fixed_elements = std::move(fixed_elements);
  const bool is_constant = graph::all_known(constraint.lower) && graph::all_known(constraint.upper) &&
                           graph::all_known(constraint.offset) && graph::all_known(constraint.multiplier);
  layouts_.push_back({dimension, declaration.coordinate_count, is_constant ? std::optional(constraint) : std::nullopt});
  dimension += declaration.coordinate_count;
  for (std::size_t i = 0; i < declaration.coordinate_count; ++i) {
    is_logarithmic.push_back(math::is_logarithmic(parameter.shape, constraint, i));
  }
}

void ModelMetadata::collect_priors(const FactorList& factors) {
  // The indexes of the parameter and of the element that each node is.
  std::unordered_map<graph::NodeId, std::pair<std::size_t, std::size_t>> elements;
  for (std::size_t p = 0; p < factors.parameters.size(); ++p) {
    const std::vector<Real>& values = factors.parameters[p].values;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values[i].is_known()) elements.try_emplace(graph::get_node_id(values[i]), p, i);
    }
  }
  for (const DistributionCall& call : factors.calls) {
    if (call.family == nullptr || call.function != DistributionCall::Function::kDensity || !call.is_unconditional ||
        !can_draw_elements(*call.family)) {
      continue;
    }
    const Operand variate = factors.get_variate(call);
    const auto first =
        variate.elements().empty() ? elements.end() : elements.find(graph::get_node_id(variate.elements()[0]));
    if (first == elements.end()) continue;
    const auto [parameter_index, first_element] = first->second;
    const auto candidates = std::span(factors.parameters[parameter_index].values).subspan(first_element);
    bool is_usable =
        variate.elements().size() <= candidates.size() &&
        std::ranges::equal(variate.elements(), candidates.first(variate.elements().size()), graph::are_identical);

    const Distribution distribution = factors.get_distribution(call);
    ElementPrior prior{first_element, call.family};
    for (std::size_t i = 0; is_usable && i < call.family->arguments.size(); ++i) {
      const std::span<const Real> argument = distribution.arguments[i].elements();
      is_usable = graph::all_known(argument);
      prior.arguments.emplace_back(argument.begin(), argument.end());
    }
    if (is_usable) layouts_[parameter_index].priors.push_back(std::move(prior));
  }
}

std::vector<std::string> ModelMetadata::get_parameter_names() const {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Variable& parameter : parameters) names.push_back(parameter.name);
  return names;
}

std::string ModelMetadata::get_coordinate_name(std::size_t coordinate) const {
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const Variable& parameter = parameters[i];
    const std::size_t offset = coordinate - layouts_[i].first_coordinate;
    if (offset >= layouts_[i].coordinate_count) continue;
    if (layouts_[i].coordinate_count == parameter.size())
      return format_element_name(parameter.name, parameter.shape, offset);
    return fmt::format("{} (coordinate {})", parameter.name, offset + 1);
  }
  return fmt::format("observation {}", coordinate - dimension + 1);
}

Distribution ModelMetadata::ElementPrior::get_distribution() const {
  Distribution distribution{family, {}};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    switch (family->arguments[i].form) {
      case math::Form::kVector: distribution.arguments[i] = arguments[i]; break;
      case math::Form::kMatrix:
        distribution.arguments[i] = {arguments[i], static_cast<std::size_t>(std::sqrt(arguments[i].size()))};
        break;
      default: distribution.arguments[i] = arguments[i][0];
    }
  }
  return distribution;
}

std::vector<Real> ModelMetadata::draw_values(std::size_t parameter_index, const Constraint& constraint,
                                             Builder& random) const {
  using Kind = Constraint::Kind;
  const Variable& parameter = parameters[parameter_index];
  std::vector<Real> values(parameter.size(), math::kNaN);
  for (std::size_t i = 0; constraint.kind == Kind::kElementwise && i < values.size(); ++i) {
    if (std::isfinite(parameter.upper[i] - parameter.lower[i])) {
      values[i] = random.random(lockstep::uniform(parameter.lower[i], parameter.upper[i]));
    }
  }
  for (const ElementPrior& prior : layouts_[parameter_index].priors) {
    const Distribution distribution = prior.get_distribution();
    for (int attempt = 0; attempt < kMaxPriorDrawAttempts; ++attempt) {
      const std::vector<Real> variate = random.random_array(distribution);
      const double first = variate[0].value();
      if (!(first > parameter.lower[prior.first_element] && first < parameter.upper[prior.first_element])) continue;
      std::ranges::copy(variate, &values[prior.first_element]);
      break;
    }
  }
  const bool is_ordered = constraint.kind == Kind::kOrdered || constraint.kind == Kind::kPositiveOrdered;
  if (is_ordered && std::ranges::none_of(values, [](Real x) { return std::isnan(x.value()); })) {
    const auto length = static_cast<std::ptrdiff_t>(parameter.shape.back());
    for (auto row = values.begin(); row != values.end(); row += length) {
      std::ranges::sort(row, row + length, {}, &Real::value);
    }
  }
  return values;
}

void ModelMetadata::draw_from_prior(std::uint64_t seed, std::span<double> position) const {
  const std::unique_ptr<Builder> random = make_plain_builder(seed);
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const std::optional<Constraint>& constraint = layouts_[i].constraint;
    if (!constraint) continue;
    const std::vector<Real> coordinates =
        math::unconstrain(parameters[i].shape, *constraint, draw_values(i, *constraint, *random));
    for (std::size_t k = 0; k < coordinates.size(); ++k) {
      if (std::isfinite(coordinates[k].value())) position[layouts_[i].first_coordinate + k] = coordinates[k].value();
    }
  }
}

}  // namespace lockstep::model
