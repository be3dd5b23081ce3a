// Expressions, by precedence climbing.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "stan/syntax/parser.hpp"

namespace lockstep::stan {
namespace {

struct Infix {
  std::string_view symbol;
  int precedence;
  std::string_view function;
};

constexpr int kAdditivePrecedence = 5;
constexpr int kPrefixPrecedence = 8;
constexpr int kPowerPrecedence = 9;
constexpr Infix kInfixes[] = {{"||", 1, "logical_or"},
                              {"&&", 2, "logical_and"},
                              {"==", 3, "logical_eq"},
                              {"!=", 3, "logical_neq"},
                              {"<", 4, "logical_lt"},
                              {"<=", 4, "logical_lte"},
                              {">", 4, "logical_gt"},
                              {">=", 4, "logical_gte"},
                              {"+", kAdditivePrecedence, "add"},
                              {"-", 5, "subtract"},
                              {"*", 6, "multiply"},
                              {"/", 6, "divide"},
                              {"%", 6, "modulus"},
                              {".*", 6, "elt_multiply"},
                              {"./", 6, "elt_divide"},
                              {"\\", 7, "mdivide_left"},
                              {"%/%", 7, "operator%/%"},
                              {"^", kPowerPrecedence, "operator^"},
                              {".^", kPowerPrecedence, "pow"}};

const Infix* find_infix(std::string_view symbol) {
  for (const Infix& infix : kInfixes) {
    if (infix.symbol == symbol) return &infix;
  }
  return nullptr;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  Expr parse_conditional() {
    Expr condition = parse_infix(1);
    if (!tokens_.is_at("?")) return condition;
    const Tokens::NestingGuard nesting_guard(tokens_);
    const Location location = tokens_.consume().location;
    Expr true_value = parse_conditional();
    tokens_.expect(":");
    return make_node(Expr::Kind::kConditional, location,
                     make_operands(std::move(condition), std::move(true_value), parse_conditional()));
  }

  Expr parse_infix(int min_precedence) {
    const Tokens::NestingGuard nesting_guard(tokens_);
    Expr left = parse_prefix();
    while (const Infix* op = find_infix(tokens_.peek().text)) {
      if (op->precedence < min_precedence) break;
      const Location location = tokens_.consume().location;
      Expr right = parse_infix(op->precedence == kPowerPrecedence ? kPowerPrecedence : op->precedence + 1);
      const Expr::Kind kind = op->symbol == "&&"   ? Expr::Kind::kAnd
                              : op->symbol == "||" ? Expr::Kind::kOr
                                                   : Expr::Kind::kCall;
      left = make_node(kind, location, make_operands(std::move(left), std::move(right)), op->function);
    }
    return left;
  }

  std::vector<Expr> parse_items(std::string_view close, std::vector<Expr> items = {}) {
    if (tokens_.accept(close)) return items;
    do {
      items.push_back(parse_conditional());
    } while (tokens_.accept(","));
    if (!tokens_.accept(close)) tokens_.fail_unexpected(fmt::format("',' or '{}'", close));
    return items;
  }

 private:
  template <class... Exprs>
  static std::vector<Expr> make_operands(Exprs... exprs) {
    std::vector<Expr> operands;
    (operands.push_back(std::move(exprs)), ...);
    return operands;
  }

  Expr make_node(Expr::Kind kind, Location location, std::vector<Expr> operands, std::string_view name = {}) const {
    Expr e{kind, location, std::move(operands), std::string(name)};
    e.is_operator = kind == Expr::Kind::kCall;
    for (const Expr& operand : e.operands) e.height = std::max(e.height, operand.height + 1);
    if (e.height > kMaxExpressionHeight) {
      tokens_.fail(location,
                   fmt::format("this expression chains more than the limit of {} operations; split it into parts",
                               kMaxExpressionHeight));
    }
    return e;
  }

  Expr parse_prefix() {
    const char* function = tokens_.is_at("-")   ? "minus"
                           : tokens_.is_at("+") ? "plus"
                           : tokens_.is_at("!") ? "logical_negation"
                                                : nullptr;
    if (function == nullptr) return parse_postfix(parse_primary());
    const Location location = tokens_.consume().location;
    return make_node(Expr::Kind::kCall, location, make_operands(parse_infix(kPrefixPrecedence)), function);
  }

  Expr parse_postfix(Expr e) {
    while (true) {
      const Token& token = tokens_.peek();
      if (tokens_.accept("'")) {
        e = make_node(Expr::Kind::kCall, token.location, make_operands(std::move(e)), "transpose");
      } else if (tokens_.accept("[")) {
        const Location location = e.location;
        std::vector<Expr> operands = make_operands(std::move(e));
        do {
          operands.push_back(parse_index());
        } while (tokens_.accept(","));
        tokens_.expect("]");
        e = make_node(Expr::Kind::kIndex, location, std::move(operands));
      } else if (token.kind == Token::Kind::kReal && token.text.starts_with('.')) {
        int member = 0;
        const char* end = token.text.data() + token.text.size();
        if (std::from_chars(token.text.data() + 1, end, member).ptr != end)
          tokens_.fail_unexpected("a member's number");
        e = make_node(Expr::Kind::kMember, tokens_.consume().location, make_operands(std::move(e)));
        e.slot = member - 1;
      } else {
        return e;
      }
    }
  }

  Expr parse_index() {
    const Location location = tokens_.peek().location;
    const auto parse_range_end = [&] {
      return tokens_.is_at(":") || tokens_.is_at(",") || tokens_.is_at("]") ? Expr{} : parse_conditional();
    };
    Expr first = parse_range_end();
    if (!tokens_.accept(":") && first.is_given()) return first;
    return make_node(Expr::Kind::kRange, location, make_operands(std::move(first), parse_range_end()));
  }

  Expr parse_primary() {
    const Token& token = tokens_.peek();
    if (token.kind == Token::Kind::kInteger || token.kind == Token::Kind::kReal) return parse_number(tokens_.consume());
    if (token.kind == Token::Kind::kString) {
      return make_node(Expr::Kind::kString, token.location, {},
                       tokens_.consume().text.substr(1, token.text.size() - 2));
    }
    if (tokens_.accept("{")) return make_node(Expr::Kind::kArray, token.location, parse_items("}"));
    if (tokens_.accept("[")) return make_node(Expr::Kind::kRows, token.location, parse_items("]"));
    if (tokens_.accept("(")) return parse_parenthesised(token.location);
    if (tokens_.accept("target")) {
      if (!tokens_.accept("(") || !tokens_.accept(")")) tokens_.fail(token.location, "write 'target +=' or 'target()'");
      return make_node(Expr::Kind::kTarget, token.location, {});
    }
    if (token.kind != Token::Kind::kWord) tokens_.fail_unexpected("an expression");
    tokens_.consume_name();
    return tokens_.accept("(") ? parse_call(token) : make_node(Expr::Kind::kVariable, token.location, {}, token.text);
  }

  Expr parse_parenthesised(Location location) {
    Expr first = parse_conditional();
    if (tokens_.accept(","))
      return make_node(Expr::Kind::kTuple, location, parse_items(")", make_operands(std::move(first))));
    tokens_.expect(")");
    return first;
  }

  Expr parse_call(const Token& name) {
    std::vector<Expr> arguments;
    bool has_vertical_bar = false;
    if (!tokens_.is_at(")")) {
      arguments.push_back(parse_conditional());
      has_vertical_bar = tokens_.accept("|");
      if (!has_vertical_bar && !tokens_.is_at(")") && !tokens_.accept(",")) tokens_.fail_unexpected("',' or ')'");
    }
    Expr e = make_node(Expr::Kind::kCall, name.location, parse_items(")", std::move(arguments)), name.text);
    e.has_vertical_bar = has_vertical_bar;
    e.is_operator = false;
    return e;
  }

  Expr parse_number(const Token& token) const {
    std::string digits(token.text);
    std::erase(digits, '_');
    Expr e{Expr::Kind::kNumber, token.location};
    e.type = {token.kind == Token::Kind::kInteger ? BaseType::kInt : BaseType::kReal};
    if (std::from_chars(digits.data(), digits.data() + digits.size(), e.number).ec != std::errc()) {
      tokens_.fail(token.location, "this number is outside the range of a real");
    }
    if (e.type.is(BaseType::kInt) && e.number > std::numeric_limits<std::int32_t>::max()) {
      tokens_.fail(token.location, fmt::format("an int is at most 2147483647; for a real write {}.0", digits));
    }
    return e;
  }

  Tokens& tokens_;
};

}  // namespace

Expr parse_expression(Tokens& tokens) { return ExpressionParser(tokens).parse_conditional(); }
Expr parse_bound(Tokens& tokens) { return ExpressionParser(tokens).parse_infix(kAdditivePrecedence); }
std::vector<Expr> parse_list(Tokens& tokens, std::string_view close) {
  return ExpressionParser(tokens).parse_items(close);
}

std::string_view get_infix_function(std::string_view symbol) {
  const Infix* infix = find_infix(symbol);
  return infix == nullptr ? std::string_view() : infix->function;
}

std::string_view get_infix_symbol(std::string_view function) {
  for (const Infix& infix : kInfixes) {
    if (infix.function == function) return infix.symbol;
  }
  return {};
}

std::string describe_function(const Expr& call) {
  const std::string_view symbol = call.is_operator ? get_infix_symbol(call.name) : "";
  return symbol.empty() ? fmt::format("'{}'", call.name) : fmt::format("the operator '{}'", symbol);
}

}  // namespace lockstep::stan
