// Determines the delimiter and the header of a table from its first records.
#include "io/data/table/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "io/data/table/cells.hpp"
#include "io/data/table/row_labels.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

constexpr std::size_t kSampleRecordCount = 100;

/// The interpretation of the first records under one delimiter.
struct Candidate {
  Delimiter delimiter;
  /// The first records that are neither empty nor comments, and the reader's position after each.
  std::vector<Record> records;
  std::vector<RecordReader> positions;
  /// The indexes of the records that head a block of rows. The last is the header, and the others are in the title.
  std::vector<std::size_t> header_indexes;
  RowLabels labels;

  const Record& header() const { return records[header_indexes.back()]; }
  std::span<const Record> rows() const { return std::span(records).subspan(header_indexes.back() + 1); }
};

std::size_t count_names(const Record& record) {
  return std::ranges::count_if(record.cells, [](const Cell& cell) { return is_name(cell.text); });
}

/// Whether `upper` can be the header of `lower`. A header that contains values needs a name above a value.
bool can_head(const Record& upper, const Record& lower) {
  if (!has_value(upper)) return has_value(lower);
  for (std::size_t i = 0; i < upper.filled_count; ++i) {
    if (is_name(upper.get_cell(i)) && is_value(lower.get_cell(i))) return true;
  }
  return false;
}

/// Whether `record`, which starts with `#`, can be the first row under `previous`, with a label such as `#2`.
bool is_hash_labelled_row(const Record& previous, const Record& record) {
  return !record.text.starts_with("# ") && has_value(record, 1) && can_head(previous, record) &&
         record.cells.size() >= previous.filled_count && record.filled_count <= previous.cells.size();
}

void read_sample(std::string_view text, Candidate& candidate) {
  RecordReader reader(text, candidate.delimiter);
  Record comment;
  RecordReader after_comment = reader;
  for (Record record; candidate.records.size() < kSampleRecordCount && reader.read(record);) {
    if (record.filled_count == 0) continue;
    if (record.starts_with_hash &&
        (candidate.records.empty() || !is_hash_labelled_row(candidate.records.back(), record))) {
      if (!candidate.records.empty()) continue;
      comment = split_line(record.text.substr(std::min(record.text.find_first_not_of('#'), record.text.size())),
                           candidate.delimiter);
      comment.line = record.line;
      after_comment = reader;
      continue;
    }
    // NumPy and gnuplot write the header as the comment above the first row.
    if (candidate.records.empty() && has_value(record) && count_names(comment) > 0 &&
        comment.cells.size() + 1 >= record.filled_count) {
      candidate.records.push_back(comment);
      candidate.positions.push_back(after_comment);
    }
    candidate.records.push_back(record);
    candidate.positions.push_back(reader);
  }
}

/// Whether `record` consists of numbers under any mixture of delimiters. Such a record is never a title.
bool is_numeric_record(const Record& record, Delimiter delimiter) {
  std::size_t number_count = 0;
  for (std::size_t start = 0; start < record.text.size();) {
    const std::size_t end = std::min(record.text.find_first_of("\t;,| \"", start), record.text.size());
    if (end > start && !parse_number(record.text.substr(start, end - start))) return false;
    number_count += end > start ? 1 : 0;
    start = end + 1;
  }
  return number_count >= (delimiter == Delimiter::kNone ? 1 : 2);
}

void find_headers(Candidate& candidate) {
  const std::vector<Record>& records = candidate.records;
  std::size_t header_name_count = 0;
  for (std::size_t i = 0; i + 1 < records.size() && !is_numeric_record(records[i], candidate.delimiter); ++i) {
    const std::size_t name_count = count_names(records[i]);
    const bool is_row = has_value(records[i]) && name_count <= header_name_count;
    if (is_row || !can_head(records[i], records[i + 1])) continue;
    candidate.header_indexes.push_back(i);
    header_name_count = name_count;
  }
}

Candidate make_candidate(std::string_view text, Delimiter delimiter) {
  Candidate candidate{delimiter};
  read_sample(text, candidate);
  find_headers(candidate);
  if (!candidate.header_indexes.empty()) {
    candidate.labels = find_row_labels(candidate.header(), candidate.rows(), delimiter);
  }
  return candidate;
}

/// Whether the delimiter occurs in both the header and the first row.
bool is_split(const Candidate& candidate) {
  if (candidate.header_indexes.empty()) return false;
  if (candidate.labels.is_present) return true;
  return candidate.delimiter != Delimiter::kOneSpace && candidate.header().cells.size() > 1 &&
         candidate.rows().front().cells.size() > 1;
}

/// Whether every sampled row has the width of the header, and no other delimiter is implausibly part of a cell.
bool is_rectangular(const Candidate& candidate) {
  if (candidate.header_indexes.empty()) return false;
  const Record& header = candidate.header();
  const auto has_delimiter = [](const Cell& cell) {
    return !cell.is_quoted && cell.text.find_first_of(";,|") != cell.text.npos;
  };
  if (candidate.delimiter >= Delimiter::kOneSpace && std::ranges::any_of(header.cells, has_delimiter)) return false;
  if (candidate.delimiter == Delimiter::kNone) {
    return std::ranges::all_of(candidate.rows(),
                               [](const Record& row) { return parse_cell(row.get_cell(0)).has_value(); });
  }
  if (candidate.delimiter >= Delimiter::kOneSpace) {
    // In a table with tabs, a space beside a tab or a word is part of a cell.
    const auto has_space_in_tab_cell = [&](const Record& row) {
      const Record tabbed = split_line(row.text, Delimiter::kTab);
      return (tabbed.cells.size() > 1 || (header.text.find('\t') != header.text.npos && count_names(row) > 0)) &&
             std::ranges::any_of(tabbed.cells, [](const Cell& cell) { return cell.text.find(' ') != cell.text.npos; });
    };
    if (std::ranges::any_of(candidate.rows(), has_space_in_tab_cell)) return false;
  }
  const auto fits_header = [&](const Record& row) {
    return row.cells.size() == header.cells.size() ||
           (row.cells.size() >= header.filled_count && row.filled_count <= header.filled_count);
  };
  return is_split(candidate) && (candidate.labels.is_present || std::ranges::all_of(candidate.rows(), fits_header));
}

/// Orders the headers of rectangular tables: more columns, then fewer title lines.
bool has_precedence(const Record& header, const Record& other) {
  return header.filled_count != other.filled_count ? header.filled_count > other.filled_count
                                                   : header.line < other.line;
}

/// Adds the names of `candidate.records[index]`, a line above the selected header.
void add_interrupted_columns(const Candidate& candidate, std::size_t index, bool has_rows, TableLayout& layout) {
  const Record& earlier = candidate.records[index];
  const std::span<const Record> below = std::span(candidate.records).subspan(index + 1);
  for (std::size_t column = 0; column < earlier.filled_count; ++column) {
    const std::string_view name = earlier.get_cell(column);
    if (!is_name(name)) continue;
    const auto end = std::ranges::find_if(
        below, [&](const Record& row) { return row.line >= layout.header.line || !parse_cell(row.get_cell(column)); });
    if (end == below.end()) continue;
    const bool is_repeated = normalise_column_name(name) == normalise_column_name(layout.header.get_cell(column));
    if (!has_rows && is_repeated) continue;
    layout.interrupted_columns.push_back(
        {name, earlier.line, end->line, end->get_cell(column), has_rows || earlier.line + 1 == layout.header.line});
  }
}

/// Finds the title lines that could be the header instead: those with rows of their own, and those of the same width.
void find_interrupted_columns(const Candidate& candidate, TableLayout& layout) {
  const bool is_selected = candidate.delimiter == layout.delimiter;
  for (std::size_t i = 0; i + 1 < candidate.records.size() && candidate.records[i].line < layout.header.line; ++i) {
    const Record& record = candidate.records[i];
    const std::size_t row_width = candidate.records[i + 1].cells.size();
    // Spaces also separate the words of a title, so only an exact width indicates a table.
    const bool fits = candidate.delimiter == Delimiter::kWhitespace
                          ? row_width - record.cells.size() <= 1
                          : is_selected || std::min(record.cells.size(), row_width) > 1;
    const bool has_rows = fits && std::ranges::count(candidate.header_indexes, i) > 0 &&
                          candidate.records[i + 1].line < layout.header.line;
    const Record& header = layout.header;
    const bool is_as_wide = record.filled_count == header.filled_count ||
                            (record.filled_count > header.filled_count && record.cells.size() == header.cells.size());
    if (has_rows || (is_selected && !has_value(record) && is_as_wide)) {
      add_interrupted_columns(candidate, i, has_rows, layout);
    }
    if (is_selected && layout.title_line_with_value == 0 && has_value(record))
      layout.title_line_with_value = record.line;
  }
}

[[noreturn]] void throw_missing_header(std::span<const Candidate> candidates, const std::string& source) {
  const std::vector<Record>& lines = candidates.back().records;
  if (lines.empty()) throw Error(source + ": the table has no header and no rows");
  for (const Candidate& candidate : candidates) {
    const auto row = std::ranges::find_if(candidate.records, [](const Record& record) { return has_value(record); });
    if (row == candidate.records.end()) continue;
    throw Error(fmt::format("{}, row {}: found no header above {}; add a first line that names the columns", source,
                            row->line, quote(row->text)));
  }
  throw Error(fmt::format("{}: the table has no rows of numbers up to row {}, which is {}", source, lines.back().line,
                          quote(lines.back().text)));
}

}  // namespace

TableLayout find_layout(std::string_view text, const std::string& source) {
  std::vector<Candidate> candidates;
  for (const Delimiter delimiter : {Delimiter::kTab, Delimiter::kSemicolon, Delimiter::kComma, Delimiter::kBar,
                                    Delimiter::kOneSpace, Delimiter::kWhitespace, Delimiter::kNone}) {
    candidates.push_back(make_candidate(text, delimiter));
  }
  auto selected = candidates.end();
  for (auto candidate = candidates.begin(); candidate != candidates.end(); ++candidate) {
    if (!is_rectangular(*candidate)) continue;
    if (selected == candidates.end() || has_precedence(candidate->header(), selected->header())) selected = candidate;
  }
  // If no delimiter gives a rectangle, the first row decides, and the reader reports the rows that do not fit.
  if (selected == candidates.end()) selected = std::ranges::find_if(candidates, is_split);
  if (selected == candidates.end()) --selected;
  if (selected->header_indexes.empty()) throw_missing_header(candidates, source);

  TableLayout layout{selected->delimiter, selected->header(), selected->positions[selected->header_indexes.back()]};
  layout.has_row_labels = selected->labels.is_present;
  const std::span<const Record> rows = selected->rows();
  const auto plain_row = std::ranges::find(rows, false, &Record::starts_with_hash);
  layout.has_numeric_first_column = plain_row != rows.end() && parse_cell(plain_row->get_cell(0));
  layout.ambiguity = selected->labels.ambiguity;
  for (const Candidate& candidate : candidates) {
    if (candidate.delimiter == layout.delimiter || candidate.delimiter < Delimiter::kOneSpace) {
      find_interrupted_columns(candidate, layout);
    }
    // Runs of spaces hide the empty cell of a labelled row.
    if (candidate.delimiter == Delimiter::kOneSpace && layout.delimiter == Delimiter::kWhitespace &&
        !layout.ambiguity && !layout.has_row_labels) {
      layout.ambiguity = candidate.labels.ambiguity;
    }
  }
  return layout;
}

}  // namespace lockstep::data
