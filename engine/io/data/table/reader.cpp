// Converts a table's columns to arrays. An unreadable cell invalidates only its own column.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "io/data/readers.hpp"
#include "io/data/table/cells.hpp"
#include "io/data/table/decimal_marks.hpp"
#include "io/data/table/rows.hpp"
#include "io/data/table/summary_rows.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

constexpr std::string_view kSummaryRowFix =
    "remove the row or start it with '# ', or relabel it if it is an observation";

std::string format_cell_error(const std::string& source, std::size_t line, std::string_view column,
                              std::string_view cause) {
  return prefix_source(source, fmt::format("row {}, column {}: {}", line, quote(column), cause));
}

std::string describe_unreadable_cell(std::string_view cell) {
  if (cell.empty()) return "the cell is empty";
  const bool has_separators = cell.find_first_not_of("0123456789+-., '\u00a0\u202f") == cell.npos &&
                              cell.find_first_of(", '\u00a0\u202f") != cell.npos;
  return quote(cell) + " is not a number" + (has_separators ? "; write it without thousands separators" : "");
}

/// Splits `X[2]` or `X.2` into the name X and the index 2.
std::optional<std::pair<std::string, std::size_t>> split_indexed_name(std::string_view name) {
  const bool has_brackets = name.ends_with(']');
  if (has_brackets) name.remove_suffix(1);
  const std::size_t separator = name.rfind(has_brackets ? '[' : '.');
  if (separator == name.npos) return std::nullopt;
  std::size_t index = 0;
  const auto [end, status] = std::from_chars(name.data() + separator + 1, name.data() + name.size(), index);
  if (status != std::errc{} || end != name.data() + name.size()) return std::nullopt;
  return std::pair(std::string(name.substr(0, separator)), index);
}

/// The properties of a table whose validity depends on which columns a program uses.
struct TableUsageRules {
  std::string source;
  Delimiter delimiter;
  std::vector<std::string> column_names;
  std::vector<DecimalMarks> marks;
  std::vector<TableAmbiguity> ambiguities;

  /// Throws Error if one of `columns` is ambiguous for a program with the `declared` variables.
  void check(std::span<const std::size_t> columns, std::span<const std::string> declared) const {
    const auto needs_evidence = [this](std::size_t column) { return marks[column].has_possible_separator(); };
    if (ambiguities.empty() && std::ranges::none_of(columns, needs_evidence)) return;
    const std::vector<bool> is_used = find_used_columns(declared);
    for (const TableAmbiguity& ambiguity : ambiguities) {
      if (std::ranges::none_of(ambiguity.deciding_columns, [&](std::size_t column) { return is_used[column]; })) {
        throw_row_error(source, ambiguity.line, ambiguity.cause);
      }
    }
    DecimalEvidence evidence;
    for (std::size_t column = 0; column < marks.size(); ++column) {
      if (is_used[column]) evidence |= marks[column].evidence();
    }
    for (const std::size_t column : columns) {
      if (const AmbiguousCell* cell = marks[column].find_ambiguous_cell(evidence, delimiter)) {
        throw Error(format_cell_error(
            source, cell->line, column_names[column],
            fmt::format("{} could be a decimal or a number of thousands; write {}0 for a decimal, or remove the "
                        "thousands separators",
                        quote(cell->text), cell->text)));
      }
    }
  }

  std::vector<bool> find_used_columns(std::span<const std::string> declared) const {
    const std::set<std::string_view> exact_names(column_names.begin(), column_names.end());
    std::set<std::string> names(declared.begin(), declared.end());
    std::set<std::string> keys;
    for (const std::string& name : declared) {
      if (!exact_names.contains(name)) keys.insert(to_lower_case(name));
    }
    std::vector<bool> is_used;
    for (const std::string& name : column_names) {
      const auto indexed = split_indexed_name(name);
      is_used.push_back(declared.empty() || names.contains(name) ||
                        keys.contains(normalise_column_name(indexed ? indexed->first : name)));
    }
    return is_used;
  }
};

class TableConverter {
 public:
  TableConverter(std::string_view text, const std::string& source)
      : rules_(std::make_shared<TableUsageRules>(TableUsageRules{source.empty() ? "the table" : source})),
        layout_(find_layout(text, rules_->source)) {
    rules_->delimiter = layout_.delimiter;
    for (const Cell& cell : layout_.header.cells) {
      const std::string name(trim(cell.is_quoted ? cell.text : cell.text.substr(0, cell.text.find(" # "))));
      columns_.push_back({.name = name, .source = source, .line_numbers = lines_, .is_column = true});
      rules_->column_names.push_back(name);
    }
    rules_->marks.resize(columns_.size());
  }

  ParsedSource convert() {
    read_rows();
    check_column_names();
    add_matrices();
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (!columns_[column].name.empty()) add_array(std::move(columns_[column]), {column});
    }
    for (auto& [array, columns] : derived_arrays_) add_array(std::move(array), std::move(columns));
    return std::move(parsed_);
  }

 private:
  void invalidate(std::size_t column, std::size_t line, std::string_view cause) {
    DataArray& array = columns_[column];
    array.error_message = format_cell_error(array.source, line, array.name, cause);
    array.values = {};
    rules_->marks[column] = {};
  }

  /// Returns false if `cell` invalidates the column.
  bool append_cell(std::size_t column, std::string_view cell, std::size_t line) {
    const auto number = parse_cell(cell);
    if (!number || std::isnan(number->value)) {
      invalidate(column, line, describe_unreadable_cell(cell));
      return false;
    }
    columns_[column].values.push_back(number->value);
    rules_->marks[column].add(number->text, line);
    return true;
  }

  void read_rows() {
    std::vector<std::size_t> valid_columns(columns_.size());
    std::iota(valid_columns.begin(), valid_columns.end(), 0);
    const std::size_t label_count = layout_.has_row_labels ? 1 : 0;
    RowReader reader(layout_, rules_->source);
    SummaryRowDetector summary_rows;
    for (Record row; reader.read(row);) {
      lines_->push_back(row.line);
      summary_rows.add(row);
      std::erase_if(valid_columns, [&](std::size_t column) {
        return !append_cell(column, row.get_cell(column + label_count), row.line);
      });
    }
    if (lines_->empty()) throw_row_error(rules_->source, layout_.header.line, "the header has no rows under it");
    if (const auto row = summary_rows.find_labelled_row()) {
      throw_row_error(rules_->source, row->line,
                      fmt::format("the label {} marks a summary of other rows; {}", quote(row->label), kSummaryRowFix));
    }
    for (const std::size_t column : valid_columns) {
      if (!summary_rows.is_last_value_aggregate(columns_[column].values)) continue;
      invalidate(column, lines_->back(), fmt::format("it is the sum or mean of the rows above; {}", kSummaryRowFix));
    }
    parsed_.notes = reader.format_notes();
    rules_->ambiguities = reader.list_ambiguities();
  }

  /// Invalidates a name that two columns have, or that an earlier header has.
  void check_column_names() {
    std::map<std::string_view, std::size_t> name_counts;
    for (const std::string& name : rules_->column_names) ++name_counts[name];
    std::map<std::string, std::string> conflicts;
    std::set<std::string> keys;
    for (const DataArray& array : columns_) keys.insert(normalise_column_name(array.name));
    for (const InterruptedColumn& earlier : layout_.interrupted_columns) {
      DataArray array{.name = std::string(earlier.name), .source = columns_[0].source, .line_numbers = lines_};
      array.error_message = format_cell_error(
          array.source, earlier.line, array.name,
          fmt::format("{}; under the header in row {}, start each line that is not an observation with '# '",
                      describe_unreadable_cell(earlier.cell), earlier.header_line));
      const std::string key = normalise_column_name(array.name);
      if (earlier.conflicts_with_header) conflicts.try_emplace(key, array.error_message);
      if (keys.insert(key).second) derived_arrays_.emplace_back(std::move(array), std::vector<std::size_t>());
    }
    for (DataArray& array : columns_) {
      if (name_counts[array.name] > 1)
        array.error_message = array.format_location() + ": several columns have this name";
      const auto conflict = conflicts.find(normalise_column_name(array.name));
      if (conflict != conflicts.end()) array.error_message = conflict->second;
    }
  }

  /// Adds a matrix X for each complete set of columns X[1], X[2], ...
  void add_matrices() {
    std::map<std::string, std::map<std::size_t, std::size_t>> columns_by_matrix;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (const auto indexed = split_indexed_name(columns_[column].name)) {
        columns_by_matrix[indexed->first][indexed->second] = column;
      }
    }
    for (const DataArray& array : columns_) columns_by_matrix.erase(array.name);
    for (const auto& [name, columns_by_index] : columns_by_matrix) {
      const std::size_t width = columns_by_index.size();
      if (columns_by_index.begin()->first != 1 || columns_by_index.rbegin()->first != width) continue;
      DataArray matrix{.name = name, .source = columns_[0].source, .line_numbers = lines_, .is_column = true};
      std::vector<std::size_t> members;
      for (const auto& [index, column] : columns_by_index) {
        members.push_back(column);
        if (matrix.error_message.empty()) matrix.error_message = columns_[column].error_message;
      }
      for (std::size_t row = 0; row < lines_->size() && matrix.error_message.empty(); ++row) {
        for (const std::size_t column : members) matrix.values.push_back(columns_[column].values[row]);
      }
      matrix.shape = {width};
      derived_arrays_.emplace_back(std::move(matrix), std::move(members));
    }
  }

  void add_array(DataArray array, std::vector<std::size_t> columns) {
    array.shape.insert(array.shape.begin(), lines_->size());
    parsed_.add(std::move(array), {},
                [rules = rules_, columns = std::move(columns)](std::span<const std::string> declared) {
                  rules->check(columns, declared);
                });
  }

  std::shared_ptr<TableUsageRules> rules_;
  TableLayout layout_;
  std::shared_ptr<std::vector<std::size_t>> lines_ = std::make_shared<std::vector<std::size_t>>();
  /// One for each cell of the header.
  std::vector<DataArray> columns_;
  /// The matrices and the names of earlier headers, each with the indexes of its columns.
  std::vector<std::pair<DataArray, std::vector<std::size_t>>> derived_arrays_;
  ParsedSource parsed_;
};

}  // namespace

ParsedSource read_table(std::string_view text, const std::string& source) {
  return TableConverter(text, source).convert();
}

}  // namespace lockstep::data
