// Decides whether the point or comma in a cell such as 1,234 is a decimal mark or a thousands separator.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "io/data/table/records.hpp"

namespace lockstep::data {

/// The marks that some cell uses in a way that only a decimal mark allows, as 0,5 and 12.25 do.
struct DecimalEvidence {
  bool has_point = false;
  bool has_comma = false;

  DecimalEvidence& operator|=(const DecimalEvidence& other);
};

struct AmbiguousCell {
  std::string text;
  std::size_t line = 0;
};

/// The use of both marks in one column.
class DecimalMarks {
 public:
  /// `number` is the text of a valid number.
  void add(std::string_view number, std::size_t line);

  const DecimalEvidence& evidence() const { return evidence_; }
  bool has_possible_separator() const { return first_with_point_ || first_with_comma_; }
  /// The first cell whose mark remains ambiguous given the evidence of all used columns, or null.
  const AmbiguousCell* find_ambiguous_cell(DecimalEvidence table_evidence, Delimiter delimiter) const;

 private:
  DecimalEvidence evidence_;
  /// The first cells of the forms 1.234 and 1,234.
  std::optional<AmbiguousCell> first_with_point_;
  std::optional<AmbiguousCell> first_with_comma_;
  bool has_integer_ = false;
};

}  // namespace lockstep::data
