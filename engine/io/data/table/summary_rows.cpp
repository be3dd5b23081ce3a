// Detects rows of totals or statistics, which must not be read as observations.
#include "io/data/table/summary_rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "io/data/table/cells.hpp"
#include "io/data/text.hpp"

namespace lockstep::data {
namespace {

enum class LabelKind : std::uint8_t { kOrdinary, kStatistic, kTotal };

constexpr unsigned kEmptyCell = 1;
constexpr unsigned kValueCell = 2;
constexpr unsigned kNameCell = 4;

constexpr std::string_view kTotalLabels[] = {
    "total",  "totals",    "subtotal",    "grand total",    "sum",   "summe", "zwischensumme", "gesamt", "ergebnis",
    "totale", "insgesamt", "gesamtsumme", "gesamtergebnis", "somme", "somma", "suma",          "soma",   "totaal",
    "totalt", "summa",     "razem",       "Итого",          "合计",  "总计",  "合計",          "Σ",      "∑"};
/// These are also plausible categories or personal names, so they count only at the end of the table.
constexpr std::string_view kStatisticLabels[] = {
    "mean",     "average", "avg",     "median",     "sd",    "std",      "stdev",
    "variance", "count",   "min",     "max",        "all",   "overall",  "summary",
    "minimum",  "maximum", "moyenne", "mittelwert", "media", "promedio", "durchschnitt"};

LabelKind classify_word(std::string_view word) {
  if (std::ranges::count(kTotalLabels, word) > 0) return LabelKind::kTotal;
  return std::ranges::count(kStatisticLabels, word) > 0 ? LabelKind::kStatistic : LabelKind::kOrdinary;
}

/// In the first cell of a row, a phrase that starts or ends with a known word also counts, such as "Total (n = 5)".
LabelKind classify_label(std::string_view cell, bool is_first_cell) {
  const std::string label = to_lower_case(cell.substr(0, cell.find_last_not_of(":.,= ") + 1));
  const LabelKind kind = classify_word(label);
  if (kind != LabelKind::kOrdinary || !is_first_cell) return kind;
  constexpr std::string_view kWordSeparators = " _-(:";
  const std::string_view phrase = label;
  const LabelKind first_kind = classify_word(phrase.substr(0, phrase.find_first_of(kWordSeparators)));
  const LabelKind last_kind = classify_word(phrase.substr(phrase.find_last_of(kWordSeparators) + 1));
  return std::min(std::max(first_kind, last_kind), LabelKind::kStatistic);
}

}  // namespace

void SummaryRowDetector::add(const Record& row) {
  earlier_kinds_ |= last_kind_;
  last_kind_ = row.get_cell(0).empty() ? kEmptyCell : is_value(row.get_cell(0)) ? kValueCell : kNameCell;

  bool is_total = false;
  bool has_new_label = false;
  for (std::size_t i = 0; i < row.filled_count; ++i) {
    const std::string_view cell = row.cells[i].text;
    if (cell.empty() || is_digit(cell.front()) || cell.front() == '-') continue;
    const LabelKind kind = classify_label(cell, i == 0);
    if (kind == LabelKind::kOrdinary) continue;
    is_total = is_total || kind == LabelKind::kTotal;
    has_new_label = seen_labels_.emplace(cell).second || has_new_label;
    if (!trailing_statistic_) trailing_statistic_ = {row.line, std::string(cell)};
    if (!first_total_ && is_total) first_total_ = {row.line, std::string(cell)};
  }
  if (!is_total) has_row_without_total_ = true;
  // A label that repeats is a category.
  if (!has_new_label) trailing_statistic_.reset();
}

std::optional<SummaryRow> SummaryRowDetector::find_labelled_row() const {
  return first_total_ && has_row_without_total_ ? first_total_ : trailing_statistic_;
}

bool SummaryRowDetector::is_last_value_aggregate(std::span<const double> values) const {
  if (values.size() < 3 || last_kind_ == kValueCell || (earlier_kinds_ & last_kind_) != 0) return false;
  // A spreadsheet shows an aggregate rounded, commonly to 4 significant digits or more.
  constexpr double kRelativeTolerance = 5e-4;
  const double sum = std::accumulate(values.begin(), values.end() - 1, 0.0);
  const auto is_last_value = [&](double aggregate) {
    return std::abs(values.back() - aggregate) < kRelativeTolerance * std::abs(aggregate);
  };
  return is_last_value(sum) || is_last_value(sum / static_cast<double>(values.size() - 1));
}

}  // namespace lockstep::data
