// Matches argument types against signatures such as "M(M, real)".
#include "stan/library/signature.hpp"

#include <algorithm>

#include "stan/syntax/ast.hpp"

namespace lockstep::stan {
namespace {

/// Removes and returns the start of `text`, up to the first `separator` outside brackets.
std::string_view consume_item(std::string_view& text, char separator) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || text[end] != separator); ++end) {
    depth += (text[end] == '[' || text[end] == '(') - (text[end] == ']' || text[end] == ')');
  }
  const std::string_view item = text.substr(0, end);
  text.remove_prefix(std::min(text.find_first_not_of(' ', end + 1), text.size()));
  return item;
}

/// Removes `[]` or `[,]` from the end of `pattern`, and counts its dimensions.
int consume_array_suffix(std::string_view& pattern) {
  if (!pattern.ends_with(']')) return 0;
  const std::size_t open = pattern.rfind('[');
  const auto arrays = static_cast<int>(pattern.size() - open - 1);
  pattern = pattern.substr(0, open);
  return arrays;
}

class SignatureMatch {
 public:
  bool accept(std::string_view keyword, const Type& argument) {
    const int arrays = argument.array_rank - consume_array_suffix(keyword);
    if (arrays < 0 || argument.base == BaseType::kVoid || argument.base == BaseType::kString) return false;
    const Type type = argument.with_arrays(arrays);
    const bool is_vector = get_rank(type.base) == 1;
    const bool is_list = type.is_numeric() && type.rank() == 1;

    if (const TypeWord* stan_type = find_type_word(keyword))
      return count_promotions(type, {stan_type->base}).has_value();
    if (keyword == "N") return type.is_scalar() && bind(type);
    if (keyword == "V") return is_vector && arrays == 0 && bind(type);
    if (keyword == "M") return get_rank(type.base) > 0 && arrays == 0 && bind(type);
    if (keyword == "T") return bind(type);
    if (keyword == "list") return is_list;
    if (keyword == "each") return type.is_numeric() && broadcast(type);
    if (keyword == "each_int") return type.base == BaseType::kInt && broadcast(type);
    if (keyword == "any") return true;
    is_vectorised_ = is_vectorised_ || (keyword == "vectors" ? arrays == 1 : is_list);
    if (keyword == "vectors") return is_vector && arrays <= 1;
    return (keyword == "reals" || type.base == BaseType::kInt) && (type.is_scalar() || is_list);
  }

  Type get_result_type(std::string_view keyword) const {
    if (keyword.starts_with('(')) {
      Type tuple{BaseType::kTuple};
      for (keyword = keyword.substr(1, keyword.size() - 2); !keyword.empty();)
        tuple.members.push_back(get_result_type(consume_item(keyword, ',')));
      return tuple;
    }
    if (keyword.ends_with(" draws"))
      return get_result_type(consume_item(keyword, ' ')).with_arrays(is_vectorised_ ? 1 : 0);
    if (keyword == "each") return container_.promote();
    if (keyword == "each_int") return {BaseType::kInt, container_.rank()};
    const int arrays = consume_array_suffix(keyword);
    const TypeWord* stan_type = find_type_word(keyword);
    return stan_type != nullptr ? Type{stan_type->base, arrays} : bound_.with_arrays(bound_.array_rank + arrays);
  }

 private:
  bool bind(const Type& type) {
    const std::optional<Type> common = bound_.is(BaseType::kVoid) ? type : unify_types(bound_, type);
    if (common) bound_ = *common;
    return common.has_value();
  }

  /// Containers must be of one type, except that an array of ints goes with any container of its rank.
  bool broadcast(const Type& type) {
    if (type.is_scalar()) return true;
    const bool same_rank = container_.rank() == type.rank();
    if (container_.is_scalar() || (same_rank && container_.base == BaseType::kInt)) container_ = type;
    return container_ == type || (same_rank && type.base == BaseType::kInt);
  }

  Type bound_;
  Type container_{BaseType::kInt};
  bool is_vectorised_ = false;
};

}  // namespace

std::optional<Type> match_signatures(std::string_view signatures, const std::vector<Type>& arguments) {
  while (!signatures.empty()) {
    const std::string_view signature = consume_item(signatures, ';');
    const std::size_t open = signature.rfind('(');
    std::string_view patterns = signature.substr(open + 1, signature.size() - open - 2);
    SignatureMatch match;
    const bool is_accepted = std::all_of(arguments.begin(), arguments.end(), [&](const Type& argument) {
      return !patterns.empty() && match.accept(consume_item(patterns, ','), argument);
    });
    if (is_accepted && patterns.empty()) return match.get_result_type(signature.substr(0, open));
  }
  return std::nullopt;
}

}  // namespace lockstep::stan
