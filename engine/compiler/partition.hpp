// The partition of a graph into fused expressions. Each is a term of the sum, or a value stored for others to read.
#pragma once

#include <span>

#include "compiler/traversal.hpp"

namespace lockstep::compiler {

struct NodeFlags {
  /// The node is the root of an expression whose value is stored in a slot.
  bool is_stored : 1;
  /// The node is the root of a term.
  bool is_term : 1;
  /// The node has a path to a result on which no operation can discard its value.
  bool is_always_used : 1;
  /// The node must be rounded exactly as written, because it feeds a floor or a test for equality.
  bool is_exact : 1;
};

/// Returns the flags of each node.
FlatArray<NodeFlags> partition_graph(const Graph& graph, std::span<const NodeId> terms,
                                     std::span<const NodeId> outputs);

}  // namespace lockstep::compiler
