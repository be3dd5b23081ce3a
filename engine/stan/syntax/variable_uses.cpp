// Walks over a checked syntax tree that collect variables.
#include "stan/syntax/variable_uses.hpp"

#include <algorithm>

namespace lockstep::stan {
namespace {

struct UseCollector {
  void visit(const Statement& s) {
    if (s.variable) {
      locals.insert(s.variable->slot);
      visit(s.variable->sized);
    }
    if (s.kind == Statement::Kind::kAssign) visit_assigned(s.operands[0]);
    for (const Expr& e : s.operands) visit(e);
    for (const Statement& inner : s.body) visit(inner);
  }

  void visit(const SizedType& sized) {
    for (const Expr& size : sized.sizes) visit(size);
    for (const SizedType& member : sized.members) visit(member);
  }

  void visit(const Expr& e) {
    if (e.kind == Expr::Kind::kVariable) uses.read[e.slot] = e.type;
    for (const Expr& operand : e.operands) visit(operand);
  }

  void visit_assigned(const Expr& e) {
    if (e.kind == Expr::Kind::kVariable) uses.written.insert(e.slot);
    for (std::size_t i = 0; i < e.operands.size() && (i == 0 || e.kind == Expr::Kind::kTuple); ++i) {
      visit_assigned(e.operands[i]);
    }
  }

  VariableUses uses;
  std::set<int> locals;
};

}  // namespace

VariableUses find_variable_uses(const Statement& statement) {
  UseCollector collector;
  collector.visit(statement);
  if (statement.kind == Statement::Kind::kDeclare) {
    collector.locals.erase(statement.variable->slot);
    collector.uses.written.insert(statement.variable->slot);
  }
  for (const int slot : collector.locals) {
    collector.uses.read.erase(slot);
    collector.uses.written.erase(slot);
  }
  return collector.uses;
}

VariableUses find_variable_uses(const Expr& expression) {
  UseCollector collector;
  collector.visit(expression);
  return collector.uses;
}

bool has_side_effects(const Expr& expression) {
  const bool is_call = expression.kind == Expr::Kind::kCall;
  return (is_call && (expression.name.ends_with("_rng") || expression.name.ends_with("_lp"))) ||
         std::ranges::any_of(expression.operands, has_side_effects);
}

// A size that is computed from an array, such as the largest group index, does not make the array's length a size.
std::set<int> find_size_variables(const Program& program, const Declaration& declaration) {
  const auto is_int = [](const auto& variable) { return variable.second.is(BaseType::kInt); };
  UseCollector sizes;
  sizes.visit(declaration.sized);
  std::set<int> slots;
  for (const auto& variable : sizes.uses.read) {
    if (is_int(variable)) slots.insert(variable.first);
  }
  const std::vector<Statement>& statements = program[Block::kTransformedData];
  for (auto statement = statements.rbegin(); statement != statements.rend() && !slots.empty(); ++statement) {
    const VariableUses uses = find_variable_uses(*statement);
    const bool writes_size = std::ranges::any_of(uses.written, [&](int slot) { return slots.contains(slot); });
    if (!writes_size || !std::ranges::all_of(uses.read, is_int)) continue;
    for (const auto& variable : uses.read) slots.insert(variable.first);
  }
  return slots;
}

}  // namespace lockstep::stan
