// Detects rows of totals or statistics, which must not be read as observations.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "io/data/table/records.hpp"

namespace lockstep::data {

struct SummaryRow {
  std::size_t line = 0;
  std::string label;
};

class SummaryRowDetector {
 public:
  void add(const Record& row);

  /// The first row that is labelled as a total, or as a statistic that only such rows follow and no earlier row has.
  std::optional<SummaryRow> find_labelled_row() const;
  /// Whether the first cell of the last row is the only empty one or the only name in its column, and the
  /// last of a column's `values` is the sum or the mean of the others.
  bool is_last_value_aggregate(std::span<const double> values) const;

 private:
  std::set<std::string> seen_labels_;
  std::optional<SummaryRow> first_total_;
  /// The first of the final rows that each have a label not seen before.
  std::optional<SummaryRow> trailing_statistic_;
  bool has_row_without_total_ = false;
  /// Bit sets of the kinds of first cell.
  unsigned earlier_kinds_ = 0;
  unsigned last_kind_ = 0;
};

}  // namespace lockstep::data
