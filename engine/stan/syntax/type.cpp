// Printing and promoting types.
#include "stan/syntax/type.hpp"

namespace lockstep::stan {

bool Type::operator==(const Type& other) const {
  return base == other.base && array_rank == other.array_rank && members == other.members;
}

std::string to_string(const Type& type) {
  static constexpr const char* kNames[] = {"void", "int", "real", "vector", "row_vector", "matrix", "tuple", "string"};
  std::string text = type.array_rank == 0 ? "" : "array[" + std::string(type.array_rank - 1, ',') + "] ";
  text += kNames[static_cast<int>(type.base)];
  return type.base == BaseType::kTuple ? text + to_string(type.members) : text;
}

std::string to_string(const std::vector<Type>& types) {
  std::string text;
  for (const Type& type : types) text += (text.empty() ? "" : ", ") + to_string(type);
  return "(" + text + ")";
}

std::optional<int> count_promotions(const Type& from, const Type& to) {
  if (from.array_rank != to.array_rank || from.members.size() != to.members.size()) return std::nullopt;
  if (from.base == BaseType::kInt && to.base == BaseType::kReal) return 1;
  if (from.base != to.base) return std::nullopt;
  int total = 0;
  for (std::size_t i = 0; i < from.members.size(); ++i) {
    const std::optional<int> count = count_promotions(from.members[i], to.members[i]);
    if (!count) return std::nullopt;
    total += *count;
  }
  return total;
}

std::optional<Type> unify_types(const Type& a, const Type& b) {
  if (a.array_rank != b.array_rank || a.members.size() != b.members.size()) return std::nullopt;
  if (a.promote().base != b.promote().base) return std::nullopt;
  Type common{a.base == b.base ? a.base : BaseType::kReal, a.array_rank};
  for (std::size_t i = 0; i < a.members.size(); ++i) {
    std::optional<Type> member = unify_types(a.members[i], b.members[i]);
    if (!member) return std::nullopt;
    common.members.push_back(std::move(*member));
  }
  return common;
}

}  // namespace lockstep::stan
