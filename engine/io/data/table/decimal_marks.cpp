// Decides whether the point or comma in a cell such as 1,234 is a decimal mark or a thousands separator.
#include "io/data/table/decimal_marks.hpp"

#include <algorithm>

#include "io/data/text.hpp"

namespace lockstep::data {
namespace {

/// Whether the character at `mark_index` follows 1 to 3 digits without a leading zero, and precedes exactly 3.
bool could_separate_thousands(std::string_view number, std::size_t mark_index) {
  constexpr std::size_t kGroupSize = 3;
  if (number.size() != mark_index + 1 + kGroupSize) return false;
  const auto first_digit = static_cast<std::size_t>(std::ranges::find_if(number, is_digit) - number.begin());
  return first_digit < mark_index && mark_index - first_digit <= kGroupSize && number[first_digit] != '0' &&
         std::ranges::all_of(number.substr(mark_index + 1), is_digit);
}

}  // namespace

DecimalEvidence& DecimalEvidence::operator|=(const DecimalEvidence& other) {
  has_point = has_point || other.has_point;
  has_comma = has_comma || other.has_comma;
  return *this;
}

void DecimalMarks::add(std::string_view number, std::size_t line) {
  const auto mark = std::ranges::find_if(number, [](char character) { return character == '.' || character == ','; });
  if (mark == number.end()) {
    has_integer_ = true;
  } else if (!could_separate_thousands(number, mark - number.begin())) {
    (*mark == '.' ? evidence_.has_point : evidence_.has_comma) = true;
  } else if (auto& first = *mark == '.' ? first_with_point_ : first_with_comma_; !first) {
    first = {std::string(number), line};
  }
}

const AmbiguousCell* DecimalMarks::find_ambiguous_cell(DecimalEvidence table_evidence, Delimiter delimiter) const {
  const DecimalEvidence evidence = evidence_.has_point || evidence_.has_comma ? evidence_ : table_evidence;
  // Between commas, a quoted comma is usually a thousands separator, so another column is no evidence.
  const bool is_comma_decimal =
      (delimiter == Delimiter::kComma ? evidence_ : evidence).has_comma && !evidence.has_point;
  if (first_with_comma_ && !is_comma_decimal) return &*first_with_comma_;

  // Semicolons imply a locale with decimal commas, and 987 beside 1.234 suggests that both are integers.
  const bool needs_evidence = delimiter == Delimiter::kSemicolon || (has_integer_ && delimiter != Delimiter::kComma);
  const bool is_point_decimal = !evidence.has_comma && (evidence.has_point || !needs_evidence);
  return first_with_point_ && !is_point_decimal ? &*first_with_point_ : nullptr;
}

}  // namespace lockstep::data
