// Classifies each line under a table's header as a row, a comment, an empty row or an error.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/data/table/layout.hpp"

namespace lockstep::data {

/// Throws an Error "`source`, row `line`: `cause`".
[[noreturn]] void throw_row_error(const std::string& source, std::size_t line, const std::string& cause);

class RowReader {
 public:
  /// Both arguments must outlive the reader.
  RowReader(const TableLayout& layout, const std::string& source);

  /// Reads the next row, whose cells fit the header. Returns false at the end of the table. Throws Error.
  bool read(Record& row);

  /// These describe the lines read so far.
  std::vector<std::string> format_notes() const;
  std::vector<TableAmbiguity> list_ambiguities() const;

 private:
  struct LineCounter {
    std::size_t count = 0;
    std::size_t first_line = 0;

    void add(std::size_t line, std::size_t line_count = 1);
  };

  bool is_hash_row(const Record& record);
  void remove_trailing_comment(Record& row) const;
  void check_quotes(const Record& row) const;
  void check_width(const Record& row) const;

  const TableLayout& layout_;
  const std::string& source_;
  RecordReader records_;
  /// The number of cells in a row, including its label.
  std::size_t width_;
  /// Blank lines count as empty rows only if a row follows them.
  LineCounter pending_blank_lines_;
  LineCounter empty_rows_;
  LineCounter commented_rows_;
  LineCounter hash_rows_;
  /// The first comment that could also be a row with a label such as `#2`, or 0.
  std::size_t ambiguous_comment_line_ = 0;
};

}  // namespace lockstep::data
