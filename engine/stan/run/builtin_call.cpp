// Calls of built-in functions, and what the interpreter observes in them: provenance, dropped constants, int overflow
// and the origin of a NaN.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "graph/graph.hpp"
#include "stan/library/builtin.hpp"
#include "stan/run/interpreter.hpp"
#include "stan/syntax/parser.hpp"

namespace lockstep::stan {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_distribution_function(const Expr& call) {
  return call.builtin->is_density || (call.builtin->family != nullptr && !call.name.ends_with("_rng"));
}

bool is_nan(Real x) { return std::isnan(x.value()); }

/// Below 2^63 a double converts to a 64-bit integer.
bool overflows_int(Real x) {
  return x.is_known() && std::abs(x.value()) > std::numeric_limits<std::int32_t>::max() && std::abs(x.value()) < 0x1p63;
}

}  // namespace

Real Interpreter::call_scalar_builtin(const Expr& e) {
  std::array<Real, kMaxScalarArity> operands;
  const std::size_t arity = e.operands.size();
  const bool was_unnormalised = provenance_.is_unnormalised;
  unsigned unnormalised_operands = 0;
  for (std::size_t i = 0; i < arity; ++i) {
    provenance_.is_unnormalised = false;
    operands[i] = evaluate_scalar(e.operands[i]);
    if (provenance_.is_unnormalised) unnormalised_operands |= 1U << i;
  }
  provenance_.is_unnormalised = was_unnormalised || unnormalised_operands != 0;
  return apply_scalar_builtin(e, std::span(operands).first(arity), unnormalised_operands);
}

Real Interpreter::apply_scalar_builtin(const Expr& e, std::span<const Real> operands, unsigned unnormalised_operands) {
  expression_location_ = e.location;
  const Real result = apply_scalar(builder_, *e.builtin, operands.data());

  const auto get_arguments = [&] { return std::vector<Value>(operands.begin(), operands.end()); };
  if (!result.is_known()) {
    has_discontinuities_ = has_discontinuities_ || e.builtin->is_discontinuous;
    if (unnormalised_operands != 0) check_unnormalised_operands(e, get_arguments(), unnormalised_operands);
  }
  if (has_values_ && is_nan(result) && !first_nan_) record_first_nan(e, get_arguments(), result);
  if (e.type.base != BaseType::kInt || !overflows_int(result)) return result;
  const auto truncate = [](Real x) { return static_cast<std::int64_t>(x.value()); };
  // The product of two ints may need more digits than a double has.
  const bool is_product = is_one_of(e.name, {"multiply", "elt_multiply"});
  return wrap_integer(e, result, is_product ? truncate(operands[0]) * truncate(operands[1]) : truncate(result));
}

Provenance Interpreter::get_operand_provenance(const Expr& call, std::size_t operand, Provenance provenance) const {
  DataDependence& data = provenance.data;
  const Expr& e = call.operands[operand];
  if (is_distribution_function(call)) {
    if (operand > 0) data.variables = 0;
    // A statistic that is the only variate, such as a count of successes, is an observation itself.
    if (operand == 0 && e.type.is_scalar() && frame_->loop == nullptr) data.reduced_variables = 0;
  } else if (call.type.base == BaseType::kInt &&
             is_one_of(call.name, {"size", "rows", "cols", "num_elements", "dims"})) {
    const bool has_data_size = (data.variables & ~DataDependence::kParameterSizes) != 0;
    return {{.variables = has_data_size ? DataDependence::kDataSizes : data.variables}};
  }
  return provenance;
}

Value Interpreter::call_builtin(const Expr& e, const Truncation* truncation) {
  std::vector<Value> arguments;
  arguments.reserve(e.operands.size());
  unsigned unnormalised_operands = 0;
  std::uint64_t whole_containers = 0;
  for (std::size_t i = 0; i < e.operands.size(); ++i) {
    const Expr& operand = e.operands[i];
    const Provenance provenance =
        get_operand_provenance(e, i, isolate_provenance([&] { arguments.push_back(evaluate(operand)); }));
    provenance_ |= provenance;
    if (provenance.is_unnormalised) unnormalised_operands |= 1U << i;
    if (operand.type.rank() > 0 && operand.kind != Expr::Kind::kIndex) whole_containers |= provenance.data.variables;
  }
  Value result = apply_builtin(e, arguments, unnormalised_operands, truncation);
  if (truncation == nullptr && e.type.is_scalar() && result.scalar().is_known()) {
    provenance_.data.reduced_variables |= whole_containers;
  }
  return result;
}

Value Interpreter::apply_builtin(const Expr& e, std::span<const Value> arguments, unsigned unnormalised_operands,
                                 const Truncation* truncation) {
  expression_location_ = e.location;
  if (e.is_unnormalised && frame_->drops_constants) {
    provenance_.is_unnormalised = true;
    if (!path_condition_.is_known()) warn_of_dropped_constants(e.location);
  }
  Value result = e.builtin->apply(BuiltinCall(builder_, e, arguments, truncation));

  if ((e.builtin->is_discontinuous || unnormalised_operands != 0) && !graph::all_known(result.elements())) {
    has_discontinuities_ = has_discontinuities_ || e.builtin->is_discontinuous;
    if (unnormalised_operands != 0) check_unnormalised_operands(e, arguments, unnormalised_operands);
  }
  if (has_values_ && !first_nan_ && std::ranges::any_of(result.elements(), is_nan))
    record_first_nan(e, arguments, result);
  if (e.type.base == BaseType::kInt && std::ranges::any_of(result.elements(), overflows_int)) {
    for (Real& x : result.get_writable_elements()) {
      if (overflows_int(x)) x = wrap_integer(e, x, static_cast<std::int64_t>(x.value()));
    }
  }
  if (std::cmp_equal(result.dims().rank(), e.type.rank())) return result;
  return result.reshape(e.type.rank() == 0 ? Dims() : Dims{result.size()});
}

// The constants that Stan drops cancel from the posterior only if the target is linear in the density, with a
// coefficient that does not depend on parameters.
void Interpreter::check_unnormalised_operands(const Expr& e, std::span<const Value> arguments,
                                              unsigned unnormalised_operands) {
  if (is_one_of(e.name, {"add", "subtract", "minus", "plus", "sum", "mean", "cumulative_sum", "transpose", "to_vector",
                         "to_row_vector", "to_array_1d", "append_row", "append_col", "append_array"})) {
    return;
  }
  const bool is_product = is_one_of(e.name, {"multiply", "elt_multiply", "dot_product"});
  const bool is_quotient = is_one_of(e.name, {"divide", "elt_divide"});
  if ((is_product || is_quotient) && unnormalised_operands == 1 && graph::all_known(arguments[1].elements())) return;
  if (is_product && unnormalised_operands == 2 && graph::all_known(arguments[0].elements())) return;
  warn_of_dropped_constants(e.location);
}

void Interpreter::warn_of_dropped_constants(Location location) {
  warn_once(location,
            "a `~` statement or an `_lupdf` or `_lupmf` call under a condition on parameters, or inside a nonlinear "
            "function, keeps its normalising constant here. Stan drops it, and so may sample another posterior.");
}

void Interpreter::warn_once(Location location, std::string_view message) {
  const auto [entry, is_new] = warnings_.try_emplace(location);
  if (!is_new) return;
  const SourceLocation source = program_.source.get_source_location(location);
  entry->second = fmt::format("{}:{}: {}", source.file, source.line, message);
  builder_.warn(entry->second);
}

Real Interpreter::wrap_integer(const Expr& e, Real exact_value, std::int64_t congruent_value) {
  const auto wrapped = static_cast<double>(static_cast<std::int32_t>(congruent_value));
  if (wrapped == exact_value.value()) return exact_value;
  warn_once(e.location,
            fmt::format("{} overflows an int: {} wraps round to {}, as in Stan. Use a real to keep the value.",
                        describe_function(e), exact_value.value(), wrapped));
  return exact_value - exact_value.value() + wrapped;  // The result keeps its origin in the data.
}

void Interpreter::record_first_nan(const Expr& e, std::span<const Value> arguments, const Value& result) {
  const auto index = std::ranges::find_if(result.elements(), is_nan) - result.elements().begin();
  std::string operands;
  for (const Value& argument : arguments) {
    const bool is_elementwise = argument.is_scalar() || argument.dims() == result.dims();
    const auto elements =
        is_elementwise ? argument.elements().subspan(argument.is_scalar() ? 0 : index, 1) : argument.elements();
    if (std::ranges::any_of(elements, is_nan)) return;
    operands += (operands.empty() ? "" : ", ") + (is_elementwise ? to_string(elements[0]) : "[...]");
  }
  first_nan_ = program_.source.describe(
      e.location, fmt::format("the first NaN is the result of {} for ({})", describe_function(e), operands));
}

}  // namespace lockstep::stan
