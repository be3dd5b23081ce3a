// Splits the text of a table into records and cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lockstep::data {

/// In order of precedence.
enum class Delimiter : std::uint8_t {
  kTab,
  kSemicolon,
  kComma,
  kBar,
  kOneSpace,    ///< exactly one space, as R's `write.table` writes it, so that a cell can be empty
  kWhitespace,  ///< any run of spaces and tabs
  kNone,        ///< the table has one column
};

struct Cell {
  /// Trimmed, and without the enclosing quotes.
  std::string_view text;
  bool is_quoted = false;
};

/// One line, or several if a quoted cell contains line breaks.
struct Record {
  std::string_view text;
  std::vector<Cell> cells;
  /// The number of cells up to the last non-empty one.
  std::size_t filled_count = 0;
  /// The 1-based number of the first line.
  std::size_t line = 0;
  bool starts_with_hash = false;
  bool has_unclosed_quote = false;
  bool is_multiline = false;

  /// Empty beyond the last cell.
  std::string_view get_cell(std::size_t index) const { return index < cells.size() ? cells[index].text : ""; }
  /// Keeps the first `cell_count` cells.
  void truncate(std::size_t cell_count);
};

/// Returns every record, including empty lines and comments. A copy saves the position.
class RecordReader {
 public:
  RecordReader(std::string_view text, Delimiter delimiter);

  /// Returns false at the end of the text.
  bool read(Record& record);

 private:
  bool is_at_line_end() const { return offset_ == text_.size() || text_[offset_] == '\n' || text_[offset_] == '\r'; }
  bool is_delimiter(char character) const;
  void skip_padding();
  std::string_view read_plain_cell();
  Cell read_quoted_cell(Record& record);
  std::size_t find_closing_quote(bool is_within_line) const;

  std::string_view text_;
  Delimiter delimiter_;
  char delimiter_character_;
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
};

/// The first record of `text`.
Record split_line(std::string_view text, Delimiter delimiter);

}  // namespace lockstep::data
