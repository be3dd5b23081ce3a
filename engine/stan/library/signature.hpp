// The notation of the signatures in the function table.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "stan/syntax/type.hpp"

namespace lockstep::stan {

struct SignatureKeyword {
  std::string_view keyword;
  std::string_view meaning;
};

/// The keywords other than Stan's own types. `[]` or `[,]` after a keyword makes an array of it.
inline constexpr SignatureKeyword kSignatureLegend[] = {
    {"N", "`int` or `real`, the same throughout"},
    {"V", "`vector` or `row_vector`, the same throughout"},
    {"M", "`vector`, `row_vector` or `matrix`, the same throughout"},
    {"T", "any type, the same throughout"},
    {"any", "any type"},
    {"list", "`real[]`, `vector` or `row_vector`"},
    {"reals", "a `real` or a `list`"},
    {"ints", "an `int` or an `int[]`"},
    {"vectors", "a `vector`, a `row_vector`, or an array of either"},
    {"each", "a number or any container of numbers, taken element by element; as a result, that container of reals"},
    {"each_int", "the same, of ints"},
    {"draws", "after a type: an array of it, if any argument is vectorised"},
};

/// The result of the first of `signatures` that accepts `arguments`.
std::optional<Type> match_signatures(std::string_view signatures, const std::vector<Type>& arguments);

}  // namespace lockstep::stan
