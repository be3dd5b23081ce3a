// The static types of Stan, without sizes or constraints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::stan {

enum class BaseType : std::uint8_t { kVoid, kInt, kReal, kVector, kRowVector, kMatrix, kTuple, kString };

/// The dimensions of one element of that base: 1 for a vector, 2 for a matrix.
constexpr int get_rank(BaseType base) {
  if (base == BaseType::kMatrix) return 2;
  return base == BaseType::kVector || base == BaseType::kRowVector ? 1 : 0;
}

struct Type {
  static constexpr int kMaxArrays = 10;

  BaseType base = BaseType::kVoid;
  /// The number of array dimensions.
  int array_rank = 0;
  /// The member types of a tuple.
  std::vector<Type> members;

  bool operator==(const Type& other) const;
  bool is(BaseType expected) const { return base == expected && array_rank == 0; }
  bool is_scalar() const { return is(BaseType::kInt) || is(BaseType::kReal); }
  /// Whether it is a number or a container of numbers.
  bool is_numeric() const { return base >= BaseType::kInt && base <= BaseType::kMatrix; }
  int rank() const { return array_rank + get_rank(base); }
  Type with_arrays(int count) const { return {base, count, members}; }
  /// This type with int replaced by real.
  Type promote() const { return {base == BaseType::kInt ? BaseType::kReal : base, array_rank, members}; }
};

/// Formats a type as in a function's signature: `array[,] real`.
std::string to_string(const Type& type);
/// `(int, vector)`
std::string to_string(const std::vector<Type>& types);

/// The number of int-to-real promotions that convert `from` to `to`, if a conversion exists.
std::optional<int> count_promotions(const Type& from, const Type& to);
/// The type that both convert to, if there is one.
std::optional<Type> unify_types(const Type& a, const Type& b);

}  // namespace lockstep::stan
