// Runs a checked program on traced numbers, against the model builder.
//
// Expressions of data alone are computed immediately. A branch on a parameter runs both sides, each under a path
// condition that masks its terms, checks and assignments. If the builder has values, each branch runs one side only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lockstep/builder.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stan/run/indexing.hpp"
#include "stan/run/value.hpp"
#include "stan/syntax/ast.hpp"

namespace lockstep::stan {

/// What a value was computed from or selected by. It is tracked for whole variables, not for elements.
struct Provenance {
  DataDependence data;
  /// Whether it includes a density from which Stan drops the constants.
  bool is_unnormalised = false;

  Provenance& operator|=(const Provenance& other) {
    data |= other.data;
    is_unnormalised = is_unnormalised || other.is_unnormalised;
    return *this;
  }
};

struct VariableState {
  Value value;
  /// The condition under which the variable was declared. An assignment under the same condition needs no mask.
  Real declaration_condition = 1;
  Provenance provenance;
};

class Interpreter {
 public:
  /// The stack that recursion may use, which is a few thousand calls.
#ifdef LOCKSTEP_ADDRESS_SANITIZER
  static constexpr std::size_t kMaxStackBytes = std::size_t{7} << 20;  // the same calls take over twice the stack
#else
  static constexpr std::size_t kMaxStackBytes = 3U << 20;
#endif
  /// The deepest nesting of branches on parameters, through calls too, that is traced.
  static constexpr int kMaxBranchDepth = 100;
  /// The same limit for calls under such branches. Tracing both sides of a recursion takes exponential time.
  static constexpr int kMaxConditionalCallDepth = 10;

  /// `globals` are the variables of the blocks that have already run.
  Interpreter(const Program& program, Builder& builder, std::vector<VariableState> globals = {});
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() { builder_.set_statement_provider(nullptr); }

  const Program& program() const { return program_; }
  Builder& builder() const { return builder_; }
  std::vector<VariableState>& globals() { return program_frame_.variables; }
  /// Whether a discontinuous function of a parameter has been computed.
  bool has_discontinuities() const { return has_discontinuities_; }
  /// The warnings that were passed to the builder, by source position.
  const std::map<Location, std::string>& get_warnings() const { return warnings_; }

  /// Runs `action`, and adds the current source position to the message of any Error.
  void run_with_locations(const std::function<void()>& action);
  /// Starts a statement at `location` whose operands have `provenance`.
  void begin_statement(Location location, const Provenance& provenance = {}) {
    expression_location_ = statement_location_ = location;
    provenance_ = provenance;
  }

  void run(Block block);
  void run_top_level(const Statement& s) { run(s); }

  /// Makes the value of a declared variable, or of one member of a declared tuple.
  using ValueFactory = std::function<Value(const std::string& name, const SizedType&, const Dims&)>;
  Value make_variable(const std::string& name, const SizedType& sized, const ValueFactory& make_value,
                      const Dims& outer = {});
  Constraint evaluate_constraint(const SizedType& sized, const Dims& dims);

 private:
  /// How a statement ends for every point that entered it. A greater enumerator leaves more of the enclosing code.
  enum class ControlFlow : std::uint8_t { kNext, kContinue, kBreak, kReturn };

  struct LoopState {
    Real entry_condition;
    Real break_condition = 0;
    /// Whether the current iteration has executed `continue`.
    bool has_continued = false;
  };

  /// One call of a function. The conditions are functions of the parameters.
  struct Frame {
    std::vector<VariableState> variables;
    Real call_condition = 1;
    /// The conjunction of the branches taken since the call, without the points that have left by `break` or
    /// `continue`.
    Real active_condition = 1;
    Real return_condition = 0;
    std::optional<Value> result;
    LoopState* loop = nullptr;
    /// False within a user-defined density that was called in its normalised form.
    bool drops_constants = true;
  };

  /// Sets a variable for the lifetime of the object.
  template <class T>
  class ScopedValue {
   public:
    ScopedValue(T& variable, T value) : variable_(variable), previous_(std::exchange(variable, value)) {}
    ScopedValue(const ScopedValue&) = delete;
    ScopedValue& operator=(const ScopedValue&) = delete;
    ~ScopedValue() { variable_ = previous_; }

   private:
    T& variable_;
    T previous_;
  };

  /// Calls `evaluate`, and returns the provenance of what it has read without adding that to the statement's.
  template <class Evaluate>
  Provenance isolate_provenance(Evaluate evaluate) {
    const ScopedValue<Provenance> isolated(provenance_, {});
    evaluate();
    return provenance_;
  }

  // control.cpp
  ControlFlow run(const Statement& s);
  ControlFlow run_if(const Statement& s);
  ControlFlow run_branches(const Statement& s, std::size_t first);
  ControlFlow run_both_branches(const Statement& s, std::size_t index, Real condition);
  ControlFlow run_loop(const Statement& s);
  std::optional<ControlFlow> run_for(const Statement& s, LoopState& loop);
  std::optional<ControlFlow> run_for_each(const Statement& s, LoopState& loop);
  std::optional<ControlFlow> run_while(const Statement& s, LoopState& loop);
  /// Runs the body once. If that ends the loop, returns the control flow of the whole loop.
  std::optional<ControlFlow> run_iteration(const Statement& body, LoopState& loop);
  ControlFlow run_return(const Statement& s);
  Value call_user_function(const Expr& e, std::vector<VariableState> arguments);
  /// Evaluates a condition or a loop bound of `s`, on which the body of `s` then depends.
  Real evaluate_control(const Statement& s, const Expr& e);
  void propagate_control_dependence(const Statement& s);
  /// The value of `e` at the points where `condition` holds, or nothing if it rejects all of them.
  std::optional<Value> evaluate_under_condition(Real condition, const Expr& e);
  /// Runs `action`, and restricts a rejection or a fatal error in it to the path condition.
  void try_under_condition(const std::function<void()>& action);
  void set_active_condition(Real condition);
  /// 0 or 1 if `value`, which is that of `e`, can be decided now. Otherwise `value`.
  Real decide_condition(Real value, const Expr& e);
  void poll_cancellation();

  // execute.cpp
  ControlFlow execute(const Statement& s);
  void execute_declaration(const Statement& s);
  void execute_assignment(const Statement& s);
  ControlFlow execute_break();
  /// For `reject` and `fatal_error`.
  ControlFlow execute_failure(const Statement& s);
  void execute_increment(const Statement& s);
  void execute_tilde(const Statement& s);
  void execute_print(const Statement& s);
  void assign(const Expr& left, const Value& right);
  void assign_scalar(const Expr& left, Real right);
  Real get_assignment_mask(const VariableState& variable) const;
  std::string format_message(const Statement& s);
  Dims evaluate_sizes(const SizedType& sized);

  // evaluate.cpp
  Real evaluate_scalar(const Expr& e);
  const Value& read_variable(const Expr& variable);
  Value evaluate(const Expr& e);
  /// The general path, which allocates.
  Value evaluate_general(const Expr& e);
  std::vector<Value> evaluate_all(const std::vector<Expr>& operands);
  std::vector<VariableState> evaluate_arguments(const Expr& call);
  /// `x` is the value of `e`, and `description` the subject of an error message.
  long to_integer(Real x, const Expr& e, std::string_view description);
  Value evaluate_map_rect(const Expr& e);
  Real evaluate_logical(const Expr& e);
  Value evaluate_conditional(const Expr& e);
  Value evaluate_container_literal(const Expr& e);
  Value evaluate_index(const Expr& e);
  /// The offset of the element `x[i, j]` within its variable, unless an index depends on a parameter.
  std::optional<std::size_t> find_element_offset(const Expr& e);
  void append_indexes(const Expr& e, std::vector<Index>& indexes);

  // builtin_call.cpp
  Real call_scalar_builtin(const Expr& e);
  Value call_builtin(const Expr& e, const Truncation* truncation = nullptr);
  /// These are not inlined, so that the stack frames of a recursion through the operands stay small.
  [[gnu::noinline]] Real apply_scalar_builtin(const Expr& e, std::span<const Real> operands,
                                              unsigned unnormalised_operands);
  [[gnu::noinline]] Value apply_builtin(const Expr& e, std::span<const Value> arguments, unsigned unnormalised_operands,
                                        const Truncation* truncation);
  Provenance get_operand_provenance(const Expr& call, std::size_t operand, Provenance provenance) const;
  /// `unnormalised_operands` has a bit for each argument that includes an unnormalised density.
  void check_unnormalised_operands(const Expr& e, std::span<const Value> arguments, unsigned unnormalised_operands);
  void warn_of_dropped_constants(Location location);
  void warn_once(Location location, std::string_view message);
  Real wrap_integer(const Expr& e, Real exact_value, std::int64_t congruent_value);
  void record_first_nan(const Expr& e, std::span<const Value> arguments, const Value& result);

  const Program& program_;
  Builder& builder_;
  const bool has_values_;
  const void* stack_base_;
  Indexer indexer_;
  Frame program_frame_;
  Frame* frame_ = &program_frame_;
  /// The points that execute the current statement: called, active and not returned.
  Real path_condition_ = 1;
  int branch_depth_ = 0;
  int conditional_call_depth_ = 0;
  std::size_t poll_count_ = 0;
  bool has_discontinuities_ = false;
  /// The provenance of what the current statement has read so far.
  Provenance provenance_;
  /// The data that decide whether and how often the current statement runs.
  DataDependence control_dependence_;
  Location statement_location_ = 0;
  Location expression_location_ = 0;
  std::map<Location, std::string> warnings_;
  /// In a run with values, describes the first call that returned NaN for operands that were numbers.
  std::optional<std::string> first_nan_;
};

}  // namespace lockstep::stan
