// Blocks, functions and statements.
#include "stan/syntax/parser.hpp"

#include <fmt/core.h>

namespace lockstep::stan {
namespace {

class StatementParser {
 public:
  using Kind = Statement::Kind;

  explicit StatementParser(const Text& source) : tokens_(source) {}

  void parse_program(Program& program) {
    static constexpr std::string_view kBlockNames[Program::kBlockCount][2] = {
        {"data"},  {"transformed", "data"},    {"parameters"}, {"transformed", "parameters"},
        {"model"}, {"generated", "quantities"}};
    if (tokens_.peek().kind == Token::Kind::kEnd) tokens_.fail(0, "the file contains no program");
    if (tokens_.accept("functions")) {
      tokens_.expect("{");
      while (!tokens_.accept("}")) program.functions.push_back(parse_function());
    }
    for (std::size_t block = 0; block < Program::kBlockCount; ++block) {
      const std::string_view second = kBlockNames[block][1];
      if (!tokens_.is_at(kBlockNames[block][0]) || (!second.empty() && tokens_.peek(1).text != second)) continue;
      tokens_.consume();
      if (!second.empty()) tokens_.consume();
      program.blocks[block] = parse_block().body;
    }
    if (tokens_.peek().kind != Token::Kind::kEnd) {
      tokens_.fail_unexpected(
          "a block, in the order functions, data, transformed data, parameters, transformed parameters, model, "
          "generated quantities");
    }
  }

 private:
  FunctionDefinition parse_function() {
    FunctionDefinition f;
    if (!tokens_.accept("void")) f.result = parse_unsized_type(tokens_);
    f.location = tokens_.peek().location;
    f.name = tokens_.consume_name().text;
    tokens_.expect("(");
    while (!tokens_.accept(")")) {
      if (!f.arguments.empty() && !tokens_.accept(",")) tokens_.fail_unexpected("',' or ')'");
      tokens_.accept("data");
      const Type type = parse_unsized_type(tokens_);
      const Token& name = tokens_.consume_name();
      f.arguments.push_back({std::string(name.text), name.location, {type}});
    }
    if (!tokens_.accept(";")) f.body = parse_block();
    return f;
  }

  Statement parse_block() {
    Statement block{Kind::kBlock, tokens_.peek().location};
    tokens_.expect("{");
    while (!tokens_.accept("}")) {
      if (tokens_.peek().kind == Token::Kind::kEnd) tokens_.fail(block.location, "this '{' is never closed");
      if (tokens_.accept(";")) continue;
      if (is_at_type(tokens_)) {
        parse_declarations(block.body);
      } else {
        block.body.push_back(parse_statement());
      }
    }
    return block;
  }

  /// `real a, b = 1;` is two statements.
  void parse_declarations(std::vector<Statement>& statements) {
    const Location begin = tokens_.peek().location;
    const SizedType sized = parse_sized_type(tokens_);
    const std::string_view type_text = tokens_.get_text_since(begin);
    do {
      const Token& name = tokens_.consume_name();
      reject_old_array_syntax(tokens_, type_text, name.text);
      Statement s{Kind::kDeclare, name.location};
      s.variable = Declaration{std::string(name.text), name.location, sized};
      if (tokens_.accept("=")) s.operands.push_back(parse_expression(tokens_));
      statements.push_back(std::move(s));
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  Statement parse_statement() {
    const Tokens::NestingGuard nesting_guard(tokens_);
    const Location location = tokens_.peek().location;
    if (tokens_.is_at("{") && !is_at_array_variate()) return parse_block();
    if (tokens_.accept("if")) return parse_if(location);
    if (tokens_.accept("for")) return parse_for(location);
    if (tokens_.accept("while")) {
      Statement loop{Kind::kWhile, location};
      loop.operands.push_back(parse_condition());
      loop.body.push_back(parse_statement());
      return loop;
    }
    if (tokens_.is_at("profile") && tokens_.peek(1).text == "(" && tokens_.peek(2).kind == Token::Kind::kString) {
      parse_condition(tokens_.consume().text);
      return parse_block();
    }
    if (is_at_type(tokens_)) tokens_.fail(location, "a declaration that is the body of a loop or branch needs braces");
    Statement s = parse_simple_statement(location);
    tokens_.expect(";");
    return s;
  }

  /// Whether the '{' ahead opens `{a, b} ~ ...` rather than a block.
  bool is_at_array_variate() const {
    std::size_t lookahead = 1;
    for (int depth = 1; depth > 0; ++lookahead) {
      const Token& token = tokens_.peek(lookahead);
      if (token.kind == Token::Kind::kEnd || token.text == ";" || depth > Tokens::kMaxNesting) return false;
      depth += (token.text == "{") - (token.text == "}");
    }
    return tokens_.peek(lookahead).text == "~";
  }

  Expr parse_condition(std::string_view after = "'if' or 'while'") {
    if (!tokens_.accept("(")) tokens_.fail_unexpected(fmt::format("'(' after {}", after));
    Expr e = parse_expression(tokens_);
    tokens_.expect(")");
    return e;
  }

  Statement parse_if(Location location) {
    Statement s{Kind::kIf, location};
    do {
      s.operands.push_back(parse_condition());
      s.body.push_back(parse_statement());
      if (!tokens_.accept("else")) return s;
    } while (tokens_.accept("if"));
    s.body.push_back(parse_statement());
    return s;
  }

  Statement parse_for(Location location) {
    Statement loop{Kind::kForEach, location};
    tokens_.expect("(");
    const Token& name = tokens_.consume_name();
    loop.variable = Declaration{std::string(name.text), name.location};
    tokens_.expect("in");
    loop.operands.push_back(parse_expression(tokens_));
    if (tokens_.accept(":")) {
      loop.kind = Kind::kFor;
      loop.operands.push_back(parse_expression(tokens_));
    }
    tokens_.expect(")");
    loop.body.push_back(parse_statement());
    return loop;
  }

  /// A statement that ends in ';'.
  Statement parse_simple_statement(Location location) {
    if (tokens_.is_at(";")) return {Kind::kBlock, location};
    if (tokens_.accept("break")) return {Kind::kBreak, location};
    if (tokens_.accept("continue")) return {Kind::kContinue, location};
    if (tokens_.accept("return"))
      return tokens_.is_at(";") ? Statement{Kind::kReturn, location}
                                : parse_expression_statement(Kind::kReturn, location);
    if (tokens_.accept("print")) return parse_message_statement(Kind::kPrint, location);
    if (tokens_.accept("reject")) return parse_message_statement(Kind::kReject, location);
    if (tokens_.accept("fatal_error")) return parse_message_statement(Kind::kFatalError, location);
    if (tokens_.is_at("target") && tokens_.peek(1).text == "+=") {
      tokens_.consume();
      tokens_.consume();
      return parse_expression_statement(Kind::kTarget, location);
    }

    Statement s = parse_expression_statement(Kind::kCall, location);
    const std::string_view symbol = tokens_.peek().text;
    if (tokens_.accept("~")) return parse_tilde(std::move(s));
    if (symbol.ends_with('=')) {
      tokens_.consume();
      s.kind = Kind::kAssign;
      s.name = get_infix_function(symbol.substr(0, symbol.size() - 1));
      s.operands.push_back(parse_expression(tokens_));
    } else if (s.operands[0].name == "logical_lt" && tokens_.get_text_since(s.operands[0].location).starts_with("<-")) {
      tokens_.fail(s.operands[0].location, "assignment with '<-' was removed from Stan; write '='");
    } else if (s.operands[0].kind != Expr::Kind::kCall) {
      tokens_.fail_unexpected("'=' or '~'");
    }
    return s;
  }

  Statement parse_expression_statement(Kind kind, Location location) {
    Statement s{kind, location};
    s.operands.push_back(parse_expression(tokens_));
    return s;
  }

  Statement parse_message_statement(Kind kind, Location location) {
    tokens_.expect("(");
    return {kind, location, parse_list(tokens_, ")")};
  }

  Statement parse_tilde(Statement s) {
    const Token& name = tokens_.consume_name();
    tokens_.expect("(");
    Expr density{Expr::Kind::kCall, name.location, parse_list(tokens_, ")"), std::string(name.text)};
    density.operands.insert(density.operands.begin(), std::move(s.operands[0]));
    s.kind = Kind::kTilde;
    s.operands.assign(3, Expr{});
    s.operands[0] = std::move(density);
    if (tokens_.accept("T")) {
      tokens_.expect("[");
      if (!tokens_.is_at(",")) s.operands[1] = parse_expression(tokens_);
      tokens_.expect(",");
      if (!tokens_.is_at("]")) s.operands[2] = parse_expression(tokens_);
      tokens_.expect("]");
    }
    return s;
  }

  Tokens tokens_;
};

}  // namespace

void parse(Program& program) { StatementParser(program.source).parse_program(program); }

}  // namespace lockstep::stan
