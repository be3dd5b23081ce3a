// Recognises rows that start with a label for which the header has no name, as R writes them.
#include "io/data/table/row_labels.hpp"

#include <algorithm>

#include "io/data/table/cells.hpp"
#include "io/data/text.hpp"

namespace lockstep::data {
namespace {

/// Whether the first cells count up from 0 or 1.
bool has_row_numbers(std::span<const Record> rows) {
  std::size_t expected = rows.front().get_cell(0) == "0" ? 0 : 1;
  return std::ranges::all_of(rows, [&](const Record& row) { return row.get_cell(0) == std::to_string(expected++); });
}

/// Whether some comma of `row` could be a decimal comma or a thousands separator.
bool has_comma_within_number(const Record& row) {
  for (std::size_t i = 1; i < row.cells.size(); ++i) {
    const std::string_view left = row.cells[i - 1].text;
    const std::string_view right = row.cells[i].text;
    const std::size_t last_non_digit = left.find_last_not_of("0123456789");
    const bool ends_with_integer =
        !left.empty() && is_digit(left.back()) && (last_non_digit == left.npos || left[last_non_digit] != '.');
    if (!ends_with_integer || right.empty() || !is_digit(right.front())) continue;
    constexpr std::size_t kGroupSize = 3;
    if (const std::size_t point = right.find('.'); point == right.npos || point == kGroupSize) return true;
  }
  return false;
}

/// Whether `row` fits the header without a label, if one delimiter is redundant.
bool has_redundant_delimiter(const Record& row, Delimiter delimiter) {
  const auto is_absent = [](const Cell& cell) { return cell.text.empty() && !cell.is_quoted; };
  return delimiter == Delimiter::kOneSpace ? std::ranges::count_if(row.cells, is_absent) == 1
                                           : is_absent(row.cells.back());
}

}  // namespace

RowLabels find_row_labels(const Record& header, std::span<const Record> rows, Delimiter delimiter) {
  const auto is_true_of_all = [rows](const auto& predicate) { return std::ranges::all_of(rows, predicate); };
  if (!is_true_of_all([&](const Record& row) { return row.cells.size() == header.cells.size() + 1; })) return {};
  const auto ends_with_comment = [](const Record& row) {
    return !row.cells.back().is_quoted && row.cells.back().text.starts_with('#') &&
           !is_spreadsheet_error(row.cells.back().text);
  };
  if (is_true_of_all(ends_with_comment)) return {};
  const bool is_quoted =
      header.cells[0].is_quoted && is_true_of_all([](const Record& row) { return row.cells[0].is_quoted; });
  const bool has_r_labels = is_quoted || has_row_numbers(rows);

  if (is_true_of_all([&](const Record& row) { return has_redundant_delimiter(row, delimiter); })) {
    if (!has_r_labels) return {};
    TableAmbiguity ambiguity{
        .line = rows.front().line,
        .cause =
            "either each row has a redundant delimiter, or it starts with a row label and has an empty cell; "
            "remove the delimiter, or add a name for the labels to the header"};
    // With labels, these columns would not be numeric.
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
      if (!is_true_of_all([i](const Record& row) { return is_value(row.get_cell(i + 1)); })) {
        ambiguity.deciding_columns.push_back(i);
      }
    }
    return {false, std::move(ambiguity)};
  }

  if (delimiter == Delimiter::kComma && !is_quoted && is_true_of_all(has_comma_within_number)) return {};
  if (has_r_labels) return {true};
  if (!is_true_of_all([](const Record& row) { return is_name(row.get_cell(0)); })) return {};
  // Without labels, the first column would not be numeric.
  return {true, TableAmbiguity{{0},
                               rows.front().line,
                               "each row has one cell more than the header has names, so either the first or the last "
                               "column has no name; add its name to the header"}};
}

}  // namespace lockstep::data
