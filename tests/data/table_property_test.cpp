// Random tables in every dialect give their original values or an Error, and clean ones give no Error.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "lockstep/data.hpp"
#include "lockstep/error.hpp"

namespace lockstep {
namespace {

struct GeneratedTable {
  std::string text;
  std::vector<std::string> declared;
  /// One column for each of `declared`.
  std::vector<std::vector<double>> expected;
};

class TableGenerator {
 public:
  /// A table that `is_awkward` has labels, titles and footers that may make it ambiguous.
  TableGenerator(unsigned seed, bool is_awkward) : random_(seed), is_awkward_(is_awkward) {}

  GeneratedTable generate() {
    delimiter_ = pick({",", ", ", ";", "\t", "|", " ", "   "});
    newline_ = pick({"\n", "\r\n", "\r"});
    has_decimal_commas_ = flip(4);
    quotes_everything_ = flip(5);
    const bool has_row_labels = flip(6);
    quotes_text_ = flip(2) || (has_row_labels && !is_awkward_);

    std::vector<std::string> names = {"x", "y", "label", "unused"};
    std::ranges::shuffle(names, random_);
    std::erase_if(names, [this](const std::string& name) { return name != "y" && flip(3); });
    GeneratedTable table;
    std::vector<std::string> header;
    for (const std::string& name : names) {
      header.push_back(format_text(name));
      if (name == "x" || name == "y") table.declared.push_back(name);
    }
    table.expected.resize(table.declared.size());

    append_titles();
    append_line(join(header));
    const std::size_t row_count = 1 + random_() % 6;
    for (std::size_t row = 0; row < row_count; ++row) {
      std::vector<std::string> cells;
      if (has_row_labels) cells.push_back(format_text(std::to_string(row + 1)));
      auto column = table.expected.begin();
      for (const std::string& name : names) {
        cells.push_back(name == "label"    ? format_text(generate_label())
                        : name == "unused" ? generate_unused_cell()
                                           : generate_number(*column++));
      }
      append_line(join(cells));
      if (flip(8)) append_line(pick({"", "# checked", "# gain changed, to 5", "#---", "# say \"when"}));
    }
    if (is_awkward_ && flip(4)) append_footer(names);
    table.text = std::move(text_);
    return table;
  }

 private:
  bool flip(unsigned odds) { return random_() % odds == 0; }
  std::string pick(std::initializer_list<const char*> options) { return options.begin()[random_() % options.size()]; }
  void append_line(const std::string& line) { text_ += line + newline_; }
  std::string join(const std::vector<std::string>& cells) const { return fmt::to_string(fmt::join(cells, delimiter_)); }

  std::string format_cell(const std::string& cell, bool is_quoted) const {
    const bool is_spaced = delimiter_[0] == ' ';
    is_quoted = is_quoted || quotes_everything_ || cell.find_first_of("\"\n") != std::string::npos ||
                cell.find(delimiter_[0]) != std::string::npos ||
                (is_spaced && (cell.empty() || cell.find('\t') != std::string::npos));
    if (!is_quoted) return cell;
    std::string quoted = "\"";
    for (const char character : cell) quoted.append(character == '"' ? 2 : 1, character);
    return quoted + '"';
  }
  std::string format_text(const std::string& cell) const { return format_cell(cell, quotes_text_); }

  std::string generate_label() {
    if (!is_awkward_) return pick({"a", "B7", "north east", "Smith, J", "2024-01-05", "é"});
    return pick({"a",   "",     "#2",    "#b", "#N/A", "7",        "1,2",        "1.234",    "x",   "y",      "a;b",
                 "a|5", "a\t5", "run 5", "NA", "true", "5\" disk", "two\nlines", "1,2\n3,4", "Max", "Run #5", "y,x"});
  }

  std::string generate_unused_cell() {
    return format_cell(is_awkward_ ? pick({"1", "2", "0,5", "0.5", "1,234", "", "NA", "#NV"}) : pick({"1", "0.5"}),
                       false);
  }

  /// Three decimals can be mistaken for a group of thousands.
  std::string generate_number(std::vector<double>& column) {
    const int decimal_count = static_cast<int>(random_() % (is_awkward_ ? 4 : 3));
    const double value =
        flip(4) ? static_cast<double>(column.size() + 1) : (static_cast<double>(random_() % 40000) - 9000) / 997;
    std::string text = fmt::format("{:.{}f}", value, decimal_count);
    column.push_back(std::stod(text));
    if (has_decimal_commas_) std::ranges::replace(text, '.', ',');
    return format_cell(text, false);
  }

  void append_titles() {
    for (auto count = random_() % 3; count > 0; --count) {
      append_line(is_awkward_ ? pick({"y against x", "Run,5", "Run;5", "Run 5", "x,position", "2024", "N = 3", "a|b",
                                      "Date: Jan 5, 2024", "# y x", "#1,2", "\"Results\"", ""})
                              : pick({"Results", "Results of the second run, final", "# exported 2024-01-05", ""}));
    }
  }

  void append_footer(const std::vector<std::string>& names) {
    std::vector<std::string> cells(names.size(), "30");
    if (flip(2)) append_line("");
    if (flip(3)) {
      // Between spaces, "3 rows" would be a valid row.
      append_line(pick({"Source: the laboratory", delimiter_[0] == ' ' ? "(3 rows)" : "3 rows", "End"}));
    } else if (flip(2)) {
      const auto label = std::ranges::find(names, "label");
      cells[label == names.end() ? 0 : label - names.begin()] = pick({"Total", "Sum", "mean"});
      append_line(join(cells));
    } else {
      append_line("statistic" + delimiter_ + join(names));
      append_line("fit" + delimiter_ + join(cells));
    }
  }

  std::mt19937 random_;
  bool is_awkward_;
  std::string delimiter_;
  std::string newline_;
  bool has_decimal_commas_ = false;
  bool quotes_everything_ = false;
  bool quotes_text_ = false;
  std::string text_;
};

/// Returns the message of the Error, or an empty string if the values were read and compared.
std::string read_and_compare(const GeneratedTable& table) {
  std::vector<std::vector<double>> actual;
  try {
    const Data data = Data::from_table(table.text);
    for (const std::string& name : table.declared) actual.push_back(data.at(name, table.declared).values);
  } catch (const Error& error) {
    return error.what();
  }
  EXPECT_EQ(actual, table.expected) << ::testing::PrintToString(table.text);
  return "";
}

constexpr unsigned kTableCount = 4000;

TEST(RandomTables, CleanOnesGiveTheirValues) {
  for (unsigned seed = 0; seed < kTableCount; ++seed) {
    const GeneratedTable table = TableGenerator(seed, false).generate();
    EXPECT_EQ(read_and_compare(table), "") << ::testing::PrintToString(table.text);
  }
}

TEST(RandomTables, AwkwardOnesGiveTheirValuesOrAnError) {
  unsigned read_count = 0;
  for (unsigned seed = 0; seed < kTableCount; ++seed) {
    read_count += read_and_compare(TableGenerator(seed, true).generate()).empty() ? 1 : 0;
  }
  EXPECT_GT(read_count, kTableCount / 2);
}

}  // namespace
}  // namespace lockstep
