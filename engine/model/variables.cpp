// The maps between a defined model's coordinates and its variables.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <lockstep/spelling.hpp>
#include <optional>
#include <utility>

#include "math/constraints.hpp"
#include "model/defined_model.hpp"
#include "model/fatal_error_map.hpp"
#include "model/output_map.hpp"

namespace lockstep::model {
namespace {

/// An initial value on a bound is moved to this unconstrained coordinate, just inside the bound.
constexpr double kBoundaryCoordinate = 20;
/// The coordinate of a parameter without a value, for the bounds of later parameters. 0 is no valid unit vector.
constexpr double kPlaceholderCoordinate = 0.1;

using Names = std::vector<std::string>;
/// The constrained values of a parameter, if they are given.
using ValueProvider = std::function<std::optional<std::vector<Real>>(const Variable&)>;

/// The coordinates of a parameter without values are NaN.
std::vector<Real> compute_coordinates(std::span<const Instance> instances, const Names& parameter_names,
                                      bool has_values, const ValueProvider& get_values) {
  std::vector<Real> coordinates;
  const auto make_values = [&](Builder& builder, const Variable& variable, const Constraint& constraint) {
    std::optional<std::vector<Real>> values = get_values(variable);
    if (!values) {
      const std::size_t count = math::count_free_coordinates(variable.name, variable.shape, constraint);
      coordinates.resize(coordinates.size() + count, math::kNaN);
      return math::constrain(variable.shape, constraint, std::vector<Real>(count, kPlaceholderCoordinate)).values;
    }
    if (has_values) builder.require(variable.name, variable.shape, *values, constraint);
    std::ranges::copy(math::unconstrain(variable.shape, constraint, *values), std::back_inserter(coordinates));
    return std::move(*values);
  };
  run_definitions(instances, {.has_values = has_values},
                  {.needs_density = false,
                   .needs_jacobian = false,
                   .required_variables = {parameter_names.begin(), parameter_names.end()},
                   .make_parameter_values = make_values});
  return coordinates;
}

std::string describe_origin(const Data& point) {
  const Names sources = point.list_sources();
  return sources.empty() ? "the point" : sources[0];
}

/// The array with the variable's name, or else its elements under their own names, as results print them.
std::optional<std::vector<Real>> find_values(const Data& point, const Variable& variable,
                                             std::span<const std::string> names, bool is_partial) {
  std::vector<Real> values;
  const auto append = [&](const DataArray& array, const Shape& shape) {
    array.check_shape(shape);
    for (std::size_t i = 0; i < array.values.size(); ++i) {
      if (!std::isfinite(array.values[i]))
        throw Error(fmt::format("{}: {} is not a finite number", array.format_location(i), array.values[i]));
      values.emplace_back(array.values[i]);
    }
  };
  if (point.find(variable.name, names) == nullptr) {
    if (variable.size() == 0) return values;
    if (point.find(format_element_name(variable.name, variable.shape, 0), names) != nullptr) {
      for (std::size_t i = 0; i < variable.size(); ++i)
        append(point.at(format_element_name(variable.name, variable.shape, i), names), {});
      return values;
    }
    if (is_partial) return std::nullopt;
    throw Error(fmt::format("{} gives no value for the parameter {}", describe_origin(point), variable.name));
  }
  append(point.at(variable.name, names), variable.shape);
  return values;
}

bool contains_name(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

bool is_kept(const std::optional<Names>& keep, const std::string& name) { return !keep || contains_name(*keep, name); }

/// The elements of the parameters, and then of the derived variables in `keep`.
std::vector<Real> collect_outputs(const TraceResult& result, const std::optional<Names>& keep) {
  std::vector<Real> outputs;
  for (const ParameterDeclaration& parameter : result.factors.parameters) {
    outputs.insert(outputs.end(), parameter.values.begin(), parameter.values.end());
  }
  for (const DerivedVariable& derived : result.derived_variables) {
    if (!is_kept(keep, derived.variable.name)) continue;
    const Real guard = derived.variable.role == Variable::Role::kGenerated ? result.generated_guard : 0;
    for (const Real value : derived.values) outputs.push_back(value + guard);
  }
  return outputs;
}

/// The definition stops after the last variable that is kept, unless that is a generated quantity.
TraceOptions make_quantity_options(const ModelMetadata& metadata, const std::optional<Names>& keep) {
  Names required = metadata.get_parameter_names();
  std::ranges::copy_if(metadata.transformed_names, std::back_inserter(required),
                       [&](const std::string& name) { return is_kept(keep, name); });
  const bool needs_generated_quantities =
      keep ? !std::ranges::all_of(*keep, [&](const std::string& name) { return contains_name(required, name); })
           : metadata.has_generated_quantities;
  return {.needs_density = false,
          .needs_jacobian = false,
          .needs_generated_quantities = needs_generated_quantities,
          .required_variables = {needs_generated_quantities ? required.end() : required.begin(), required.end()}};
}

void check_kept_names(const Names& keep, std::span<const Variable> kept_variables, const TraceResult& result) {
  for (const std::string& name : keep) {
    if (std::ranges::count(kept_variables, name, &Variable::name) > 0) continue;
    std::string derived_names;
    for (const DerivedVariable& derived : result.derived_variables) {
      derived_names += (derived_names.empty() ? "" : ", ") + derived.variable.name;
    }
    throw UsageError(fmt::format("{}: the model has no variable '{}'. Its derived quantities are: {}",
                                 spell_option("keep"), name, derived_names.empty() ? "none" : derived_names));
  }
}

}  // namespace

Quantities DefinedModel::make_quantities(const Names* keep_or_null) const {
  const auto keep = keep_or_null == nullptr ? std::nullopt : std::optional(*keep_or_null);
  const TraceOptions options = make_quantity_options(metadata_, keep);
  TraceResult result;
  std::vector<Real> outputs;
  Trace trace = record_trace(metadata_.dimension, [&](Inputs inputs) {
    result = run_definitions(instances_, std::move(inputs), options);
    outputs = collect_outputs(result, keep);
  });

  Quantities quantities{.variables = metadata_.parameters};
  for (const DerivedVariable& derived : result.derived_variables) {
    if (is_kept(keep, derived.variable.name)) quantities.variables.push_back(derived.variable);
  }
  if (keep) check_kept_names(*keep, quantities.variables, result);
  std::ranges::copy_if(result.warnings, std::back_inserter(quantities.warnings),
                       [&](const std::string& warning) { return !contains_name(metadata_.warnings, warning); });
  if (trace.failure_reason) {
    quantities.warnings.push_back(
        "the derived quantities cannot be compiled, so they are computed one draw at a time: " + *trace.failure_reason);
  }

  const auto interpret = [this, options, keep](Inputs inputs) {
    TraceBuilder builder(std::move(inputs), options);
    bool is_rejected = false;
    try {
      builder.run(instances_);
    } catch (const DomainError&) {
      is_rejected = true;
    }
    TraceResult partial_result = builder.finish();
    if (is_rejected) partial_result.generated_guard = math::kNaN;
    return collect_outputs(partial_result, keep);
  };
  if (result.fatal_error_number.is_known()) {
    quantities.map = make_map(std::move(trace), std::move(outputs), interpret);
  } else {
    outputs.push_back(result.fatal_error_number);
    quantities.map = make_fatal_error_map(make_compiled_map(std::move(trace), std::move(outputs)), metadata_.dimension,
                                          std::move(result.fatal_error_messages), interpret);
  }
  return quantities;
}

std::unique_ptr<Map> DefinedModel::make_unconstraining_map() const {
  const auto compute = [this](const Inputs& inputs) {
    return compute_coordinates(instances_, metadata_.get_parameter_names(), inputs.has_values,
                               [&](const Variable& variable) {
                                 std::vector<Real> values(variable.size());
                                 std::ranges::generate(values, inputs.take_next);
                                 return values;
                               });
  };
  std::size_t input_count = 0;
  for (const Variable& parameter : metadata_.parameters) input_count += parameter.size();
  std::vector<Real> outputs;
  Trace trace = record_trace(input_count, [&](const Inputs& inputs) { outputs = compute(inputs); });
  return make_map(std::move(trace), std::move(outputs), compute);
}

std::vector<double> DefinedModel::unconstrain(const Data& point, bool is_partial) const {
  const Names names = metadata_.get_parameter_names();
  std::vector<Real> coordinates;
  try {
    coordinates = compute_coordinates(instances_, names, true, [&](const Variable& variable) {
      return find_values(point, variable, names, is_partial);
    });
  } catch (const DomainError& error) {
    throw Error(fmt::format("{}: {}", describe_origin(point), error.what()));
  }
  std::vector<double> position;
  position.reserve(coordinates.size());
  for (const Real x : coordinates) {
    position.push_back(is_partial && std::isinf(x.value()) ? std::copysign(kBoundaryCoordinate, x.value()) : x.value());
  }
  if (is_partial && !point.empty() && !position.empty() &&
      std::ranges::all_of(position, [](double x) { return std::isnan(x); })) {
    throw Error(fmt::format("{} names no parameter of the model, such as {}", describe_origin(point), names[0]));
  }
  return position;
}

std::vector<double> constrain(const ModelCore& model, std::span<const double> position) {
  const Names no_derived_variables;
  return apply_map(*model.make_quantities(&no_derived_variables).map, position);
}

}  // namespace lockstep::model
