// Recognises rows that start with a label for which the header has no name, as R writes them.
#pragma once

#include <optional>
#include <span>

#include "io/data/table/layout.hpp"

namespace lockstep::data {

struct RowLabels {
  bool is_present = false;
  std::optional<TableAmbiguity> ambiguity;
};

/// `rows` are the first rows under `header`.
RowLabels find_row_labels(const Record& header, std::span<const Record> rows, Delimiter delimiter);

}  // namespace lockstep::data
