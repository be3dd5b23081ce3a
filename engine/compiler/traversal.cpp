// Counting uses in one reverse sweep.
#include "compiler/traversal.hpp"

#include <algorithm>
#include <vector>

namespace lockstep::compiler {

UseCounts count_uses(const Graph& graph, std::span<const NodeId> roots) {
  UseCounts use_counts(graph.size());
  std::vector<bool> is_list_visited(graph.get_list_count());
  const auto add_use = [&](NodeId id) { use_counts[id] += use_counts[id] < kMaxUseCount; };
  std::ranges::for_each(roots, add_use);
  for (auto id = static_cast<NodeId>(graph.size() - 1); id > 0; --id) {
    poll_cancellation(id);
    if (use_counts[id] == 0) continue;
    const Node& node = graph[id];
    if (!has_operand_list(node.op)) {
      std::ranges::for_each(graph.get_operands(node), add_use);
    } else if (!is_list_visited[node.get_list_index()]) {
      is_list_visited[node.get_list_index()] = true;
      for (const NodeId operand : graph.get_operands(node)) use_counts[operand] = kMaxUseCount;
    }
  }
  return use_counts;
}

}  // namespace lockstep::compiler
