// The tokeniser of R's dump format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep::data {

struct RToken {
  enum class Kind : std::uint8_t { kEnd, kName, kString, kNumber, kSymbol };
  Kind kind = Kind::kEnd;
  /// For a string or a name in backticks, the text between the quotes.
  std::string_view text;
  std::size_t line = 1;

  /// Whether this is the unquoted name or symbol `expected`.
  bool is(std::string_view expected) const { return kind != Kind::kString && text == expected; }
};

/// Skips whitespace and comments. A copy saves the position.
class RTokeniser {
 public:
  explicit RTokeniser(std::string_view text) : text_(text) { take(); }

  const RToken& peek() const { return current_; }
  RToken take();
  /// Consumes the next token if it is `expected`.
  bool accept(std::string_view expected);
  /// The operator after the next token, if that is a name that is assigned to: "<-" or "=". Otherwise empty.
  std::string_view peek_assignment() const;

 private:
  void advance();
  void skip_whitespace_and_comments();
  RToken scan();

  std::string_view text_;
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
  RToken current_;
};

}  // namespace lockstep::data
