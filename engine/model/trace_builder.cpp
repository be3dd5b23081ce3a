// Runs a definition, and records its variables, distribution calls and terms.
#include "model/trace_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <memory>

#include "graph/graph.hpp"
#include "math/constraints.hpp"
#include "math/family_call.hpp"
#include "model/plain_builder.hpp"
#include "model/truncation.hpp"

namespace lockstep::model {
namespace {

/// Stops a definition early. It is not a std::exception, so that the definition's error handlers do not catch it.
struct DefinitionComplete {};

std::span<const Operand> get_arguments(const Distribution& distribution) {
  return std::span(distribution.arguments).first(distribution.family->arguments.size());
}

/// Calls `visit(x, distribution)`, once for each element if a univariate family is given arrays.
template <class Visit>
void broadcast_distribution(const Operand& x, const Distribution& distribution, Visit visit) {
  const math::Family& family = *distribution.family;
  const std::span<const Operand> arguments = get_arguments(distribution);
  const auto is_vectorised = [&](std::size_t i) {
    return arguments[i].is_array() && family.arguments[i].form <= math::Form::kInteger;
  };
  std::optional<std::size_t> count;
  if (family.is_univariate() && x.is_array()) count = x.elements().size();
  for (std::size_t i = 0; family.is_univariate() && i < arguments.size(); ++i) {
    if (!is_vectorised(i)) continue;
    if (count && *count != arguments[i].elements().size()) {
      throw Error(fmt::format("{}: the {} has size {}, but must have size {}", family.name, family.arguments[i].name,
                              arguments[i].elements().size(), *count));
    }
    count = arguments[i].elements().size();
  }
  if (!count) return visit(x, distribution);
  Distribution element_distribution = distribution;
  for (std::size_t k = 0; k < *count; ++k) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (is_vectorised(i)) element_distribution.arguments[i] = arguments[i].elements()[k];
    }
    visit(x.is_array() ? Operand(x.elements()[k]) : x, element_distribution);
  }
}

void check_element_count(const std::string& name, const Shape& shape, std::span<const Real> values) {
  if (values.size() == element_count(shape)) return;
  throw Error(
      fmt::format("{} has {} values, but its shape has {} elements", name, values.size(), element_count(shape)));
}

}  // namespace

void TraceBuilder::set_data(const Data& data) {
  data_ = data;
  datum_index_ = DatumIndex(data);
}

void TraceBuilder::run(std::span<const Instance> instances) {
  try {
    for (data_set_ = 0; data_set_ < instances.size(); ++data_set_) {
      is_last_data_set_ = data_set_ + 1 == instances.size();
      if (!options_.needs_density && data_set_ > 0 && !is_last_data_set_) continue;
      set_data(instances[data_set_].data);
      reused_parameter_count_ = 0;
      instances[data_set_].definition(*this);
      if (path_conditions_.size() != 1) throw Error("the model's definition has a begin_when with no end_when");
    }
  } catch (const DefinitionComplete&) {
    path_conditions_.resize(1);
  }
  get_statement_ = nullptr;
}

TraceResult TraceBuilder::finish() {
  emit_nan_checks();
  result_.log_density = get_total();
  return std::move(result_);
}

Site TraceBuilder::make_site() {
  if (options_.factor_recording == FactorRecording::kNone) return {};
  const StatementInfo statement = get_statement();
  return {result_.factors.intern_location(statement.location), static_cast<std::uint32_t>(data_set_),
          statement.dependence};
}

void TraceBuilder::register_name(const std::string& name) {
  if (name.empty()) throw Error("a variable of the model has no name");
  if (!variable_names_.insert(name).second) throw Error(fmt::format("the model has two variables named '{}'", name));
}

void TraceBuilder::stop_if_complete(const std::string& declared_name) {
  if (options_.required_variables.erase(declared_name) > 0 && options_.required_variables.empty()) {
    throw DefinitionComplete{};
  }
}

std::vector<Real> TraceBuilder::parameters(const std::string& name, const Shape& shape, const Constraint& constraint) {
  if (is_generating_ || !is_unconditional()) {
    throw Error(fmt::format("the parameter {} is declared under a condition or among generated quantities", name));
  }
  if (data_set_ > 0) return reuse_parameter(name, shape, constraint);
  ParameterDeclaration parameter{.variable = {.name = name, .shape = shape},
                                 .constraint = constraint,
                                 .coordinate_count = math::count_free_coordinates(name, shape, constraint),
                                 .site = make_site()};
  parameter.values = options_.make_parameter_values
                         ? options_.make_parameter_values(*this, parameter.variable, constraint)
                         : constrain_inputs(parameter);
  math::declare_constrained(*this, shape, constraint, parameter.values);
  register_name(name);
  result_.factors.parameters.push_back(std::move(parameter));
  stop_if_complete(name);
  return result_.factors.parameters.back().values;
}

std::vector<Real> TraceBuilder::constrain_inputs(const ParameterDeclaration& parameter) {
  const Constraint& constraint = parameter.constraint;
  std::vector<Real> coordinates(parameter.coordinate_count);
  std::ranges::generate(coordinates, inputs_.take_next);
  auto [values, log_jacobian] = math::constrain(parameter.variable.shape, constraint, coordinates);
  // The Jacobian is NaN if bounds that depend on parameters cross, or if such a multiplier is negative.
  if (!graph::all_known(constraint.lower) || !graph::all_known(constraint.upper) ||
      !graph::all_known(constraint.multiplier)) {
    reject_if_nan(log_jacobian);
  }
  if (!options_.needs_jacobian) return std::move(values);
  symbolic_total_ += log_jacobian;
  if (records_all_factors()) {
    result_.factors.terms.push_back({.term = log_jacobian, .part = Part::kJacobian, .site = parameter.site});
  }
  if (has_values() && !std::isfinite(log_jacobian.value()) && !result_.jacobian_failure) {
    result_.jacobian_failure = fmt::format(
        "{}the parameter {} is {}, on the boundary of its constraint, where the log Jacobian is {}",
        format_location_prefix(get_statement().location), parameter.variable.name,
        math::describe(*this, values.size() == 1 ? Operand(values[0]) : Operand(values)), log_jacobian.value());
  }
  return std::move(values);
}

std::vector<Real> TraceBuilder::reuse_parameter(const std::string& name, const Shape& shape,
                                                const Constraint& constraint) {
  const std::vector<ParameterDeclaration>& declared = result_.factors.parameters;
  const std::size_t index = reused_parameter_count_++;
  if (index == declared.size() || declared[index].variable.name != name || declared[index].variable.shape != shape) {
    throw Error(fmt::format("the new data give the parameter {} another size than the earlier data did", name));
  }
  // The bounds may depend on the data set.
  if (constraint.kind == Constraint::Kind::kElementwise) require(name, shape, declared[index].values, constraint);
  return declared[index].values;
}

void TraceBuilder::derived(const std::string& name, const Shape& shape, std::span<const Real> values, bool is_integer) {
  check_element_count(name, shape, values);
  if (!is_last_data_set_) return;
  register_name(name);
  const auto role = is_generating_ ? Variable::Role::kGenerated : Variable::Role::kTransformed;
  result_.derived_variables.push_back({{.name = name, .shape = shape, .role = role, .is_integer = is_integer},
                                       {values.begin(), values.end()},
                                       get_statement().location});
  stop_if_complete(name);
}

bool TraceBuilder::generating() {
  result_.has_generated_quantities = true;
  is_generating_ = options_.needs_generated_quantities && is_last_data_set_;
  return is_generating_;
}

Real TraceBuilder::call_distribution(DistributionCall::Function function, const Operand& x,
                                     const Distribution& distribution) {
  using Function = DistributionCall::Function;
  const bool is_density = function == Function::kDensity;
  const Real value = is_density ? math::log_density(*this, x, distribution)
                                : math::log_tail(*this, x.scalar(), distribution, function == Function::kUpperTail);
  if (value.is_known() && !std::isfinite(value.value()) && !density_failure_) {
    const char* quantity = !is_density                          ? "tail probability"
                           : distribution.family->is_discrete() ? "probability"
                                                                : "density";
    density_failure_ = fmt::format("{} has a {} of {} under {}", math::describe(*this, x), quantity,
                                   std::exp(value.value()), math::describe(distribution));
  }
  if (options_.factor_recording == FactorRecording::kNone) return value;
  record_call({.family = distribution.family, .function = function, .value = value}, x, get_arguments(distribution));
  if (is_density && !x.elements().empty() && graph::all_known(x.elements())) record_observed_name(x.elements()[0]);
  return value;
}

void TraceBuilder::record_call(DistributionCall call, const Operand& x, std::span<const Operand> arguments) {
  const bool is_of_parameters =
      options_.factor_recording == FactorRecording::kParameterDensities && !graph::all_known(x.elements());
  if (!records_all_factors() && !is_of_parameters) return;
  call.is_unconditional = is_unconditional();
  call.next_term = result_.factors.terms.size();
  call.site = make_site();
  result_.factors.append_call(call, x, arguments);
}

void TraceBuilder::record_observed_name(Real variate) {
  const DataArray* array = datum_index_.find(variate).array;
  if (array == nullptr || array == last_observed_array_) return;
  last_observed_array_ = array;
  if (std::ranges::count(result_.observed_names, array->name) == 0) result_.observed_names.push_back(array->name);
}

Real TraceBuilder::log_density(const Operand& x, const Distribution& distribution) {
  Real total = 0;
  broadcast_distribution(x, distribution, [&](const Operand& element, const Distribution& element_distribution) {
    total += call_distribution(DistributionCall::Function::kDensity, element, element_distribution);
  });
  return total;
}

Real TraceBuilder::log_cdf(Real x, const Distribution& distribution) {
  return call_distribution(DistributionCall::Function::kLowerTail, x, distribution);
}

Real TraceBuilder::log_ccdf(Real x, const Distribution& distribution) {
  return call_distribution(DistributionCall::Function::kUpperTail, x, distribution);
}

void TraceBuilder::add(const Operand& x, const Distribution& distribution, const Truncation& truncation, Part part) {
  if (!options_.needs_density) return;
  const bool is_truncated = has_truncation_points(truncation);
  broadcast_distribution(x, distribution, [&](const Operand& element, const Distribution& element_distribution) {
    const std::size_t call = result_.factors.calls.size();
    Real term = call_distribution(DistributionCall::Function::kDensity, element, element_distribution);
    if (is_truncated) term += compute_truncation_term(*this, element.scalar(), element_distribution, truncation);
    add_term({.term = term, .part = part, .is_truncated = is_truncated, .call = call});
  });
}

void TraceBuilder::add_custom_density(std::span<const Real> variate, Real log_density, Part part) {
  if (!options_.needs_density) return;
  const std::size_t call = result_.factors.calls.size();
  if (records_all_factors()) record_call({.value = log_density}, variate, {});
  add_term({.term = log_density, .part = part, .call = call});
}

void TraceBuilder::add(Real term, Part part) {
  if (part == Part::kJacobian ? options_.needs_jacobian : options_.needs_density)
    add_term({.term = term, .part = part});
}

void TraceBuilder::add_term(Factor factor) {
  const Real term = factor.term;
  if (!is_unconditional()) {
    result_.has_discontinuities = result_.has_discontinuities || !get_path_condition().is_known();
    symbolic_total_ += select(get_path_condition(), term, 0);
  } else if (!term.is_known()) {
    symbolic_total_ += term;
  } else if (std::isfinite(term.value())) {
    known_total_ += term.value();
  } else {
    throw DomainError(density_failure_.value_or(fmt::format("a term of the log density is {}", term.value())));
  }
  density_failure_.reset();
  if (!records_all_factors()) return;
  factor.condition = get_path_condition();
  factor.site = make_site();
  result_.factors.terms.push_back(factor);
}

void TraceBuilder::require(const std::string& name, const Shape& shape, std::span<const Real> values,
                           const Constraint& constraint) {
  check_element_count(name, shape, values);
  math::check_constraint(*this, name, shape, values, constraint);
}

void TraceBuilder::end_when() {
  if (path_conditions_.size() == 1) throw Error("the model's definition has an end_when with no begin_when");
  path_conditions_.pop_back();
}

double TraceBuilder::concrete(Real x, std::string_view description) {
  if (!x.is_known() && !inputs_.has_values) {
    throw UntraceableError(fmt::format("{} depends on {}", description, is_generating_ ? "the draw" : "a parameter"));
  }
  if (std::isnan(x.value())) throw DomainError(fmt::format("{} is not a number", description));
  return x.value();
}

void TraceBuilder::warn(const std::string& message) {
  if (std::ranges::count(result_.warnings, message) == 0) result_.warnings.push_back(message);
}

std::string TraceBuilder::get_datum_name(Real x) const {
  const auto [array, element] = datum_index_.find(x);
  if (array == nullptr) return {};
  const std::string name = format_element_name(array->name, array->shape, element);
  return array->line_numbers ? fmt::format("{}, at {}", name, array->format_location(element)) : name;
}

Real TraceBuilder::draw_uniform() {
  if (!is_generating_) {
    throw Error("random variates are for generated quantities: draw them under `if (builder.generating())`");
  }
  if (!seed_) seed_ = inputs_.take_seed();
  return math::hash_to_uniform(*seed_, variate_count_++);
}

std::vector<Real> TraceBuilder::random_array(const Distribution& distribution) {
  std::vector<Real> variates;
  broadcast_distribution(0.0, distribution, [&](const Operand& /*unused*/, const Distribution& element_distribution) {
    std::ranges::copy(math::draw_variate(*this, element_distribution), std::back_inserter(variates));
  });
  return variates;
}

TraceResult run_definitions(std::span<const Instance> instances, Inputs inputs, TraceOptions options) {
  TraceBuilder builder(std::move(inputs), std::move(options));
  builder.run(instances);
  return builder.finish();
}

std::unique_ptr<Builder> make_plain_builder(std::uint64_t seed, const Data& data) {
  auto builder = std::make_unique<TraceBuilder>(
      Inputs{.take_next = []() -> Real { throw Error("a parameter cannot be declared here"); },
             .take_seed = [seed] { return std::bit_cast<double>(seed); },
             .has_values = true},
      TraceOptions{.needs_generated_quantities = true});
  builder->set_data(data);
  builder->generating();
  return builder;
}

}  // namespace lockstep::model
