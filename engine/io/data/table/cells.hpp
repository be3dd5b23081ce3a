// Classification and parsing of a table's cells.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "io/data/table/records.hpp"

namespace lockstep::data {

struct CellNumber {
  double value;
  /// The text of the number, without a trailing comment.
  std::string_view text;
};

/// Parses a number with a decimal point or a decimal comma, optionally followed by a `#` comment.
std::optional<CellNumber> parse_cell(std::string_view cell);

/// Whether `cell` is a number or starts like one, as a date and "12 kg" do. Such a cell is not a variable's name.
bool is_value(std::string_view cell);
inline bool is_name(std::string_view cell) { return !cell.empty() && !is_value(cell); }
/// Whether `record` has a value at or after `first_index`.
bool has_value(const Record& record, std::size_t first_index = 0);

/// Whether `cell` is a spreadsheet's error code in any language (`#N/A`, `#NV`, `#SPILL!`), or the `########` of a
/// column that was too narrow.
bool is_spreadsheet_error(std::string_view cell);

}  // namespace lockstep::data
