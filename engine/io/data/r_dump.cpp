// The reader of R's dump format:
//
//   file     = { name ("<-" | "=") value [";"] }
//   value    = sequence | "structure" "(" sequence { "," name "=" expression } ")"
//   sequence = range | "c" "(" [ element { "," element } ] ")" | zeros "(" [ count ] ")"
//   element  = [ name "=" ] range
//   range    = number [ ":" number ]
//   zeros    = "integer" | "double" | "numeric" | "logical"
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/cancellation.hpp"
#include "io/data/column_major.hpp"
#include "io/data/r_tokens.hpp"
#include "io/data/readers.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

constexpr double kMaxRInteger = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t kMaxRRank = 64;

/// A list of numbers in which ranges stay unexpanded, so that its size is linear in that of its text.
class RSequence {
 public:
  std::size_t size() const { return size_; }

  void append(double value) {
    values_.push_back(value);
    ++size_;
  }
  void append_range(double first, double step, std::size_t count) {
    ranges_.push_back({values_.size(), first, step, count});
    size_ += count;
  }

  std::vector<double> expand() const {
    std::vector<double> expanded;
    expanded.reserve(size_);
    const double* next = values_.data();
    for (const Range& range : ranges_) {
      expanded.insert(expanded.end(), next, values_.data() + range.value_index);
      next = values_.data() + range.value_index;
      for (std::size_t i = 0; i < range.count; ++i)
        expanded.push_back(range.first + range.step * static_cast<double>(i));
    }
    expanded.insert(expanded.end(), next, values_.data() + values_.size());
    return expanded;
  }

 private:
  struct Range {
    /// The index in `values_` that the range precedes.
    std::size_t value_index;
    double first;
    double step;
    std::size_t count;
  };

  std::vector<double> values_;
  std::vector<Range> ranges_;
  std::size_t size_ = 0;
};

/// A value that is not a numeric array. It invalidates only its own variable.
class RValueError : public Error {
 public:
  RValueError(std::size_t line, const std::string& cause) : Error(cause), line_(line) {}
  std::size_t line() const { return line_; }

 private:
  std::size_t line_;
};

std::optional<double> parse_r_number(const RToken& token) {
  if (token.kind == RToken::Kind::kName) return parse_number(token.text);
  if (token.kind != RToken::Kind::kNumber) return std::nullopt;
  std::string_view text = token.text;
  if (text.ends_with('L') || text.ends_with('l')) text.remove_suffix(1);
  if (!text.starts_with("0x")) return parse_number(text);
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data() + 2, end, value, std::chars_format::hex);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::string describe_token(const RToken& token) {
  if (token.kind == RToken::Kind::kEnd) return "the end of the file";
  return (token.kind == RToken::Kind::kString ? "the string " : "") + quote(token.text);
}

class RDumpParser {
 public:
  RDumpParser(std::string_view text, const std::string& source) : tokens_(text), source_(source) {}

  ParsedSource parse_file() {
    while (tokens_.peek().kind != RToken::Kind::kEnd) {
      if (!tokens_.accept(";")) parse_assignment();
    }
    return std::move(parsed_);
  }

 private:
  [[noreturn]] void throw_syntax_error(std::size_t line, const std::string& cause) const {
    throw Error(fmt::format("{}: {}", prefix_source(source_, fmt::format("line {}", line)), cause));
  }

  [[noreturn]] void throw_unexpected(std::string_view expected) const {
    throw RValueError(tokens_.peek().line,
                      fmt::format("expected {}, found {}", expected, describe_token(tokens_.peek())));
  }

  void expect(std::string_view symbol) {
    if (!tokens_.accept(symbol)) throw_unexpected(quote(symbol));
  }

  bool is_at_statement_end() const {
    return tokens_.peek().kind == RToken::Kind::kEnd || tokens_.peek().is(";") || !tokens_.peek_assignment().empty();
  }

  void parse_assignment() {
    core::check_cancellation();
    if (tokens_.peek_assignment().empty()) {
      throw_syntax_error(tokens_.peek().line, "expected NAME <- VALUE, found " + describe_token(tokens_.peek()));
    }
    DataArray array{.name = std::string(tokens_.take().text), .source = source_};
    tokens_.take();
    const RTokeniser value_start = tokens_;
    RSequence sequence;
    try {
      sequence = tokens_.accept("structure") ? parse_structure(array.shape) : parse_sequence(array.shape);
      if (!is_at_statement_end()) throw_unexpected("the next assignment");
    } catch (const RValueError& error) {
      array.error_message =
          prefix_source(source_, fmt::format("line {}, {}: {}", error.line(), quote(array.name), error.what()));
      tokens_ = value_start;
      while (!is_at_statement_end()) skip_term();
    }
    Entry::Loader loader = [sequence = std::move(sequence), shape = array.shape] {
      return convert_to_row_major(sequence.expand(), shape);
    };
    parsed_.add(std::move(array), std::move(loader));
  }

  /// Skips one token, or a parenthesised group.
  void skip_term() {
    const std::size_t first_line = tokens_.peek().line;
    std::size_t depth = 0;
    do {
      const RToken token = tokens_.take();
      if (token.kind == RToken::Kind::kEnd) throw_syntax_error(first_line, "a parenthesis is not closed");
      if (token.is("(")) ++depth;
      if (token.is(")") && depth > 0) --depth;
    } while (depth > 0);
  }

  RSequence parse_structure(std::vector<std::size_t>& shape) {
    expect("(");
    RSequence sequence = parse_sequence(shape);
    while (tokens_.accept(",")) {
      const RToken attribute = tokens_.take();
      expect("=");
      if (attribute.text == ".Dim" || attribute.text == "dim") {
        shape = parse_dimensions(sequence.size());
      } else if (attribute.text == ".Label" || attribute.text == "levels") {
        throw RValueError(attribute.line, "it is a factor; convert it with as.integer() before writing it");
      } else {
        while (!tokens_.peek().is(",") && !tokens_.peek().is(")")) skip_term();
      }
    }
    expect(")");
    return sequence;
  }

  std::vector<std::size_t> parse_dimensions(std::size_t value_count) {
    const std::size_t line = tokens_.peek().line;
    std::vector<std::size_t> shape;
    const RSequence extents = parse_sequence(shape);
    if (extents.size() == 0 || extents.size() > kMaxRRank) {
      throw RValueError(line, fmt::format("it has {} dimensions, but must have 1 to {}", extents.size(), kMaxRRank));
    }
    shape.clear();
    double element_count = 1;
    for (const double extent : extents.expand()) {
      shape.push_back(convert_to_count(extent, line));
      element_count *= extent;
    }
    if (element_count != static_cast<double>(value_count)) {
      throw RValueError(line, fmt::format("it has {} values, but its dimensions hold {}", value_count, element_count));
    }
    return shape;
  }

  static std::size_t convert_to_count(double value, std::size_t line) {
    if (!(value >= 0 && value <= kMaxRInteger) || value != std::floor(value)) {
      throw RValueError(line, fmt::format("{} is not a valid size", value));
    }
    return static_cast<std::size_t>(value);
  }

  /// Sets `shape` to the length of the sequence, unless that is a bare number.
  RSequence parse_sequence(std::vector<std::size_t>& shape) {
    RSequence sequence;
    if (tokens_.accept("c")) {
      expect("(");
      for (std::size_t count = 0; !tokens_.accept(")"); ++count) {
        if (count > 0 && !tokens_.accept(",")) throw_unexpected("',' or ')'");
        if (count % kCancellationInterval == 0) core::check_cancellation();
        if (tokens_.peek_assignment() == "=") {
          tokens_.take();
          tokens_.take();
        }
        parse_range(sequence);
      }
    } else if (tokens_.accept("integer") || tokens_.accept("double") || tokens_.accept("numeric") ||
               tokens_.accept("logical")) {
      expect("(");
      const std::size_t line = tokens_.peek().line;
      if (!tokens_.peek().is(")")) sequence.append_range(0, 0, convert_to_count(parse_signed_number(), line));
      expect(")");
    } else if (!parse_range(sequence)) {
      return sequence;
    }
    shape = {sequence.size()};
    return sequence;
  }

  /// Appends a number or `first:last`. Returns true for the latter.
  bool parse_range(RSequence& sequence) {
    const std::size_t line = tokens_.peek().line;
    const double first = parse_signed_number();
    if (!tokens_.accept(":")) {
      sequence.append(first);
      return false;
    }
    const double last = parse_signed_number();
    sequence.append_range(first, last < first ? -1 : 1, convert_to_count(std::abs(last - first) + 1, line));
    return true;
  }

  double parse_signed_number() {
    const bool is_negative = tokens_.accept("-");
    if (!is_negative) tokens_.accept("+");
    const auto value = parse_r_number(tokens_.peek());
    if (!value) throw_unexpected("a number");
    tokens_.take();
    return is_negative ? -*value : *value;
  }

  RTokeniser tokens_;
  const std::string& source_;
  ParsedSource parsed_;
};

}  // namespace

ParsedSource read_r_dump(std::string_view text, const std::string& source) {
  return RDumpParser(text, source).parse_file();
}

std::string_view find_first_r_assignment(std::string_view text) { return RTokeniser(text).peek_assignment(); }

}  // namespace lockstep::data
