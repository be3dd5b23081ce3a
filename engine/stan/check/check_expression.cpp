// The types of expressions other than calls.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "stan/check/checker.hpp"
#include "stan/syntax/variable_uses.hpp"

namespace lockstep::stan {
namespace {

bool is_single_index(const Expr& index) { return index.type.is(BaseType::kInt); }

std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
    }
  }
  return row.back();
}

}  // namespace

std::string format_suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kMaxComparedLength = 100;
  // A short name is close to too many others.
  std::size_t distance_limit = name.size() < 3 ? 1 : name.size() < 5 ? 2 : 3;
  std::string hint;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = compute_edit_distance(name.substr(0, kMaxComparedLength), candidate);
    if (distance >= distance_limit) continue;
    distance_limit = distance;
    hint = fmt::format(" (did you mean '{}'?)", candidate);
  }
  return hint;
}

Expr make_number(double value, BaseType base, Location location) {
  Expr e{Expr::Kind::kNumber, location};
  e.number = value;
  e.type = {base};
  return e;
}

void Checker::check(Expr& e) {
  using Kind = Expr::Kind;
  switch (e.kind) {
    case Kind::kOmitted:
    case Kind::kNumber:
    case Kind::kMapRect: return;
    case Kind::kString: fail(e.location, "a string can only be printed, or be part of a rejection");
    case Kind::kVariable: return check_variable(e);
    case Kind::kCall:
      check_call(e);
      if (e.type.is(BaseType::kVoid)) fail(e.location, "this function returns no value");
      return;
    case Kind::kAnd:
    case Kind::kOr:
      for (Expr& operand : e.operands) expect(operand, {BaseType::kReal}, "a condition");
      e.type.base = BaseType::kInt;
      return;
    case Kind::kConditional:
      expect(e.operands[0], {BaseType::kReal}, "a condition");
      check(e.operands[1]);
      check(e.operands[2]);
      e.type = find_common_type(e, 1);
      return;
    case Kind::kIndex: return check_index(e);
    case Kind::kRange:
      for (Expr& end : e.operands) {
        if (end.is_given()) expect(end, {BaseType::kInt}, "the end of a range");
      }
      return;
    case Kind::kMember: return check_member(e);
    case Kind::kArray:
    case Kind::kRows:
    case Kind::kTuple: return check_literal_container(e);
    case Kind::kTarget:
      if (!is_inside("_lp", {Block::kModel, Block::kTransformedParameters})) {
        fail(e.location, "'target()' belongs in the model block, or in a function whose name ends in '_lp'");
      }
      e.type.base = BaseType::kReal;
      return;
  }
}

void Checker::expect(Expr& e, const Type& expected, std::string_view what) {
  check(e);
  if (count_promotions(e.type, expected)) return;
  fail(e.location, fmt::format("{} must be {}, but is {}", what, to_string(expected), to_string(e.type)));
}

void Checker::check_variable(Expr& e) {
  const auto found = symbols_.find(e.name);
  if (found == symbols_.end()) {
    const std::string hint = is_function(e.name) ? fmt::format("; the function is called as {}(...)", e.name)
                                                 : format_suggestion(e.name, names_);
    fail(e.location, fmt::format("'{}' is not declared{}", e.name, hint));
  }
  if (requires_data_ && found->second.block > Block::kTransformedData) {
    fail(e.location,
         fmt::format("the size of a block's variable must depend on data alone, and '{}' is not data", e.name));
  }
  e.type = found->second.type;
  e.slot = found->second.slot;
}

void Checker::check_index(Expr& e) {
  for (Expr& operand : e.operands) check(operand);
  // x[i][j] is x[i, j], which copies no row.
  if (const Expr& base = e.operands[0];
      base.kind == Expr::Kind::kIndex && std::all_of(base.operands.begin() + 1, base.operands.end(), is_single_index)) {
    std::vector<Expr> merged = std::move(e.operands[0].operands);
    std::move(e.operands.begin() + 1, e.operands.end(), std::back_inserter(merged));
    e.operands = std::move(merged);
  }

  const Type& base = e.operands[0].type;
  const int count = static_cast<int>(e.operands.size()) - 1;
  if (count > base.rank()) {
    fail(e.location, fmt::format("too many indexes: {} takes at most {}, not {}", to_string(base), base.rank(), count));
  }
  e.type = base;
  bool keeps_axis[2] = {true, true};
  for (int axis = 0; axis < count; ++axis) {
    const Expr& index = e.operands[axis + 1];
    if (index.kind != Expr::Kind::kRange && (index.type.base != BaseType::kInt || index.type.array_rank > 1)) {
      fail(index.location,
           fmt::format("an index must be an int, an array of ints or a range, but is {}", to_string(index.type)));
    }
    if (axis >= base.array_rank) {
      keeps_axis[axis - base.array_rank] = !is_single_index(index);
    } else if (is_single_index(index)) {
      --e.type.array_rank;
    }
  }
  if (base.base == BaseType::kMatrix) {
    e.type.base = keeps_axis[0] ? (keeps_axis[1] ? BaseType::kMatrix : BaseType::kVector)
                                : (keeps_axis[1] ? BaseType::kRowVector : BaseType::kReal);
  } else if (!keeps_axis[0]) {
    e.type.base = BaseType::kReal;
  }
  // The scalar path evaluates the indexes again if one of them depends on a draw.
  e.is_all_scalar = e.type.is_scalar() && e.operands[0].kind == Expr::Kind::kVariable && !has_side_effects(e);
}

void Checker::check_member(Expr& e) {
  check(e.operands[0]);
  const Type& tuple = e.operands[0].type;
  if (!tuple.is(BaseType::kTuple) || e.slot < 0 || e.slot >= std::ssize(tuple.members)) {
    fail(e.location, fmt::format("{} has no member {}", to_string(tuple), e.slot + 1));
  }
  e.type = tuple.members[e.slot];
}

void Checker::check_literal_container(Expr& e) {
  for (Expr& item : e.operands) check(item);
  if (e.kind == Expr::Kind::kTuple) {
    e.type.base = BaseType::kTuple;
    for (const Expr& item : e.operands) e.type.members.push_back(item.type);
  } else if (e.kind == Expr::Kind::kArray) {
    if (e.operands.empty())
      fail(e.location, "an array needs at least one item; for an empty one write rep_array(0, 0)");
    e.type = find_common_type(e, 0);
    if (++e.type.array_rank > Type::kMaxArrays)
      fail(e.location, fmt::format("an array has at most {} dimensions", Type::kMaxArrays));
  } else {
    const Type item = e.operands.empty() ? Type{BaseType::kReal} : find_common_type(e, 0);
    if (!item.is_scalar() && !item.is(BaseType::kRowVector)) {
      fail(e.location, fmt::format("'[...]' holds numbers or row vectors, not {}", to_string(item)));
    }
    e.type.base = item.is_scalar() ? BaseType::kRowVector : BaseType::kMatrix;
  }
}

Type Checker::find_common_type(const Expr& e, std::size_t first_operand) const {
  Type common = e.operands[first_operand].type;
  for (std::size_t i = first_operand + 1; i < e.operands.size(); ++i) {
    const Type& next = e.operands[i].type;
    std::optional<Type> both = unify_types(common, next);
    if (!both)
      fail(e.operands[i].location,
           fmt::format("this is {}, but the one before is {}", to_string(next), to_string(common)));
    common = std::move(*both);
  }
  return common;
}

}  // namespace lockstep::stan
