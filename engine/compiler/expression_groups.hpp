// Expressions of equal shape, gathered into a table with one row for each.
#pragma once

#include <span>
#include <vector>

#include "compiler/partition.hpp"
#include "compiler/shape.hpp"

namespace lockstep::compiler {

/// A row-major matrix.
template <class T>
struct Columns {
  std::size_t column_count = 0;
  std::vector<T> cells;

  std::span<const T> get_row(std::size_t row) const {
    return std::span(cells).subspan(row * column_count, column_count);
  }
  T get_cell(std::size_t row, std::size_t column) const { return cells[row * column_count + column]; }
};

struct ExpressionGroup {
  enum class Kind : std::uint8_t {
    /// Each row is added to the sum.
    kTerms,
    /// Each row is stored in a slot.
    kStored,
    /// The stored rows of a matrix times one list.
    kProduct,
    /// The outputs of one call of a routine.
    kCall,
  };

  Kind kind;
  /// For kTerms and kStored.
  Shape shape;
  /// For kProduct, the kDot node of the first row. For kCall, the kCall node.
  Node array_node{};
  /// Whether a select may discard the value of some row.
  bool is_guarded = false;
  /// Whether some row has a node with NodeFlags::is_exact.
  bool is_exact = false;
  /// Whether no division may become a multiplication by a reciprocal.
  bool keeps_divisions = false;

  /// The node that each row computes.
  std::vector<NodeId> roots;
  Columns<NodeId> operands;
  Columns<double> constants;
  /// kDot nodes.
  Columns<NodeId> products;

  std::size_t get_row_count() const { return roots.size(); }
  bool has_shape() const { return kind == Kind::kTerms || kind == Kind::kStored; }
};

std::vector<ExpressionGroup> group_expressions(const Graph& graph, const FlatArray<NodeFlags>& flags);

}  // namespace lockstep::compiler
