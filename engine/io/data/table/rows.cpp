// Classifies each line under a table's header as a row, a comment, an empty row or an error.
#include "io/data/table/rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/cancellation.hpp"
#include "io/data/table/cells.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {

void throw_row_error(const std::string& source, std::size_t line, const std::string& cause) {
  throw Error(fmt::format("{}, row {}: {}", source, line, cause));
}

void RowReader::LineCounter::add(std::size_t line, std::size_t line_count) {
  if (count == 0) first_line = line;
  count += line_count;
}

RowReader::RowReader(const TableLayout& layout, const std::string& source)
    : layout_(layout),
      source_(source),
      records_(layout.rows),
      width_(layout.header.cells.size() + (layout.has_row_labels ? 1 : 0)) {}

bool RowReader::read(Record& row) {
  while (records_.read(row)) {
    if (row.line % kCancellationInterval == 0) core::check_cancellation();
    if (row.cells.empty()) {
      pending_blank_lines_.add(row.line);
      continue;
    }
    remove_trailing_comment(row);
    if (row.starts_with_hash && !is_hash_row(row)) continue;
    empty_rows_.add(pending_blank_lines_.first_line, pending_blank_lines_.count);
    pending_blank_lines_ = {};
    if (row.filled_count == 0) {
      empty_rows_.add(row.line);
      continue;
    }
    check_quotes(row);
    check_width(row);
    return true;
  }
  return false;
}

bool RowReader::is_hash_row(const Record& record) {
  const std::string_view first = record.get_cell(0);
  const bool is_aligned = layout_.delimiter == Delimiter::kWhitespace;
  const std::size_t cell_count = record.cells.size() - (is_aligned && first == "#" ? 1 : 0);
  const bool has_row_width = cell_count == width_ || (!is_aligned && cell_count > 1);
  if (is_spreadsheet_error(first) && (has_row_width || first.find_first_of("/!?") != first.npos)) return true;

  const bool is_comment_syntax = record.text.starts_with("# ") || (is_aligned && first == "#");
  if (record.has_unclosed_quote && !is_comment_syntax && !is_aligned) return true;
  const auto is_error_cell = [](const Cell& cell) { return is_spreadsheet_error(cell.text); };
  const bool has_row_cells =
      has_value(record, 1) || std::ranges::any_of(record.cells, is_error_cell) || is_value(trim(first.substr(1)));
  if (!has_row_width || !has_row_cells) return false;

  // In a column of labels, `#2` is one more label. In a column of numbers, it is a row that is commented out.
  if (!is_comment_syntax && !layout_.has_numeric_first_column) {
    hash_rows_.add(record.line);
    return true;
  }
  commented_rows_.add(record.line);
  if (!is_comment_syntax && ambiguous_comment_line_ == 0) ambiguous_comment_line_ = record.line;
  return false;
}

// A comment after the last cell may contain delimiters.
void RowReader::remove_trailing_comment(Record& row) const {
  if (row.cells.size() <= width_ || (row.starts_with_hash && row.get_cell(0) == "#")) return;
  const Cell& last = row.cells[width_ - 1];
  const Cell& extra = row.cells[width_];
  if ((!last.is_quoted && last.text.find(" #") != last.text.npos) ||
      (!extra.is_quoted && extra.text.starts_with('#'))) {
    row.truncate(width_);
  }
}

void RowReader::check_quotes(const Record& row) const {
  const auto is_whole_row = [this](std::string_view line) {
    std::string unquoted(line);
    std::ranges::replace(unquoted, '"', '\'');
    const Record record = split_line(unquoted, layout_.delimiter);
    return record.cells.size() == width_ && has_value(record);
  };
  // Two stray quotes, such as ditto marks, would join the rows between them into one cell.
  const bool joins_rows = row.is_multiline && is_whole_row(row.text.substr(0, row.text.find_first_of("\r\n"))) &&
                          is_whole_row(row.text.substr(row.text.find_last_of("\r\n") + 1));
  if (row.has_unclosed_quote || joins_rows) {
    throw_row_error(source_, row.line, "a quote is opened and not closed on this line; close it or remove it");
  }
}

void RowReader::check_width(const Record& row) const {
  const std::size_t label_count = layout_.has_row_labels ? 1 : 0;
  const std::size_t named_width = layout_.header.filled_count + label_count;
  // Between runs of spaces an empty cell leaves no trace, so the cells of a short row cannot be assigned to columns.
  const bool allows_short_rows = layout_.delimiter != Delimiter::kWhitespace && !layout_.has_row_labels;
  const bool is_long = row.filled_count > named_width && row.cells.size() != width_;
  const bool is_short = row.cells.size() < named_width && !allows_short_rows;
  if (!is_long && !is_short) return;
  const char* fix = is_short                                 ? "fill each empty cell, with NA if it is unused"
                    : layout_.delimiter == Delimiter::kComma ? "quote each cell that contains a comma"
                                                             : "quote each cell that contains the delimiter";
  throw_row_error(
      source_, row.line,
      fmt::format("it has {} cells, but the header in row {} names {} columns{}; {}, or start the line with "
                  "'# ' if it is not an observation",
                  is_long ? row.filled_count : row.cells.size(), layout_.header.line, layout_.header.filled_count,
                  layout_.has_row_labels ? " after the row label" : "", fix));
}

std::vector<std::string> RowReader::format_notes() const {
  std::vector<std::string> notes;
  const auto add_note = [&](const LineCounter& lines, std::string_view action, std::string_view kind) {
    if (lines.count == 0) return;
    notes.push_back(fmt::format("{}: {} {} {} {}row {}).", source_, action, lines.count, kind,
                                lines.count == 1 ? "row (" : "rows (the first is ", lines.first_line));
  };
  add_note(empty_rows_, "skipped", "empty");
  add_note(commented_rows_, "skipped", "commented-out");
  add_note(hash_rows_, "read", "'#'-labelled");
  if (layout_.title_line_with_value != 0) {
    notes.push_back(fmt::format("{}: the header is row {}; the lines above it, such as row {}, are read as a title.",
                                source_, layout_.header.line, layout_.title_line_with_value));
  }
  if (layout_.has_row_labels) {
    notes.push_back(source_ + ": the header names no first column, so each row's first cell is read as its label.");
  }
  return notes;
}

std::vector<TableAmbiguity> RowReader::list_ambiguities() const {
  std::vector<TableAmbiguity> ambiguities;
  if (layout_.ambiguity) ambiguities.push_back(*layout_.ambiguity);
  if (ambiguous_comment_line_ != 0) {
    // If the first column is used, its cells are numbers, which excludes a label.
    ambiguities.push_back({layout_.has_row_labels ? std::vector<std::size_t>() : std::vector<std::size_t>{0},
                           ambiguous_comment_line_,
                           "the line is either a comment or a row whose label starts with '#'; write '# ' before a "
                           "comment, or quote the label"});
  }
  return ambiguities;
}

}  // namespace lockstep::data
