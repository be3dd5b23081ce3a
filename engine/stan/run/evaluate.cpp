// Expressions. Scalars have a separate path, which allocates nothing.
#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "stan/run/interpreter.hpp"

namespace lockstep::stan {

const Value& Interpreter::read_variable(const Expr& variable) {
  const VariableState& state = frame_->variables[variable.slot];
  provenance_ |= state.provenance;
  if (state.provenance.is_unnormalised && !path_condition_.is_known()) warn_of_dropped_constants(variable.location);
  return state.value;
}

Real Interpreter::evaluate_scalar(const Expr& e) {
  switch (e.kind) {
    case Expr::Kind::kNumber: return e.number;
    case Expr::Kind::kVariable: return read_variable(e).scalar();
    case Expr::Kind::kAnd:
    case Expr::Kind::kOr: return evaluate_logical(e);
    case Expr::Kind::kTarget: return builder_.get_total();
    case Expr::Kind::kCall:
      if (e.is_all_scalar) return call_scalar_builtin(e);
      break;
    case Expr::Kind::kIndex:
      if (!e.is_all_scalar) break;
      if (const auto offset = find_element_offset(e))
        return frame_->variables[e.operands[0].slot].value.elements()[*offset];
      break;
    default: break;
  }
  return evaluate_general(e).scalar();
}

Value Interpreter::evaluate(const Expr& e) {
  return e.type.is_scalar() ? Value(evaluate_scalar(e)) : evaluate_general(e);
}

Value Interpreter::evaluate_general(const Expr& e) {
  switch (e.kind) {
    case Expr::Kind::kVariable: return read_variable(e);
    case Expr::Kind::kCall:
      return e.builtin != nullptr ? call_builtin(e) : call_user_function(e, evaluate_arguments(e));
    case Expr::Kind::kMapRect: return evaluate_map_rect(e);
    case Expr::Kind::kConditional: return evaluate_conditional(e);
    case Expr::Kind::kIndex: return evaluate_index(e);
    case Expr::Kind::kMember: return evaluate(e.operands[0]).members()[e.slot];
    case Expr::Kind::kTuple: return Value::tuple(evaluate_all(e.operands));
    default: return evaluate_container_literal(e);
  }
}

std::vector<Value> Interpreter::evaluate_all(const std::vector<Expr>& operands) {
  std::vector<Value> all;
  all.reserve(operands.size());
  for (const Expr& operand : operands) all.push_back(evaluate(operand));
  return all;
}

std::vector<VariableState> Interpreter::evaluate_arguments(const Expr& call) {
  std::vector<VariableState> arguments(call.operands.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i].provenance = isolate_provenance([&] { arguments[i].value = evaluate(call.operands[i]); });
  }
  return arguments;
}

long Interpreter::to_integer(Real x, const Expr& e, std::string_view description) {
  expression_location_ = e.location;
  const double number = x.is_known() ? x.value() : builder_.concrete(x, description);
  if (number == std::numeric_limits<std::int32_t>::min()) {
    throw Error(fmt::format("{} is an int that was never given a value", description));
  }
  if (!(std::abs(number) <= std::numeric_limits<std::int32_t>::max())) {
    throw Error(fmt::format("{} is {}, which is outside the range of an int", description, number));
  }
  return static_cast<long>(number);
}

Value Interpreter::evaluate_map_rect(const Expr& e) {
  const std::vector<VariableState> arguments = evaluate_arguments(e);
  const auto sharded = std::span(arguments).subspan(1);
  expression_location_ = e.location;
  const std::size_t job_count = sharded[0].value.dims()[0];
  if (sharded[1].value.dims()[0] != job_count || sharded[2].value.dims()[0] != job_count) {
    throw Error("in 'map_rect': the parameters, the reals and the ints must have one row for each job");
  }
  std::vector<Real> elements;
  for (std::size_t job = 0; job < job_count; ++job) {
    std::vector<VariableState> job_arguments{arguments[0]};
    for (const VariableState& argument : sharded)
      job_arguments.push_back({argument.value.slice(job), 1, argument.provenance});
    const Value result = call_user_function(e, std::move(job_arguments));
    elements.insert(elements.end(), result.elements().begin(), result.elements().end());
  }
  return elements;
}

Real Interpreter::evaluate_logical(const Expr& e) {
  const bool is_and = e.kind == Expr::Kind::kAnd;
  const Real first = decide_condition(evaluate_scalar(e.operands[0]), e.operands[0]);
  if (first.is_known()) return (first.value() != 0) == is_and ? Real(1) && evaluate_scalar(e.operands[1]) : first;
  const Real second = evaluate_under_condition(is_and ? first : !first, e.operands[1]).value_or(Value()).scalar();
  return is_and ? first && second : first || second;
}

Value Interpreter::evaluate_conditional(const Expr& e) {
  const Real condition = decide_condition(evaluate_scalar(e.operands[0]), e.operands[0]);
  if (condition.is_known()) return evaluate(e.operands[condition.value() != 0 ? 1 : 2]);
  const std::optional<Value> first = evaluate_under_condition(condition, e.operands[1]);
  const std::optional<Value> second = evaluate_under_condition(!condition, e.operands[2]);
  expression_location_ = e.location;
  if (first && second) return select_value(condition, *first, *second);
  if (!first && !second) throw DomainError("both sides reject");
  return first ? *first : *second;
}

Value Interpreter::evaluate_container_literal(const Expr& e) {
  if (e.operands.empty()) return std::vector<Real>();
  const std::vector<Value> items = evaluate_all(e.operands);
  expression_location_ = e.location;
  return stack(items);
}

Value Interpreter::evaluate_index(const Expr& e) {
  const Value container = evaluate(e.operands[0]);
  std::vector<Index> indexes;
  append_indexes(e, indexes);
  expression_location_ = e.location;
  return indexer_.read(container, indexes, e.operands[0].kind == Expr::Kind::kVariable ? e.operands[0].name : "");
}

std::optional<std::size_t> Interpreter::find_element_offset(const Expr& e) {
  const Expr& variable = e.operands[0];
  const Dims& dims = read_variable(variable).dims();
  std::size_t offset = 0;
  for (std::size_t axis = 0; axis < dims.rank(); ++axis) {
    const Real index = evaluate_scalar(e.operands[axis + 1]);
    if (!index.is_known() && !has_values_) return std::nullopt;
    expression_location_ = e.location;
    offset = offset * dims[axis] + Indexer::to_offset(index.value(), dims, axis, variable.name);
  }
  return offset;
}

void Interpreter::append_indexes(const Expr& e, std::vector<Index>& indexes) {
  indexes.reserve(indexes.size() + e.operands.size() - 1);
  for (const Expr& index : std::span(e.operands).subspan(1)) {
    if (index.kind != Expr::Kind::kRange) {
      indexes.push_back({index.type.array_rank == 0 ? Index::Kind::kSingle : Index::Kind::kList, evaluate(index)});
      continue;
    }
    Index& range = indexes.emplace_back();
    range.kind = index.operands[1].is_given() ? Index::Kind::kRange : Index::Kind::kRangeToEnd;
    if (index.operands[0].is_given())
      range.first = to_integer(evaluate_scalar(index.operands[0]), index.operands[0], "the start of a range");
    if (index.operands[1].is_given())
      range.last = to_integer(evaluate_scalar(index.operands[1]), index.operands[1], "the end of a range");
  }
}

}  // namespace lockstep::stan
