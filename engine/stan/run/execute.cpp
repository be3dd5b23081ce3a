// Declarations, assignments and the other simple statements.
#include <fmt/core.h>

#include <cstdio>
#include <limits>

#include "graph/graph.hpp"
#include "stan/library/distributions.hpp"
#include "stan/run/interpreter.hpp"

namespace lockstep::stan {
namespace {

/// The value of a variable before its first assignment, as in Stan.
Real get_initial_value(BaseType base) {
  return base == BaseType::kInt ? std::numeric_limits<std::int32_t>::min() : kNotANumber;
}

}  // namespace

Interpreter::ControlFlow Interpreter::execute(const Statement& s) {
  using Kind = Statement::Kind;
  switch (s.kind) {
    case Kind::kBlock:
      for (const Statement& inner : s.body) {
        if (const ControlFlow flow = run(inner); flow != ControlFlow::kNext) return flow;
      }
      break;
    case Kind::kDeclare: execute_declaration(s); break;
    case Kind::kAssign: execute_assignment(s); break;
    case Kind::kCall: evaluate(s.operands[0]); break;
    case Kind::kTarget:
    case Kind::kJacobian: execute_increment(s); break;
    case Kind::kTilde: execute_tilde(s); break;
    case Kind::kIf: return run_if(s);
    case Kind::kFor:
    case Kind::kForEach:
    case Kind::kWhile: return run_loop(s);
    case Kind::kBreak: return execute_break();
    case Kind::kContinue: frame_->loop->has_continued = true; return ControlFlow::kContinue;
    case Kind::kReturn: return run_return(s);
    case Kind::kPrint: execute_print(s); break;
    case Kind::kFatalError:
    case Kind::kReject: return execute_failure(s);
  }
  return ControlFlow::kNext;
}

void Interpreter::execute_assignment(const Statement& s) {
  if (s.operands[0].type.is_scalar()) {
    assign_scalar(s.operands[0], evaluate_scalar(s.operands[1]));
  } else {
    assign(s.operands[0], evaluate(s.operands[1]));
  }
}

Interpreter::ControlFlow Interpreter::execute_break() {
  frame_->loop->break_condition = frame_->loop->break_condition || frame_->active_condition;
  return ControlFlow::kBreak;
}

Interpreter::ControlFlow Interpreter::execute_failure(const Statement& s) {
  const auto get_message = [&] { return format_message(s); };
  if (s.kind == Statement::Kind::kReject) {
    builder_.require(0, get_message);
  } else {
    builder_.fail_unless(0, get_message);
  }
  return ControlFlow::kReturn;
}

Dims Interpreter::evaluate_sizes(const SizedType& sized) {
  Dims dims;
  for (const Expr& e : sized.sizes) {
    const long size = to_integer(evaluate_scalar(e), e, "a size");
    if (size < 0) {
      expression_location_ = e.location;
      throw Error(fmt::format("a size cannot be {}", size));
    }
    dims.push_back(size);
  }
  return dims;
}

Value Interpreter::make_variable(const std::string& name, const SizedType& sized, const ValueFactory& make_value,
                                 const Dims& outer) {
  const Dims dims = outer + evaluate_sizes(sized);
  expression_location_ = statement_location_;
  if (sized.members.empty()) return make_value(name, sized, dims);
  std::vector<Value> members;
  for (const SizedType& member : sized.members) {
    members.push_back(make_variable(fmt::format("{}.{}", name, members.size() + 1), member, make_value, dims));
  }
  return Value::tuple(std::move(members), dims);
}

Constraint Interpreter::evaluate_constraint(const SizedType& sized, const Dims& dims) {
  const auto evaluate_elements = [&](const Expr& e) -> std::vector<Real> {
    if (!e.is_given()) return {};
    const Value bound = evaluate(e);
    if (bound.dims() != dims.drop_leading_axes(dims.rank() - bound.dims().rank())) {
      expression_location_ = e.location;
      throw Error(fmt::format("this has size {}, but the variable has {}", to_string(bound.dims()), to_string(dims)));
    }
    return {bound.elements().begin(), bound.elements().end()};
  };
  Constraint result{sized.constraint, evaluate_elements(sized.lower), evaluate_elements(sized.upper),
                    evaluate_elements(sized.offset), evaluate_elements(sized.multiplier)};
  expression_location_ = statement_location_;
  return result;
}

void Interpreter::execute_declaration(const Statement& s) {
  const Declaration& variable = *s.variable;
  VariableState& state = frame_->variables[variable.slot];
  state.declaration_condition = frame_->active_condition;
  state.provenance = {};
  if (variable.sized.type.is_scalar()) {
    state.value.scalar() = get_initial_value(variable.sized.type.base);
    if (!s.operands.empty()) state.value.scalar() = evaluate_scalar(s.operands[0]);
  } else {
    state.value =
        make_variable(variable.name, variable.sized, [](const std::string&, const SizedType& sized, const Dims& dims) {
          return Value(dims, get_initial_value(sized.type.base));
        });
    if (!s.operands.empty()) {
      const Value initial_value = evaluate(s.operands[0]);
      expression_location_ = s.location;
      indexer_.write(state.value, {}, initial_value, 1, variable.name);
    }
  }
  state.provenance = provenance_;
}

void Interpreter::execute_increment(const Statement& s) {
  const Expr& e = s.operands[0];
  const Real term = e.type.is_scalar() ? evaluate_scalar(e) : sum(evaluate(e).elements());
  expression_location_ = s.location;
  builder_.add(term, s.kind == Statement::Kind::kTarget ? Builder::Part::kInferred : Builder::Part::kJacobian);
}

void Interpreter::execute_print(const Statement& s) {
  const ScopedValue<bool> discontinuities(has_discontinuities_, has_discontinuities_);
  if (has_values_) {
    // Unlike fmt::print, this does not throw if standard error is closed.
    std::fputs((format_message(s) + "\n").c_str(), stderr);
    return;
  }
  // A compiled program prints nothing, but the operands may still reject the point or increment the target.
  for (const Expr& e : s.operands) {
    if (e.kind != Expr::Kind::kString) evaluate(e);
  }
}

Real Interpreter::get_assignment_mask(const VariableState& state) const {
  return graph::are_identical(state.declaration_condition, frame_->active_condition) ? 1 : frame_->active_condition;
}

void Interpreter::assign_scalar(const Expr& left, Real right) {
  const bool is_variable = left.kind == Expr::Kind::kVariable;
  const std::optional<std::size_t> offset = is_variable          ? 0
                                            : left.is_all_scalar ? find_element_offset(left)
                                                                 : std::nullopt;
  if (!offset) return assign(left, right);
  VariableState& state = frame_->variables[is_variable ? left.slot : left.operands[0].slot];
  Real& element = state.value.get_writable_elements()[*offset];
  const Real mask = get_assignment_mask(state);
  state.provenance |= provenance_;
  element = mask.is_known() ? right : select(mask, right, element);
}

void Interpreter::assign(const Expr& left, const Value& right) {
  if (left.kind == Expr::Kind::kTuple) {
    for (std::size_t m = 0; m < left.operands.size(); ++m) assign(left.operands[m], right.members()[m]);
    return;
  }
  // An array of tuples is a tuple of arrays, so a[i].2[j] is a.2[i, j].
  std::vector<const Expr*> steps;
  const Expr* root = &left;
  for (; root->kind != Expr::Kind::kVariable; root = &root->operands[0]) steps.push_back(root);
  VariableState& state = frame_->variables[root->slot];
  Value* part = &state.value;
  std::vector<Index> indexes;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if ((*step)->kind == Expr::Kind::kMember) {
      part = &part->members()[(*step)->slot];
    } else {
      append_indexes(**step, indexes);
    }
  }
  expression_location_ = left.location;
  state.provenance |= provenance_;
  indexer_.write(*part, indexes, right, get_assignment_mask(state), root->name);
}

void Interpreter::execute_tilde(const Statement& s) {
  const Expr& density = s.operands[0];
  if (density.function != nullptr) {
    std::vector<VariableState> arguments = evaluate_arguments(density);
    const VariableState variate = arguments[0];
    const Real log_density = call_user_function(density, std::move(arguments)).scalar();
    const Builder::Part part = classify_density_by_variate(variate.value);
    // As for a built-in distribution, only the variate is observed.
    if (part == Builder::Part::kLikelihood) provenance_.data.variables = variate.provenance.data.variables;
    builder_.add_custom_density(variate.value.elements(), log_density, part);
    return;
  }
  Truncation truncation;
  // The truncation points are arguments of the distribution.
  provenance_.data.reduced_variables |= isolate_provenance([&] {
                                          if (s.operands[1].is_given())
                                            truncation.lower = evaluate_scalar(s.operands[1]);
                                          if (s.operands[2].is_given())
                                            truncation.upper = evaluate_scalar(s.operands[2]);
                                        }).data.reduced_variables;
  call_builtin(density, &truncation);
}

std::string Interpreter::format_message(const Statement& s) {
  std::string text;
  for (const Expr& part : s.operands) text += part.kind == Expr::Kind::kString ? part.name : to_string(evaluate(part));
  expression_location_ = s.location;
  return text;
}

}  // namespace lockstep::stan
