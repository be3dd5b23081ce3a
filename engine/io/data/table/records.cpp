// Splits the text of a table into records and cells.
#include "io/data/table/records.hpp"

#include <algorithm>
#include <array>

#include "io/data/text.hpp"

namespace lockstep::data {

void Record::truncate(std::size_t cell_count) {
  cells.resize(cell_count);
  for (filled_count = cell_count; filled_count > 0 && cells[filled_count - 1].text.empty();) --filled_count;
}

RecordReader::RecordReader(std::string_view text, Delimiter delimiter) : text_(text), delimiter_(delimiter) {
  constexpr std::array kCharacters = {'\t', ';', ',', '|', ' ', ' ', '\n'};
  delimiter_character_ = kCharacters.at(static_cast<std::size_t>(delimiter));
}

bool RecordReader::is_delimiter(char character) const {
  return character == delimiter_character_ || (character == '\t' && delimiter_ == Delimiter::kWhitespace);
}

void RecordReader::skip_padding() {
  const auto is_padding = [this](char character) {
    return (character == ' ' || character == '\t') &&
           (delimiter_ == Delimiter::kWhitespace || character != delimiter_character_);
  };
  while (offset_ < text_.size() && is_padding(text_[offset_])) ++offset_;
}

bool RecordReader::read(Record& record) {
  if (offset_ == text_.size()) return false;
  record.cells.clear();
  record.line = line_;
  record.has_unclosed_quote = false;
  skip_padding();
  const std::size_t start = offset_;
  record.starts_with_hash = !is_at_line_end() && text_[offset_] == '#';
  for (bool has_next_cell = !is_at_line_end(); has_next_cell;) {
    const bool is_quoted = !is_at_line_end() && text_[offset_] == '"';
    record.cells.push_back(is_quoted ? read_quoted_cell(record) : Cell{read_plain_cell()});
    has_next_cell = !is_at_line_end();
    if (has_next_cell) ++offset_;
    skip_padding();
    if (delimiter_ == Delimiter::kWhitespace && is_at_line_end()) has_next_cell = false;
  }
  record.truncate(record.cells.size());
  record.text = text_.substr(start, offset_ - start);
  record.is_multiline = line_ != record.line;
  if (offset_ < text_.size() && text_[offset_] == '\r') ++offset_;
  if (offset_ < text_.size() && text_[offset_] == '\n') ++offset_;
  ++line_;
  return true;
}

std::string_view RecordReader::read_plain_cell() {
  const std::size_t start = offset_;
  while (!is_at_line_end() && !is_delimiter(text_[offset_])) ++offset_;
  return trim(text_.substr(start, offset_ - start));
}

// RFC 4180 escapes a quote by doubling it. R's `write.table`, whose delimiter is a space, uses a backslash.
std::size_t RecordReader::find_closing_quote(bool is_within_line) const {
  for (std::size_t i = offset_ + 1; i < text_.size(); ++i) {
    const char character = text_[i];
    if (is_within_line && (character == '\n' || character == '\r')) break;
    const bool is_escape = character == '"' || (character == '\\' && delimiter_character_ == ' ');
    if (is_escape && i + 1 < text_.size() && text_[i + 1] == '"') {
      ++i;
    } else if (character == '"') {
      return i;
    }
  }
  return std::string_view::npos;
}

Cell RecordReader::read_quoted_cell(Record& record) {
  const std::size_t start = offset_;
  // A quote in a comment must not consume the lines below it.
  const std::size_t close = record.has_unclosed_quote ? text_.npos : find_closing_quote(record.starts_with_hash);
  if (close == text_.npos) {
    record.has_unclosed_quote = true;
    return {read_plain_cell()};
  }
  const std::string_view content = text_.substr(start + 1, close - start - 1);
  const auto line_break_count = std::max(std::ranges::count(content, '\n'), std::ranges::count(content, '\r'));
  line_ += line_break_count;
  offset_ = close + 1;
  if (read_plain_cell().empty()) return {trim(content), true};
  // Text follows the second quote. If that is on a later line, it opens another cell.
  if (line_break_count > 0) record.has_unclosed_quote = true;
  return {text_.substr(start, offset_ - start)};
}

Record split_line(std::string_view text, Delimiter delimiter) {
  Record record;
  RecordReader(text, delimiter).read(record);
  return record;
}

}  // namespace lockstep::data
