// The tokeniser of R's dump format.
#include "io/data/r_tokens.hpp"

#include <utility>

#include "io/data/text.hpp"

namespace lockstep::data {
namespace {

bool is_r_name_character(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return is_digit(character) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
         byte == '.' || byte >= 0x80;
}

}  // namespace

RToken RTokeniser::take() { return std::exchange(current_, scan()); }

bool RTokeniser::accept(std::string_view expected) {
  if (!current_.is(expected)) return false;
  take();
  return true;
}

std::string_view RTokeniser::peek_assignment() const {
  if (current_.kind != RToken::Kind::kName && current_.kind != RToken::Kind::kString) return {};
  const RToken next = RTokeniser(*this).scan();
  return next.is("<-") || next.is("=") ? next.text : std::string_view();
}

void RTokeniser::advance() {
  const char character = text_[offset_++];
  if (character == '\n' || (character == '\r' && !text_.substr(offset_).starts_with('\n'))) ++line_;
}

void RTokeniser::skip_whitespace_and_comments() {
  for (bool is_comment = false; offset_ < text_.size(); advance()) {
    const char character = text_[offset_];
    if (character == '#' || character == '\n' || character == '\r') {
      is_comment = character == '#';
    } else if (!is_comment && character != ' ' && character != '\t') {
      return;
    }
  }
}

RToken RTokeniser::scan() {
  skip_whitespace_and_comments();
  const std::size_t line = line_;
  const std::string_view rest = text_.substr(offset_);
  if (rest.empty()) return {RToken::Kind::kEnd, {}, line};

  const char first = rest[0];
  std::size_t length = 1;
  if (first == '"' || first == '\'' || first == '`') {
    while (length < rest.size() && rest[length] != first) length += rest[length] == '\\' ? 2 : 1;
    // An unterminated string is one symbol, which no rule of the grammar accepts.
    const bool is_terminated = length < rest.size();
    for (std::size_t i = 0; i <= length && i < rest.size(); ++i) advance();
    if (!is_terminated) return {RToken::Kind::kSymbol, rest, line};
    return {RToken::Kind::kString, rest.substr(1, length - 1), line};
  }

  RToken::Kind kind = RToken::Kind::kSymbol;
  if (is_r_name_character(first)) {
    const bool is_number = is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]));
    kind = is_number ? RToken::Kind::kNumber : RToken::Kind::kName;
    const std::string_view exponent_letters = rest.starts_with("0x") ? "pP" : "eE";
    const auto is_exponent_sign = [&](std::size_t i) {
      return is_number && (rest[i] == '+' || rest[i] == '-') && exponent_letters.find(rest[i - 1]) != rest.npos;
    };
    while (length < rest.size() && (is_r_name_character(rest[length]) || is_exponent_sign(length))) ++length;
  } else if (rest.starts_with("<-")) {
    length = 2;
  }
  offset_ += length;
  return {kind, rest.substr(0, length), line};
}

}  // namespace lockstep::data
