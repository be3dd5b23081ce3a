// The shape of an expression: its operations, with every leaf replaced by a column of a table.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "graph/op.hpp"

namespace lockstep::compiler {

struct ShapeNode {
  enum class Kind : std::uint8_t {
    /// An input of the graph or a stored value.
    kOperandColumn,
    kConstantColumn,
    /// One row of a matrix product that is fused into the expression.
    kProductColumn,
    kOperation,
  };

  Kind kind;

  // For kOperation: a scalar operation, the index of its Function in the graph, and indices of earlier shape nodes.
  graph::Op op{};
  std::uint16_t function_index = 0;
  std::array<std::uint16_t, 3> operands{};

  /// For the other kinds: the index among the columns of that kind.
  std::uint16_t column = 0;
  /// For kProductColumn: the graph's list of the nodes that the matrix multiplies.
  std::uint32_t list_index = 0;

  /// The record has no padding, so these two words serve for comparison and hashing.
  std::array<std::uint64_t, 2> get_words() const { return std::bit_cast<std::array<std::uint64_t, 2>>(*this); }
  bool operator==(const ShapeNode& other) const {
    return get_words()[0] == other.get_words()[0] && get_words()[1] == other.get_words()[1];
  }
};

/// In topological order. The last node is the root.
using Shape = std::vector<ShapeNode>;

}  // namespace lockstep::compiler
