// The result of the compiler: a machine-independent program of loops and array operations over slots.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "compiler/loop.hpp"
#include "compiler/options.hpp"

namespace lockstep::compiler {

/// A known matrix times the values in `operand_slots`.
struct MatrixProduct {
  std::vector<Slot> operand_slots;
  /// Row-major, with one column for each operand.
  std::vector<double> coefficients;
};

/// The loops over the rows of one table.
struct TableLoops {
  Table table;
  /// Whether the loops become machine code. Only a native loop has tiles or more than one chunk.
  bool is_native;
  /// For a table of terms, it also computes the derivatives.
  Loop forward;
  /// Only for a table of stored values in a program with a gradient.
  std::optional<Loop> reverse;
  /// These fill the first tiles of `forward`.
  std::vector<MatrixProduct> fused_products;
  /// The rows are split into this many equal chunks, which may run in parallel and are summed in order.
  std::size_t chunk_count = 1;

  /// The counted cost of one row of `forward` with its fused products.
  double compute_forward_row_cost(OutputMask requested) const;
};

/// A matrix product whose rows are stored in consecutive slots.
struct StoredProduct {
  MatrixProduct product;
  Slot first_result;
  std::size_t result_count;
};

/// A call whose outputs are stored in consecutive slots.
struct RoutineCall {
  std::shared_ptr<const graph::Routine> routine;
  std::vector<Slot> operand_slots;
  Slot first_result;
  std::size_t result_count;
};

/// What one ExpressionGroup compiles to.
using CompiledGroup = std::variant<TableLoops, StoredProduct, RoutineCall>;

struct LoopProgram {
  std::vector<CompiledGroup> groups;
  /// The stored values in dependence order, and then the terms.
  std::vector<RowRange> forward_pass;
  /// The stored values in reverse order. It runs after `forward_pass` if the gradient is requested.
  std::vector<RowRange> reverse_pass;
  bool has_gradient = false;

  /// The inputs take the first slots.
  std::size_t input_count = 0;
  /// The array of adjoints has one further slot, which holds the sum.
  Slot slot_count = 0;
  std::vector<ConstantSlot> constants;
  std::vector<Slot> output_slots;
  /// The part of the sum that depends on no input.
  double sum_offset = 0;
};

/// The program of a log density. Its summands may be reordered and merged.
LoopProgram compile_sum(Graph graph, Real sum, const Options& options = {});
/// The program that stores `outputs`. It has no gradient.
LoopProgram compile_outputs(const Graph& graph, std::span<const Real> outputs, const Options& options = {});

}  // namespace lockstep::compiler
