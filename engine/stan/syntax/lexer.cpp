// The scanner for Stan's words, numbers, strings and symbols.
#include "stan/syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "stan/syntax/ast.hpp"

namespace lockstep::stan {
namespace {

/// Longer symbols come before their prefixes.
constexpr std::string_view kSymbols[] = {"%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=", "*=", "/=",
                                         "==",  "!=",  "<=",  ">=", "&&", "||", "{",  "}",  "(",  ")",
                                         "[",   "]",   "<",   ">",  ",",  ";",  "|",  "?",  ":",  "!",
                                         "-",   "+",   "^",   "'",  "*",  "/",  "%",  "\\", "~",  "="};

constexpr std::string_view kKeywords[] = {
    "for",         "in",        "while",  "if",          "else",       "return",    "break", "continue",
    "target",      "print",     "reject", "fatal_error", "void",       "functions", "data",  "parameters",
    "transformed", "generated", "array",  "tuple",       "quantities", "model"};

constexpr std::size_t kMaxShownTokenLength = 60;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

class Scanner {
 public:
  explicit Scanner(const Text& source) : source_(source), text_(source.text()) {}

  Token next() {
    skip_space();
    const auto begin = static_cast<Location>(offset_);
    const Token::Kind kind = scan();
    return {kind, text_.substr(begin, offset_ - begin), begin};
  }

 private:
  char peek_character(std::size_t lookahead = 0) const {
    return offset_ + lookahead < text_.size() ? text_[offset_ + lookahead] : '\0';
  }
  bool is_at_prefix(std::string_view prefix) const { return text_.substr(offset_).starts_with(prefix); }
  [[noreturn]] void fail(std::string_view message) const { source_.fail(static_cast<Location>(offset_), message); }

  void skip_space() {
    while (true) {
      if (peek_character() == ' ' || (peek_character() >= '\t' && peek_character() <= '\r')) {
        ++offset_;
      } else if (is_at_prefix("\xC2\xA0")) {  // The no-break space of text pasted from a web page.
        offset_ += 2;
      } else if (is_at_prefix("//")) {
        offset_ = std::min(text_.find('\n', offset_), text_.size());
      } else if (is_at_prefix("/*")) {
        const std::size_t end = text_.find("*/", offset_ + 2);
        if (end == std::string_view::npos) fail("this comment is never closed");
        offset_ = end + 2;
      } else {
        return;
      }
    }
  }

  Token::Kind scan() {
    if (offset_ == text_.size()) return Token::Kind::kEnd;
    if (is_letter(peek_character())) {
      while (is_letter(peek_character()) || is_digit(peek_character()) || peek_character() == '_') ++offset_;
      return Token::Kind::kWord;
    }
    if (is_digit(peek_character()) || (peek_character() == '.' && is_digit(peek_character(1)))) return scan_number();
    if (peek_character() == '"') {
      const std::size_t end = text_.find_first_of("\"\n", offset_ + 1);
      if (end == std::string_view::npos || text_[end] != '"') fail("this string is never closed");
      offset_ = end + 1;
      return Token::Kind::kString;
    }
    for (const std::string_view symbol : kSymbols) {
      if (!is_at_prefix(symbol)) continue;
      offset_ += symbol.size();
      return Token::Kind::kSymbol;
    }
    if (peek_character() == '#') fail("comments with '#' were removed from Stan; write '//'");
    if (peek_character() > ' ' && peek_character() < 0x7F)
      fail(fmt::format("the character '{}' has no meaning here", peek_character()));
    fail("outside comments and strings a program is plain ASCII; this may be a typographic quote, dash or space");
  }

  /// A tuple's member, as in `t.1`, is scanned as the real number `.1`.
  Token::Kind scan_number() {
    const auto skip_digits = [&] {
      while (is_digit(peek_character()) || (peek_character() == '_' && is_digit(peek_character(1)))) ++offset_;
    };
    Token::Kind kind = Token::Kind::kInteger;
    skip_digits();
    if (peek_character() == '.') {
      kind = Token::Kind::kReal;
      ++offset_;
      skip_digits();
    }
    const std::size_t sign = peek_character(1) == '+' || peek_character(1) == '-' ? 1 : 0;
    if ((peek_character() == 'e' || peek_character() == 'E') && is_digit(peek_character(1 + sign))) {
      kind = Token::Kind::kReal;
      offset_ += 1 + sign;
      skip_digits();
    }
    if (peek_character() == 'i' && !is_letter(peek_character(1))) fail("complex numbers are not supported");
    return kind;
  }

  const Text& source_;
  std::string_view text_;
  std::size_t offset_ = 0;
};

}  // namespace

Tokens::Tokens(const Text& source) : source_(source) {
  Scanner scanner(source);
  do {
    tokens_.push_back(scanner.next());
  } while (tokens_.back().kind != Token::Kind::kEnd);
}

const Token& Tokens::consume() {
  const Token& token = peek();
  if (token.kind != Token::Kind::kEnd) ++next_index_;
  return token;
}

bool Tokens::accept(std::string_view text) {
  if (!is_at(text)) return false;
  ++next_index_;
  return true;
}

void Tokens::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && next_index_ > 0) {
    const Token& last = tokens_[next_index_ - 1];
    fail(static_cast<Location>(last.location + last.text.size()), "expected ';' here");
  }
  fail_unexpected(fmt::format("'{}'", text));
}

const Token& Tokens::consume_name() {
  const Token& token = peek();
  if (token.kind != Token::Kind::kWord) fail_unexpected("a name");
  if (std::count(std::begin(kKeywords), std::end(kKeywords), token.text) > 0 || find_type_word(token.text) != nullptr) {
    fail(token.location, fmt::format("'{}' is a reserved word, and cannot be used here", token.text));
  }
  return consume();
}

std::string_view Tokens::get_text_since(Location begin) const {
  const Token& last = tokens_[next_index_ - 1];
  return std::string_view(source_.text()).substr(begin, last.location + last.text.size() - begin);
}

void Tokens::fail_unexpected(std::string_view expected) const {
  const Token& token = peek();
  if (token.kind == Token::Kind::kEnd) fail(token.location, fmt::format("expected {}, but the program ends", expected));
  fail(token.location,
       fmt::format("expected {}, but found '{}'", expected, token.text.substr(0, kMaxShownTokenLength)));
}

Tokens::NestingGuard::NestingGuard(Tokens& tokens) : tokens_(tokens) {
  if (tokens.nesting_depth_ >= kMaxNesting) {
    tokens.fail(tokens.peek().location, fmt::format("nested deeper than the limit of {} levels", kMaxNesting));
  }
  ++tokens.nesting_depth_;
}

}  // namespace lockstep::stan
