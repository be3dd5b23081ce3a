// Types, as variables declare them (with sizes and constraints) and as functions do (without).
#include <fmt/core.h>

#include <algorithm>

#include "stan/syntax/parser.hpp"

namespace lockstep::stan {
namespace {

constexpr TypeWord kTypeWords[] = {
    {"int", BaseType::kInt, 0, 0},
    {"real", BaseType::kReal, 0, 0},
    {"vector", BaseType::kVector, 1, 1},
    {"row_vector", BaseType::kRowVector, 1, 1},
    {"matrix", BaseType::kMatrix, 2, 2},
    {"ordered", BaseType::kVector, 1, 1, Constraint::Kind::kOrdered},
    {"positive_ordered", BaseType::kVector, 1, 1, Constraint::Kind::kPositiveOrdered},
    {"simplex", BaseType::kVector, 1, 1, Constraint::Kind::kSimplex},
    {"unit_vector", BaseType::kVector, 1, 1, Constraint::Kind::kUnitVector},
    {"sum_to_zero_vector", BaseType::kVector, 1, 1, Constraint::Kind::kSumToZeroVector},
    {"sum_to_zero_matrix", BaseType::kMatrix, 2, 2, Constraint::Kind::kSumToZeroMatrix},
    {"corr_matrix", BaseType::kMatrix, 1, 1, Constraint::Kind::kCorrelation},
    {"cov_matrix", BaseType::kMatrix, 1, 1, Constraint::Kind::kCovariance},
    {"cholesky_factor_corr", BaseType::kMatrix, 1, 1, Constraint::Kind::kCholeskyCorrelation},
    {"cholesky_factor_cov", BaseType::kMatrix, 1, 2, Constraint::Kind::kCholeskyCovariance},
    {"column_stochastic_matrix", BaseType::kMatrix, 2, 2, Constraint::Kind::kColumnStochastic},
    {"row_stochastic_matrix", BaseType::kMatrix, 2, 2, Constraint::Kind::kRowStochastic}};

bool is_complex_word(std::string_view word) {
  return word == "complex" || word == "complex_vector" || word == "complex_row_vector" || word == "complex_matrix";
}

const TypeWord& consume_type_word(Tokens& tokens) {
  const Token& token = tokens.peek();
  if (is_complex_word(token.text))
    tokens.fail(token.location, fmt::format("the type '{}' is not supported", token.text));
  const TypeWord* word = find_type_word(token.text);
  if (word == nullptr) tokens.fail_unexpected("a type");
  tokens.consume();
  return *word;
}

void check_array_count(const Tokens& tokens, Location location, std::size_t count) {
  if (count == 0 || count > Type::kMaxArrays) {
    tokens.fail(location, fmt::format("an array has 1 to {} dimensions", Type::kMaxArrays));
  }
}

/// After the `<` of `<lower=0, upper=1>` or `<offset=m, multiplier=s>`.
void parse_constraints(Tokens& tokens, SizedType& sized) {
  const Location location = tokens.peek().location;
  do {
    Expr* part = tokens.is_at("lower")        ? &sized.lower
                 : tokens.is_at("upper")      ? &sized.upper
                 : tokens.is_at("offset")     ? &sized.offset
                 : tokens.is_at("multiplier") ? &sized.multiplier
                                              : nullptr;
    if (part == nullptr || part->is_given())
      tokens.fail_unexpected("one each of 'lower', 'upper', 'offset' or 'multiplier'");
    tokens.consume();
    tokens.expect("=");
    *part = parse_bound(tokens);
  } while (tokens.accept(","));
  tokens.expect(">");
  if ((sized.offset.is_given() || sized.multiplier.is_given()) &&
      (sized.lower.is_given() || sized.upper.is_given() || sized.type.base == BaseType::kInt)) {
    tokens.fail(location, "an offset or multiplier goes with neither bounds nor 'int'");
  }
}

void parse_element_type(Tokens& tokens, SizedType& sized) {
  const Location location = tokens.peek().location;
  const TypeWord& word = consume_type_word(tokens);
  sized.type.base = word.base;
  sized.constraint = word.constraint;
  if (word.constraint == Constraint::Kind::kElementwise && tokens.accept("<")) parse_constraints(tokens, sized);
  if (word.max_sizes == 0) return;

  std::vector<Expr> sizes = tokens.accept("[") ? parse_list(tokens, "]") : std::vector<Expr>();
  if (std::ssize(sizes) < word.min_sizes || std::ssize(sizes) > word.max_sizes) {
    tokens.fail(location, fmt::format("declare it as {}{}", word.word, word.min_sizes == 1 ? "[N]" : "[M, N]"));
  }
  if (std::ssize(sizes) < get_rank(word.base)) sizes.push_back(sizes.front());
  sized.sizes.insert(sized.sizes.end(), sizes.begin(), sizes.end());
}

}  // namespace

const TypeWord* find_type_word(std::string_view word) {
  for (const TypeWord& known : kTypeWords) {
    if (known.word == word) return &known;
  }
  return nullptr;
}

bool is_at_type(const Tokens& tokens) {
  const std::string_view word = tokens.peek().text;
  return word == "array" || word == "tuple" || find_type_word(word) != nullptr || is_complex_word(word);
}

SizedType parse_sized_type(Tokens& tokens) {
  const Tokens::NestingGuard nesting_guard(tokens);
  SizedType sized;
  const Location location = tokens.peek().location;
  if (tokens.accept("array")) {
    tokens.expect("[");
    sized.sizes = parse_list(tokens, "]");
    check_array_count(tokens, location, sized.sizes.size());
    sized.type.array_rank = static_cast<int>(sized.sizes.size());
  }
  if (!tokens.accept("tuple")) {
    parse_element_type(tokens, sized);
    return sized;
  }
  sized.type.base = BaseType::kTuple;
  tokens.expect("(");
  do {
    sized.members.push_back(parse_sized_type(tokens));
    sized.type.members.push_back(sized.members.back().type);
  } while (tokens.accept(",") && !tokens.is_at(")"));
  tokens.expect(")");
  return sized;
}

Type parse_unsized_type(Tokens& tokens) {
  const Tokens::NestingGuard nesting_guard(tokens);
  Type type;
  const Location location = tokens.peek().location;
  if (tokens.accept("array")) {
    tokens.expect("[");
    for (type.array_rank = 1; tokens.accept(",");) ++type.array_rank;
    if (!tokens.accept("]")) tokens.fail_unexpected("']' (the types of a function have no sizes)");
    check_array_count(tokens, location, type.array_rank);
  }
  if (tokens.accept("tuple")) {
    type.base = BaseType::kTuple;
    tokens.expect("(");
    do {
      type.members.push_back(parse_unsized_type(tokens));
    } while (tokens.accept(",") && !tokens.is_at(")"));
    tokens.expect(")");
    return type;
  }
  const TypeWord& word = consume_type_word(tokens);
  type.base = word.base;
  if (tokens.is_at("[") && (tokens.peek(1).text == "]" || tokens.peek(1).text == ",")) {
    for (tokens.consume(), type.array_rank = 1; tokens.accept(",");) ++type.array_rank;
    tokens.fail(location, fmt::format("this array syntax was removed from Stan; write '{}'", to_string(type)));
  }
  if (word.constraint != Constraint::Kind::kElementwise || tokens.is_at("<") || tokens.is_at("[")) {
    tokens.fail(location,
                fmt::format("the types of a function have no sizes or constraints; write '{}'", to_string(type)));
  }
  return type;
}

void reject_old_array_syntax(Tokens& tokens, std::string_view type, std::string_view name) {
  if (!tokens.is_at("[")) return;
  const Location location = tokens.consume().location;
  parse_list(tokens, "]");
  tokens.fail(location, fmt::format("this array syntax was removed from Stan; write 'array{} {} {}' "
                                    "('stanc --canonicalize deprecations' of Stan 2.32 converts a whole program)",
                                    tokens.get_text_since(location), type, name));
}

}  // namespace lockstep::stan
