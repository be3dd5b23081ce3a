// The rules for functions, blocks, declarations and statements.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "stan/check/checker.hpp"
#include "stan/library/builtin.hpp"
#include "stan/syntax/parser.hpp"
#include "stan/syntax/variable_uses.hpp"

namespace lockstep::stan {
namespace {

constexpr const char* kBlockNames[] = {"data",  "transformed data",    "parameters", "transformed parameters",
                                       "model", "generated quantities"};

const char* get_block_name(Block block) { return kBlockNames[static_cast<int>(block)]; }

bool have_same_arguments(const FunctionDefinition& a, const FunctionDefinition& b) {
  return std::equal(a.arguments.begin(), a.arguments.end(), b.arguments.begin(), b.arguments.end(),
                    [](const Declaration& x, const Declaration& y) { return x.sized.type == y.sized.type; });
}

bool only_rejects_or_prints(const Statement& s) {
  using Kind = Statement::Kind;
  if (s.kind == Kind::kReject || s.kind == Kind::kFatalError || s.kind == Kind::kPrint) return true;
  return (s.kind == Kind::kBlock || s.kind == Kind::kIf) &&
         std::all_of(s.body.begin(), s.body.end(), only_rejects_or_prints);
}

/// Whether `s` may skip the statements after it. Inside a loop of `s`, only a return does.
bool has_jump(const Statement& s, bool is_in_loop = false) {
  using Kind = Statement::Kind;
  if (s.kind == Kind::kBreak || s.kind == Kind::kContinue) return !is_in_loop;
  const bool is_loop = s.kind == Kind::kFor || s.kind == Kind::kForEach || s.kind == Kind::kWhile;
  return s.kind == Kind::kReturn ||
         std::ranges::any_of(s.body, [&](const Statement& inner) { return has_jump(inner, is_in_loop || is_loop); });
}

std::optional<Location> find_unnormalised_density(const Expr& e) {
  if (e.is_unnormalised && e.builtin != nullptr) return e.location;
  for (const Expr& operand : e.operands) {
    if (const auto location = find_unnormalised_density(operand)) return location;
  }
  return std::nullopt;
}

std::optional<Location> find_unnormalised_density(const Statement& s) {
  for (const Expr& e : s.operands) {
    if (const auto location = find_unnormalised_density(e)) return location;
  }
  for (const Statement& inner : s.body) {
    if (const auto location = find_unnormalised_density(inner)) return location;
  }
  return std::nullopt;
}

/// Fills in what the interpreter needs to know of a branch or a loop without running its body.
void annotate_control_statement(Statement& s) {
  const std::set<int> written = find_variable_uses(s).written;
  s.assigned_slots.assign(written.begin(), written.end());
  s.contains_jump = has_jump(s);
  s.unnormalised_density = find_unnormalised_density(s);
}

}  // namespace

std::shared_ptr<const Program> compile(Text text) {
  auto program = std::make_shared<Program>(Program{std::move(text)});
  parse(*program);
  Checker(*program).check_program();
  return program;
}

Checker::Scope::~Scope() {
  for (; checker_.names_.size() > outer_name_count_; checker_.names_.pop_back())
    checker_.symbols_.erase(checker_.names_.back());
}

void Checker::check_program() {
  declare_functions();
  for (FunctionDefinition& function : program_.functions) check_function(function);
  for (std::size_t block = 0; block < Program::kBlockCount; ++block) {
    block_ = static_cast<Block>(block);
    if (block_ == Block::kModel) {
      const Scope scope(*this);
      for (Statement& s : program_.blocks[block]) check(s);
    } else {
      for (Statement& s : program_.blocks[block]) check_top_level(s);
    }
  }
  program_.slot_count = slot_count_;
}

void Checker::declare_functions() {
  for (const FunctionDefinition& f : program_.functions) {
    if (!f.body) continue;
    for (const FunctionDefinition* other : functions_[f.name]) {
      if (have_same_arguments(f, *other))
        fail(f.location, fmt::format("'{}' is already defined for these arguments", f.name));
    }
    functions_[f.name].push_back(&f);
  }
  for (const FunctionDefinition& f : program_.functions) {
    const auto& defined = functions_[f.name];
    if (std::none_of(defined.begin(), defined.end(),
                     [&](const auto* other) { return have_same_arguments(f, *other); })) {
      fail(f.location, fmt::format("'{}' is declared but never defined; functions in C++ are not supported", f.name));
    }
    if (is_density_name(f.name) && (f.arguments.empty() || !f.result.is(BaseType::kReal))) {
      fail(f.location, "a density takes its variate first and returns a real");
    }
  }
}

void Checker::check_function(FunctionDefinition& function) {
  if (!function.body) return;
  const Scope scope(*this);
  function_ = &function;
  for (Declaration& argument : function.arguments) declare(argument, "an argument of the function");
  check(*function.body);
  function.slot_count = std::exchange(slot_count_, 0);
  function_ = nullptr;
}

void Checker::check_top_level(Statement& s) {
  const bool declares = s.kind == Statement::Kind::kDeclare;
  if ((block_ == Block::kData || block_ == Block::kParameters) && !(declares && s.operands.empty())) {
    fail(s.location, fmt::format("the {} block contains only declarations, without values", get_block_name(block_)));
  }
  declares ? check_declaration(s, true) : check(s);
}

void Checker::check(Statement& s) {
  using Kind = Statement::Kind;
  switch (s.kind) {
    case Kind::kBlock: {
      const Scope scope(*this);
      for (Statement& inner : s.body) check(inner);
      return;
    }
    case Kind::kDeclare: return check_declaration(s, false);
    case Kind::kAssign: return check_assignment(s);
    case Kind::kCall:
      check_call(s.operands[0]);
      if (!s.operands[0].type.is(BaseType::kVoid)) fail(s.location, "this computes a value and does nothing with it");
      return;
    case Kind::kTarget:
    case Kind::kJacobian: return check_increment(s);
    case Kind::kTilde: return check_tilde(s);
    case Kind::kIf:
      for (Expr& condition : s.operands) expect(condition, {BaseType::kReal}, "a condition");
      for (Statement& branch : s.body) check(branch);
      annotate_control_statement(s);
      s.has_only_checks = only_rejects_or_prints(s);
      return;
    case Kind::kFor:
    case Kind::kForEach:
    case Kind::kWhile: return check_loop(s);
    case Kind::kBreak:
    case Kind::kContinue:
      if (loop_depth_ == 0) fail(s.location, "'break' and 'continue' belong in a loop");
      return;
    case Kind::kReturn: return check_return(s);
    case Kind::kPrint:
    case Kind::kReject:
    case Kind::kFatalError:
      for (Expr& part : s.operands) {
        if (part.kind != Expr::Kind::kString) check(part);
      }
      return;
  }
}

void Checker::check_declaration(Statement& s, bool top_level) {
  Declaration& variable = *s.variable;
  check_sized_type(variable.sized, s.location, top_level);
  declare(variable);
  if (!s.operands.empty()) expect(s.operands[0], variable.sized.type, fmt::format("the value of '{}'", variable.name));
}

void Checker::check_sized_type(SizedType& sized, Location location, bool top_level) {
  requires_data_ = top_level;
  for (Expr& size : sized.sizes) expect(size, {BaseType::kInt}, "a size");
  requires_data_ = false;
  for (SizedType& member : sized.members) check_sized_type(member, location, top_level);

  if (top_level && sized.type.base == BaseType::kInt &&
      (block_ == Block::kParameters || block_ == Block::kTransformedParameters)) {
    fail(location, fmt::format("{} cannot be ints; sum a discrete unknown out of the density", get_block_name(block_)));
  }
  bool constrained = sized.constraint != Constraint::Kind::kElementwise;
  for (Expr* bound : {&sized.lower, &sized.upper, &sized.offset, &sized.multiplier}) {
    if (!bound->is_given()) continue;
    constrained = true;
    check(*bound);
    if (!bound->type.is_scalar() && !count_promotions(bound->type, sized.type.with_arrays(0)) &&
        !count_promotions(bound->type, sized.type)) {
      fail(bound->location,
           fmt::format("this must be a number or {}, but is {}", to_string(sized.type), to_string(bound->type)));
    }
  }
  if (constrained && !top_level) fail(location, "a local variable cannot have constraints");
}

void Checker::declare(Declaration& variable, const char* read_only_reason) {
  if (variable.name.ends_with("__")) fail(variable.location, "names that end in '__' are reserved");
  variable.slot = slot_count_++;
  if (!symbols_.try_emplace(variable.name, Symbol{variable.sized.type, variable.slot, block_, read_only_reason})
           .second) {
    fail(variable.location, fmt::format("'{}' is already declared", variable.name));
  }
  names_.push_back(variable.name);
}

void Checker::check_assignment(Statement& s) {
  Expr& left = s.operands[0];
  if (left.kind == Expr::Kind::kVariable && left.name == "jacobian" && s.name == "add" &&
      !symbols_.contains(left.name)) {
    s.kind = Statement::Kind::kJacobian;
    s.operands.erase(s.operands.begin());
    return check_increment(s);
  }
  check(left);
  check_assignable(left);
  Expr& right = s.operands[1];
  check(right);
  if (!s.name.empty()) {
    std::vector<Expr> operands(2, left);
    operands[1] = std::move(right);
    right = make_call(s.name, s.location, std::move(operands));
  }
  if (!count_promotions(right.type, left.type)) {
    fail(s.location, fmt::format("cannot assign {} to {}", to_string(right.type), to_string(left.type)));
  }
}

void Checker::check_assignable(const Expr& e) {
  if (e.kind == Expr::Kind::kTuple) {
    for (const Expr& member : e.operands) check_assignable(member);
    return;
  }
  const Expr* part = &e;
  for (; part->kind == Expr::Kind::kIndex || part->kind == Expr::Kind::kMember; part = &part->operands[0]) {
    if (part->kind == Expr::Kind::kIndex && part->operands[0].kind == Expr::Kind::kIndex) {
      fail(e.location, "the left of an assignment cannot index a slice; write one pair of brackets");
    }
  }
  if (part->kind != Expr::Kind::kVariable) fail(e.location, "only a variable or a part of one can be assigned to");
  const Symbol& symbol = symbols_.at(part->name);
  if (symbol.read_only_reason != nullptr)
    fail(e.location, fmt::format("cannot assign to '{}', {}", part->name, symbol.read_only_reason));
  if (symbol.block != block_) {
    fail(e.location,
         fmt::format("cannot assign to '{}', which belongs to the {} block", part->name, get_block_name(symbol.block)));
  }
}

void Checker::check_increment(Statement& s) {
  if (s.kind == Statement::Kind::kTarget && !is_inside("_lp", {Block::kModel})) {
    fail(s.location, "'target +=' belongs in the model block, or in a function whose name ends in '_lp'");
  }
  if (s.kind == Statement::Kind::kJacobian && !is_inside("_jacobian", {Block::kTransformedParameters})) {
    fail(s.location,
         "'jacobian +=' belongs in transformed parameters, or in a function whose name ends in '_jacobian'");
  }
  const Expr& term = s.operands[0];
  check(s.operands[0]);
  if (!term.type.is_numeric()) fail(term.location, fmt::format("cannot add {} to the density", to_string(term.type)));
  // Densities keep their constants, so `target += normal_lpdf(y | ...)` is `y ~ normal(...)`.
  const bool is_density =
      term.builtin != nullptr ? term.builtin->is_density : term.function != nullptr && is_density_name(term.name);
  if (s.kind == Statement::Kind::kTarget && is_density) {
    s.kind = Statement::Kind::kTilde;
    s.operands.resize(3);
  }
}

void Checker::check_tilde(Statement& s) {
  if (!is_inside("_lp", {Block::kModel})) {
    fail(s.location, "'~' belongs in the model block, or in a function whose name ends in '_lp'; to draw, use '_rng'");
  }
  Expr& density = s.operands[0];
  for (Expr& operand : density.operands) check(operand);
  const std::string family = density.name;
  const bool has_mass = is_function(family + "_lpmf");
  const bool has_density = is_function(family + "_lpdf");
  if (!has_mass && !has_density && is_density_name(family)) {
    fail(density.location, "after '~' write the distribution's name without its suffix");
  }
  density.name += has_mass && (!has_density || density.operands[0].type.base == BaseType::kInt) ? "_lpmf" : "_lpdf";
  density.is_unnormalised = true;
  resolve(density);

  if (!s.operands[1].is_given() && !s.operands[2].is_given()) return;
  for (Expr* bound : {&s.operands[1], &s.operands[2]}) {
    if (bound->is_given())
      expect(*bound, {density.name.ends_with("_lpmf") ? BaseType::kInt : BaseType::kReal}, "a truncation point");
  }
  if (density.function != nullptr) {
    s = truncate_by_user_functions(s, family);
  } else if (!is_function(family + "_lcdf")) {
    fail(density.location, fmt::format("'{}' has no distribution function, so it cannot be truncated", family));
  }
}

void Checker::check_loop(Statement& s) {
  const Scope scope(*this);
  if (s.kind == Statement::Kind::kWhile) {
    expect(s.operands[0], {BaseType::kReal}, "a condition");
  } else if (s.kind == Statement::Kind::kFor) {
    for (Expr& bound : s.operands) expect(bound, {BaseType::kInt}, "a loop's bound");
    s.variable->sized.type = {BaseType::kInt};
  } else {
    check(s.operands[0]);
    const Type& container = s.operands[0].type;
    if (container.rank() == 0) fail(s.operands[0].location, "a loop runs over a range 'a:b' or over a container");
    s.variable->sized.type =
        container.array_rank > 0 ? container.with_arrays(container.array_rank - 1) : Type{BaseType::kReal};
  }
  if (s.variable) declare(*s.variable, "the variable of a loop");
  ++loop_depth_;
  check(s.body[0]);
  --loop_depth_;
  annotate_control_statement(s);
  const VariableUses bound = find_variable_uses(s.operands.back());
  s.reevaluates_range = has_side_effects(s.operands.back()) ||
                        std::ranges::any_of(s.assigned_slots, [&](int slot) { return bound.read.contains(slot); });
  s.has_fixed_iteration_count = !s.reevaluates_range && !has_jump(s.body[0]);
}

void Checker::check_return(Statement& s) {
  if (function_ == nullptr) fail(s.location, "'return' belongs in a function");
  if (s.operands.empty() != function_->result.is(BaseType::kVoid)) {
    fail(s.location, fmt::format("'{}' is declared to return {}", function_->name, to_string(function_->result)));
  }
  if (!s.operands.empty()) expect(s.operands[0], function_->result, fmt::format("the result of '{}'", function_->name));
}

bool Checker::is_inside(std::string_view suffix, std::initializer_list<Block> blocks) const {
  if (function_ != nullptr) return function_->name.ends_with(suffix);
  return std::find(blocks.begin(), blocks.end(), block_) != blocks.end();
}

}  // namespace lockstep::stan
