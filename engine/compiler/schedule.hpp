// The order in which stored values are computed.
#pragma once

#include <vector>

#include "compiler/expression_groups.hpp"

namespace lockstep::compiler {

/// Consecutive rows of one group, which run in order.
struct RowRange {
  std::size_t group_index;
  std::size_t first_row;
  std::size_t row_count;
  /// Whether a row reads a value that an earlier row of the range has stored.
  bool has_loop_carried_dependence = false;
};

/// Returns few, long ranges that compute every stored value after its operands, and permutes the rows of `groups` to
/// match. The groups of terms are left out.
std::vector<RowRange> schedule_stored_values(const Graph& graph, std::vector<ExpressionGroup>& groups);

}  // namespace lockstep::compiler
