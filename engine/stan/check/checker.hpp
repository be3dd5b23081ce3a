// The static rules of Stan. Checking also gives each expression its type, each variable its slot and each call its
// function, so that execution needs no name lookup.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stan/syntax/ast.hpp"

namespace lockstep::stan {

/// Parses and checks. The tree holds pointers into itself, so it must not be moved.
std::shared_ptr<const Program> compile(Text text);

class Checker {
 public:
  explicit Checker(Program& program) : program_(program) {}

  void check_program();

 private:
  struct Symbol {
    Type type;
    int slot;
    Block block;
    /// Why it cannot be assigned to, even in its own block.
    const char* read_only_reason = nullptr;
  };

  /// Removes the names that were declared during its lifetime.
  class Scope {
   public:
    explicit Scope(Checker& checker) : checker_(checker), outer_name_count_(checker.names_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Checker& checker_;
    std::size_t outer_name_count_;
  };

  // check_statement.cpp
  void declare_functions();
  void check_function(FunctionDefinition& function);
  void check_top_level(Statement& s);
  void check(Statement& s);
  void check_declaration(Statement& s, bool top_level);
  void check_sized_type(SizedType& sized, Location location, bool top_level);
  void declare(Declaration& variable, const char* read_only_reason = nullptr);
  void check_assignment(Statement& s);
  void check_assignable(const Expr& e);
  void check_increment(Statement& s);
  void check_tilde(Statement& s);
  void check_loop(Statement& s);
  void check_return(Statement& s);

  // check_expression.cpp
  void check(Expr& e);
  void expect(Expr& e, const Type& expected, std::string_view what);
  void check_variable(Expr& e);
  void check_index(Expr& e);
  void check_member(Expr& e);
  void check_literal_container(Expr& e);
  Type find_common_type(const Expr& e, std::size_t first_operand) const;

  // check_call.cpp
  /// Finds the function of a call whose operands are checked.
  void resolve(Expr& call);
  void check_call(Expr& call);
  void check_higher_order(Expr& call);
  void check_effects(const Expr& call) const;
  bool resolve_user_function(Expr& call, const std::string& name, const std::vector<Type>& arguments) const;
  [[noreturn]] void fail_unresolved_call(const Expr& call, const std::vector<Type>& arguments) const;
  bool is_function(const std::string& name) const;
  /// A resolved call of `name` on checked operands.
  Expr make_call(std::string name, Location location, std::vector<Expr> operands);
  /// The statement that adds a truncated density whose distribution functions are the user's.
  Statement truncate_by_user_functions(const Statement& tilde, const std::string& family);

  /// Whether the code is in a function whose name ends in `suffix`, or in one of the blocks.
  bool is_inside(std::string_view suffix, std::initializer_list<Block> blocks) const;
  [[noreturn]] void fail(Location location, std::string_view message) const { program_.source.fail(location, message); }

  Program& program_;
  std::unordered_map<std::string, std::vector<const FunctionDefinition*>> functions_;
  std::unordered_map<std::string, Symbol> symbols_;
  /// The names in scope, in declaration order.
  std::vector<std::string> names_;
  int slot_count_ = 0;
  Block block_ = Block::kData;
  const FunctionDefinition* function_ = nullptr;
  int loop_depth_ = 0;
  /// True while the size of a block's variable is checked.
  bool requires_data_ = false;
};

Expr make_number(double value, BaseType base, Location location);

/// " (did you mean 'x'?)" for the candidate within a small edit distance of `name`, or an empty string.
std::string format_suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace lockstep::stan
