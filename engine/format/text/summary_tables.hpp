// The parts of a summary's text, which the report arranges differently from `to_table`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "lockstep/summary.hpp"

namespace lockstep::format {

/// At most `max_count` elements, in their order. It selects the slowest, then the first element of each variable, then
/// the second of each, and so on.
std::vector<const ElementSummary*> select_elements(const Summary& summary, std::size_t max_count);

/// The description of the run and the tables, without the verdict.
std::string format_summary_tables(const Summary& summary, TableFormat format, std::size_t max_row_count);
/// One sentence of plain text.
std::string describe_verdict(const Summary& summary);

}  // namespace lockstep::format
