// Splits a program into tokens, and provides the parser with a cursor over them.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "stan/syntax/text.hpp"

namespace lockstep::stan {

struct Token {
  enum class Kind : std::uint8_t { kWord, kInteger, kReal, kString, kSymbol, kEnd };

  Kind kind;
  /// A string keeps its quotes.
  std::string_view text;
  Location location;
};

class Tokens {
 public:
  /// The limit on the nesting depth of brackets, statements and types.
  static constexpr int kMaxNesting = 200;

  explicit Tokens(const Text& source);

  const Token& peek(std::size_t lookahead = 0) const {
    return tokens_[std::min(next_index_ + lookahead, tokens_.size() - 1)];
  }
  bool is_at(std::string_view text) const { return peek().text == text; }
  const Token& consume();
  /// Consumes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Consumes a word that is not reserved.
  const Token& consume_name();
  /// The source from `begin` to the end of the last consumed token.
  std::string_view get_text_since(Location begin) const;

  [[noreturn]] void fail(Location location, std::string_view message) const { source_.fail(location, message); }
  /// Throws Error with the message "expected `expected`, but found ...".
  [[noreturn]] void fail_unexpected(std::string_view expected) const;

  /// Counts one level of nesting during its lifetime.
  class NestingGuard {
   public:
    explicit NestingGuard(Tokens& tokens);
    NestingGuard(const NestingGuard&) = delete;
    NestingGuard& operator=(const NestingGuard&) = delete;
    ~NestingGuard() { --tokens_.nesting_depth_; }

   private:
    Tokens& tokens_;
  };

 private:
  const Text& source_;
  std::vector<Token> tokens_;
  std::size_t next_index_ = 0;
  int nesting_depth_ = 0;
};

}  // namespace lockstep::stan
