// Branches, loops and calls, including those whose control flow depends on parameters.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/cancellation.hpp"
#include "graph/graph.hpp"
#include "graph/size_limit.hpp"
#include "stan/run/interpreted_statement.hpp"
#include "stan/run/interpreter.hpp"

namespace lockstep::stan {
namespace {

/// Keeps the formatting of the message out of the stack frame of each call.
template <class ErrorType>
[[noreturn, gnu::noinline]] void throw_for_function(const FunctionDefinition& function, const char* predicate) {
  throw ErrorType(fmt::format("'{}' {}", function.name, predicate));
}

[[noreturn, gnu::noinline]] void throw_stack_limit(const FunctionDefinition& function) {
  throw Error(fmt::format("the recursion of '{}' is past the limit of {} MB of stack", function.name,
                          Interpreter::kMaxStackBytes >> 20));
}

}  // namespace

Interpreter::Interpreter(const Program& program, Builder& builder, std::vector<VariableState> globals)
    : program_(program),
      builder_(builder),
      has_values_(builder.has_values()),
      stack_base_(__builtin_frame_address(0)),
      indexer_(builder),
      program_frame_{std::move(globals)} {
  program_frame_.variables.resize(program.slot_count);
  builder.set_statement_provider([this] {
    StatementInfo statement{program_.source.get_source_location(statement_location_), provenance_.data};
    statement.dependence |= control_dependence_;
    return statement;
  });
}

void Interpreter::run_with_locations(const std::function<void()>& action) {
  const auto describe = [this](const Error& error) {
    return program_.source.describe(expression_location_, error.what());
  };
  try {
    action();
  } catch (const UntraceableError& error) {
    throw UntraceableError(describe(error));
  } catch (const DomainError& error) {
    throw DomainError(first_nan_ ? describe(error) + "\n" + *first_nan_ : describe(error));
  } catch (const FatalError& error) {
    throw FatalError(describe(error));
  } catch (const Error& error) {
    throw Error(describe(error));
  }
}

void Interpreter::run(Block block) {
  for (const Statement& s : program_[block]) {
    if (block != Block::kGeneratedQuantities || has_values_) {
      run(s);
      continue;
    }
    std::vector<VariableState> previous_globals = globals();
    try {
      run(s);
    } catch (const UntraceableError& error) {
      builder_.warn("a statement of generated quantities cannot be compiled, so it runs one draw at a time: " +
                    program_.source.describe(expression_location_, error.what()));
      set_active_condition(1);
      globals() = std::move(previous_globals);
      defer_statement(*this, s);
    }
  }
}

Interpreter::ControlFlow Interpreter::run(const Statement& s) {
  const Provenance outer_provenance = provenance_;
  begin_statement(s.location, {control_dependence_});
  ControlFlow flow = ControlFlow::kReturn;
  if (path_condition_.is_known()) {
    flow = execute(s);
  } else {
    try_under_condition([&] { flow = execute(s); });
  }
  // The result of a function depends on everything that its statements have read.
  provenance_ |= outer_provenance;
  return flow;
}

void Interpreter::try_under_condition(const std::function<void()>& action) {
  const Real active_condition = frame_->active_condition;
  try {
    action();
  } catch (const UntraceableError&) {
    throw;
  } catch (const graph::SizeLimitError&) {
    throw;
  } catch (const DomainError& error) {
    set_active_condition(active_condition);
    builder_.require(0, [&] { return std::string(error.what()); });
  } catch (const FatalError& error) {
    set_active_condition(active_condition);
    builder_.fail_unless(0, [&] { return std::string(error.what()); });
  } catch (const Error& error) {
    // Only interpretation can tell an error of the program from one that tracing both sides has caused.
    throw UntraceableError(fmt::format("a branch on a parameter fails if it is taken ({})", error.what()));
  }
}

void Interpreter::set_active_condition(Real condition) {
  frame_->active_condition = condition;
  const Real path_condition = frame_->call_condition && condition && !frame_->return_condition;
  if (graph::are_identical(path_condition, path_condition_)) return;
  if (!path_condition_.is_known()) builder_.end_when();
  path_condition_ = path_condition;
  if (!path_condition_.is_known()) builder_.begin_when(path_condition_);
}

Real Interpreter::decide_condition(Real value, const Expr& e) {
  if (value.is_known() || has_values_) return value.value() != 0 ? 1 : 0;
  if (branch_depth_ >= kMaxBranchDepth) {
    expression_location_ = e.location;
    throw UntraceableError(fmt::format("branches on parameters nest more than {} deep", kMaxBranchDepth));
  }
  return value;
}

Real Interpreter::evaluate_control(const Statement& s, const Expr& e) {
  Real value;
  const Provenance provenance = isolate_provenance([&] { value = evaluate_scalar(e); });
  provenance_ |= provenance;
  control_dependence_ |= provenance.data;
  // With values the body runs without a path condition, or not at all.
  if (has_values_ && !value.is_known() && s.unnormalised_density && frame_->drops_constants) {
    warn_of_dropped_constants(*s.unnormalised_density);
  }
  return value;
}

// Data also determine a variable by preventing an assignment to it.
void Interpreter::propagate_control_dependence(const Statement& s) {
  for (const int slot : s.assigned_slots) frame_->variables[slot].provenance.data |= control_dependence_;
}

void Interpreter::poll_cancellation() {
  // Reading the clock costs about as much as a short iteration.
  constexpr std::size_t kPollInterval = 64;
  if (++poll_count_ % kPollInterval == 0) core::check_cancellation();
}

Interpreter::ControlFlow Interpreter::run_if(const Statement& s) {
  const DataDependence outer_dependence = control_dependence_;
  const ControlFlow flow = run_branches(s, 0);
  propagate_control_dependence(s);
  // A branch that may leave the loop or the function also decides whether the remainder of that runs.
  if (!s.contains_jump) control_dependence_ = outer_dependence;
  return flow;
}

Interpreter::ControlFlow Interpreter::run_branches(const Statement& s, std::size_t first) {
  for (std::size_t i = first; i < s.operands.size(); ++i) {
    const bool had_discontinuities = has_discontinuities_;
    const Real condition = decide_condition(evaluate_control(s, s.operands[i]), s.operands[i]);
    if (s.has_only_checks) has_discontinuities_ = had_discontinuities;
    if (!condition.is_known()) return run_both_branches(s, i, condition);
    if (condition.value() != 0) return run(s.body[i]);
  }
  return s.body.size() > s.operands.size() ? run(s.body.back()) : ControlFlow::kNext;
}

Interpreter::ControlFlow Interpreter::run_both_branches(const Statement& s, std::size_t index, Real condition) {
  const ScopedValue<int> depth(branch_depth_, branch_depth_ + 1);
  const Real outer_condition = frame_->active_condition;
  bool are_all_points_active = true;
  const auto run_side = [&](Real side_condition, const auto& action) {
    const Real entry_condition = outer_condition && side_condition;
    set_active_condition(entry_condition);
    ControlFlow flow = ControlFlow::kReturn;
    try_under_condition([&] { flow = action(); });
    const Real exit_condition =
        flow == ControlFlow::kBreak || flow == ControlFlow::kContinue ? 0 : frame_->active_condition;
    are_all_points_active = are_all_points_active && graph::are_identical(exit_condition, entry_condition);
    return std::pair(flow, exit_condition);
  };
  const auto [first_flow, first_exit] = run_side(condition, [&] { return run(s.body[index]); });
  const auto [second_flow, second_exit] = run_side(!condition, [&] { return run_branches(s, index + 1); });
  set_active_condition(are_all_points_active ? outer_condition : first_exit || second_exit);
  return std::min(first_flow, second_flow);
}

std::optional<Value> Interpreter::evaluate_under_condition(Real condition, const Expr& e) {
  const ScopedValue<int> depth(branch_depth_, branch_depth_ + 1);
  const Real outer_condition = frame_->active_condition;
  set_active_condition(outer_condition && condition);
  std::optional<Value> result;
  try_under_condition([&] { result = evaluate(e); });
  set_active_condition(outer_condition);
  return result;
}

std::optional<Interpreter::ControlFlow> Interpreter::run_iteration(const Statement& body, LoopState& loop) {
  poll_cancellation();
  loop.has_continued = false;
  const ControlFlow flow = run(body);
  if (flow >= ControlFlow::kBreak && !loop.has_continued) {
    const bool has_no_break = graph::is_literal(loop.break_condition, 0);
    return flow == ControlFlow::kReturn && has_no_break ? ControlFlow::kReturn : ControlFlow::kNext;
  }
  if (flow != ControlFlow::kNext || !frame_->active_condition.is_known()) {
    set_active_condition(loop.entry_condition && !loop.break_condition);
  }
  return std::nullopt;
}

std::optional<Interpreter::ControlFlow> Interpreter::run_for(const Statement& s, LoopState& loop) {
  const auto evaluate_bound = [&](const Expr& e) {
    return to_integer(evaluate_control(s, e), e, "the bound of a loop");
  };
  const long first = evaluate_bound(s.operands[0]);
  long last = evaluate_bound(s.operands[1]);
  VariableState& counter = frame_->variables[s.variable->slot];
  graph::LoopGrowthMonitor monitor(static_cast<std::size_t>(std::max(0L, last - first + 1)));
  for (long i = first; i <= last; ++i) {
    counter.value.scalar() = static_cast<double>(i);
    counter.provenance = {control_dependence_};
    if (const auto flow = run_iteration(s.body[0], loop)) return flow;
    if (s.has_fixed_iteration_count) monitor.record_iteration();
    if (s.reevaluates_range) last = evaluate_bound(s.operands[1]);
  }
  return std::nullopt;
}

std::optional<Interpreter::ControlFlow> Interpreter::run_for_each(const Statement& s, LoopState& loop) {
  const Expr& container = s.operands[0];
  // Stan copies the value of an expression, but reads a variable in place.
  const bool is_variable = container.kind == Expr::Kind::kVariable;
  VariableState copy;
  if (!is_variable) copy.provenance = isolate_provenance([&] { copy.value = evaluate(container); });
  const VariableState& items = is_variable ? frame_->variables[container.slot] : copy;
  control_dependence_ |= items.provenance.data;
  // Stan 2.39 traverses a matrix by rows, although its manual says by columns.
  const bool is_matrix = container.type.is(BaseType::kMatrix);
  VariableState& item = frame_->variables[s.variable->slot];
  const std::size_t item_count = is_matrix ? items.value.size() : items.value.dims()[0];
  graph::LoopGrowthMonitor monitor(item_count);
  for (std::size_t i = 0; i < item_count; ++i) {
    item.value = is_matrix ? Value(items.value.elements()[i]) : items.value.slice(i);
    item.provenance = items.provenance;
    if (const auto flow = run_iteration(s.body[0], loop)) return flow;
    if (s.has_fixed_iteration_count) monitor.record_iteration();
  }
  return std::nullopt;
}

std::optional<Interpreter::ControlFlow> Interpreter::run_while(const Statement& s, LoopState& loop) {
  const Real return_condition = frame_->return_condition;
  for (std::size_t iteration_count = 0;; ++iteration_count) {
    begin_statement(s.location, provenance_);
    const Real condition = decide_condition(evaluate_control(s, s.operands[0]), s.operands[0]);
    if (!condition.is_known() || !loop.break_condition.is_known() ||
        !graph::are_identical(return_condition, frame_->return_condition)) {
      throw UntraceableError("the end of this loop depends on a parameter or a draw");
    }
    if (condition.value() == 0) return std::nullopt;
    if (iteration_count == kMaxWhileIterations) {
      throw Error(fmt::format("this loop has not ended after the limit of {} iterations", kMaxWhileIterations));
    }
    if (const auto flow = run_iteration(s.body[0], loop)) return flow;
  }
}

Interpreter::ControlFlow Interpreter::run_loop(const Statement& s) {
  LoopState loop{frame_->active_condition};
  const ScopedValue<LoopState*> innermost_loop(frame_->loop, &loop);
  const DataDependence outer_dependence = control_dependence_;
  const std::optional<ControlFlow> flow = s.kind == Statement::Kind::kFor       ? run_for(s, loop)
                                          : s.kind == Statement::Kind::kForEach ? run_for_each(s, loop)
                                                                                : run_while(s, loop);
  propagate_control_dependence(s);
  if (!s.contains_jump) control_dependence_ = outer_dependence;
  if (flow != ControlFlow::kReturn) set_active_condition(loop.entry_condition);
  return flow.value_or(ControlFlow::kNext);
}

Interpreter::ControlFlow Interpreter::run_return(const Statement& s) {
  if (!s.operands.empty()) {
    Value result = evaluate(s.operands[0]);
    frame_->result =
        frame_->result ? select_value(frame_->return_condition, *frame_->result, result) : std::move(result);
  }
  frame_->return_condition = frame_->return_condition || frame_->active_condition;
  return ControlFlow::kReturn;
}

Value Interpreter::call_user_function(const Expr& e, std::vector<VariableState> arguments) {
  const FunctionDefinition& function = *e.function;
  expression_location_ = e.location;
  const auto* stack_top = static_cast<const char*>(__builtin_frame_address(0));
  if (static_cast<std::size_t>(std::abs(static_cast<const char*>(stack_base_) - stack_top)) > kMaxStackBytes) {
    throw_stack_limit(function);
  }
  poll_cancellation();
  const bool is_conditional = !graph::are_identical(path_condition_, frame_->call_condition);
  const ScopedValue<int> depth(conditional_call_depth_, conditional_call_depth_ + (is_conditional ? 1 : 0));
  if (conditional_call_depth_ > kMaxConditionalCallDepth) {
    throw UntraceableError("the depth of this recursion depends on a parameter");
  }
  arguments.resize(function.slot_count);
  Frame frame{.variables = std::move(arguments),
              .call_condition = path_condition_,
              .drops_constants = frame_->drops_constants && (e.is_unnormalised || !is_density_name(function.name))};

  const Location statement_location = statement_location_;
  ControlFlow flow = ControlFlow::kNext;
  {
    const ScopedValue<Frame*> callee(frame_, &frame);
    const ScopedValue<DataDependence> dependence(control_dependence_, control_dependence_);
    flow = run(*function.body);
  }
  set_active_condition(frame_->active_condition);
  statement_location_ = statement_location;
  expression_location_ = e.location;

  if (function.result.is(BaseType::kVoid)) return {};
  if (flow != ControlFlow::kReturn) throw_for_function<Error>(function, "has reached its end without a return");
  if (!frame.result) throw_for_function<DomainError>(function, "rejects");
  return std::move(*frame.result);
}

}  // namespace lockstep::stan
