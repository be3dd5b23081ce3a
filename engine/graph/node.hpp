// The 16-byte record of one operation of a graph.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "graph/op.hpp"

namespace lockstep::graph {

/// The index of a node in its graph. Node 0 is the constant 0, and stands for "no node".
using NodeId = std::uint32_t;

struct Node {
  Op op;
  /// For kApply and kApplyWhere, the index of the Function in the graph.
  std::uint16_t function_index;
  /// The operands of a scalar operation, padded with 0. The other operations pack the fields below into it.
  std::array<NodeId, 3> operands;

  /// `origin` identifies the data that `value` came from, and is 0 for a literal.
  static Node make_constant(double value, std::uint32_t origin = 0) {
    const auto bits = std::bit_cast<std::array<NodeId, 2>>(value);
    return {Op::kConstant, 0, {origin, bits[0], bits[1]}};
  }

  /// For kInput.
  std::uint32_t get_input_index() const { return operands[0]; }
  /// For kConstant.
  std::uint32_t get_origin() const { return operands[0]; }
  double get_constant() const { return std::bit_cast<double>(std::array{operands[1], operands[2]}); }
  /// For kDot and kCall.
  std::uint32_t get_list_index() const { return operands[0]; }
  /// For kDot.
  std::uint32_t get_coefficient_offset() const { return operands[1]; }
  /// For kCall.
  std::uint32_t get_routine_index() const { return operands[1]; }

  // Element by element, because the comparison of std::array calls memcmp.
  bool operator==(const Node& other) const {
    return operands[0] == other.operands[0] && operands[1] == other.operands[1] && operands[2] == other.operands[2] &&
           op == other.op && function_index == other.function_index;
  }
};

/// Combines `value` with a running `hash`.
constexpr std::uint64_t combine_hash(std::uint64_t hash, std::uint64_t value) {
  const std::uint64_t product = (hash ^ value) * 0x9e3779b97f4a7c15;
  return (product ^ (product >> 32)) * 0xd6e8feb86659fd93 + 1;
}

}  // namespace lockstep::graph
