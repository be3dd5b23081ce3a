// The body of a loop over the rows of a table, in scalar operations. Both the emitter and the interpreter take this
// form.
#pragma once

#include <optional>
#include <vector>

#include "compiler/table.hpp"

namespace lockstep::compiler {

/// The results that an evaluation requests.
using OutputMask = std::uint8_t;
inline constexpr OutputMask kValue = 1;
inline constexpr OutputMask kGradient = 2;
inline constexpr OutputMask kValueAndGradient = kValue | kGradient;

/// A few tiles of this many rows, and the same rows of a matrix, fit the first-level cache.
inline constexpr std::size_t kTileRowCount = 64;

/// A write to memory.
struct Sink {
  Address address;
  NodeId node;
  /// Whether it adds to the contents of `address`, or overwrites them.
  bool accumulates;
  /// It is executed if any of these results is requested.
  OutputMask required_for;
};

struct Loop {
  /// It has no array operations.
  Graph graph;
  /// The address of each input of `graph`.
  std::vector<Address> sources;
  /// Executed in order, after all sources have been read.
  std::vector<Sink> sinks;
  /// Whether the rows run from last to first.
  bool is_reverse = false;
  /// Whether every operation must be rounded as written.
  bool is_exact = false;
  /// Whether no division may become a multiplication by a reciprocal.
  bool keeps_divisions = false;

  /// A sink whose address is that of a source in the next row, so that the value can stay in a register.
  struct CarriedValue {
    std::size_t source_index;
    std::size_t sink_index;
  };
  std::optional<CarriedValue> carried_value;

  /// The first tiles hold the rows of the fused matrix products, which the loop replaces by their adjoints. Then each
  /// weight here has a tile of numbers whose logs, times the weight, remain to be added to the sum.
  std::vector<double> log_weights;

  /// For each node, the results that depend on it.
  std::vector<OutputMask> required_for;
  /// For each node, whether it is equal in all rows.
  std::vector<bool> is_invariant;

  /// The counted cost of one row.
  double compute_row_cost(OutputMask requested) const;
};

/// Stores the value of each row.
Loop make_forward_loop(const Graph& graph, const ExpressionGroup& group, const Table& table);
/// Propagates the adjoint of each row to its operands, and resets it to 0.
Loop make_reverse_loop(const Graph& graph, const ExpressionGroup& group, const Table& table);
/// Adds each row to the sum, and its derivatives to the adjoints. With `defer_logs`, the arguments of summed logs are
/// written to tiles, so that the log of their product can be taken.
Loop make_term_loop(const Graph& graph, const ExpressionGroup& group, const Table& table, bool with_gradient,
                    bool defer_logs);

}  // namespace lockstep::compiler
