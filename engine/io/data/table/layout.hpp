// Determines the delimiter, the header and the row labels of a table. docs/data.md states the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/data/table/records.hpp"

namespace lockstep::data {

/// A second reading of a table, which is excluded only if the program uses one of `deciding_columns`.
struct TableAmbiguity {
  /// Indexes into the header's cells.
  std::vector<std::size_t> deciding_columns;
  std::size_t line = 0;
  std::string cause;
};

/// A name in an earlier line that could also be the header. Its column ends at a cell that is not a number.
struct InterruptedColumn {
  std::string_view name;
  std::size_t header_line = 0;
  std::size_t line = 0;
  std::string_view cell;
  /// Whether it also invalidates the column of the same name under the selected header.
  bool conflicts_with_header = false;
};

struct TableLayout {
  Delimiter delimiter;
  Record header;
  /// Positioned after the header.
  RecordReader rows;
  /// Whether each row starts with a label that the header does not name, as R writes it.
  bool has_row_labels = false;
  bool has_numeric_first_column = false;
  /// The number of the first title line that contains a value, or 0.
  std::size_t title_line_with_value = 0;
  std::vector<InterruptedColumn> interrupted_columns;
  std::optional<TableAmbiguity> ambiguity;
};

/// Throws an Error that names `source` if the table has no header or no rows.
TableLayout find_layout(std::string_view text, const std::string& source);

}  // namespace lockstep::data
