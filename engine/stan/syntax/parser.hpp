// Parses tokens into a syntax tree.
#pragma once

#include "stan/syntax/ast.hpp"
#include "stan/syntax/lexer.hpp"

namespace lockstep::stan {

/// The limit on the height of an expression's tree, which a sum of that many terms reaches.
inline constexpr int kMaxExpressionHeight = 2000;

/// Fills the functions and blocks of `program` from its source.
void parse(Program& program);

Expr parse_expression(Tokens& tokens);
/// An expression without comparisons, as is allowed between `<lower=` and `>`.
Expr parse_bound(Tokens& tokens);
/// The comma-separated expressions up to `close`, which it consumes.
std::vector<Expr> parse_list(Tokens& tokens, std::string_view close);

/// The function behind an infix operator, such as "elt_multiply" for ".*", or an empty name.
std::string_view get_infix_function(std::string_view symbol);
std::string_view get_infix_symbol(std::string_view function);
/// "the operator '.*'", or the function's name in quotes.
std::string describe_function(const Expr& call);

bool is_at_type(const Tokens& tokens);
SizedType parse_sized_type(Tokens& tokens);
Type parse_unsized_type(Tokens& tokens);
/// Throws Error, with the replacement of the removed syntax `real x[N]`, if a `[` follows the last consumed name.
void reject_old_array_syntax(Tokens& tokens, std::string_view type, std::string_view name);

}  // namespace lockstep::stan
