// The variables that a checked statement reads and writes.
#pragma once

#include <map>
#include <set>

#include "stan/syntax/ast.hpp"

namespace lockstep::stan {

/// Variables by slot. The local variables of a statement are excluded.
struct VariableUses {
  /// Includes the written variables, unless the statement itself declares them.
  std::map<int, Type> read;
  std::set<int> written;
};

VariableUses find_variable_uses(const Statement& statement);
VariableUses find_variable_uses(const Expr& expression);

/// Whether evaluating `expression` draws a random variate or increments the target.
bool has_side_effects(const Expr& expression);

/// The slots of the int variables from which the sizes of `declaration` are computed in transformed data.
std::set<int> find_size_variables(const Program& program, const Declaration& declaration);

}  // namespace lockstep::stan
