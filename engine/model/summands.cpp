// Weights propagate from the newest node to the oldest, so that a shared partial sum is decomposed only once.
#include "model/summands.hpp"

#include <algorithm>
#include <map>

namespace lockstep::model {

std::vector<Summand> find_summands(const graph::Graph& graph, Real sum, const std::function<bool(Real)>& is_atomic) {
  using graph::Op;
  if (sum.is_known()) return {{sum, 1}};
  std::vector<Summand> summands;
  std::map<graph::NodeId, double, std::greater<>> pending{{graph::get_node_id(sum), 1}};
  while (!pending.empty()) {
    const auto [id, weight] = *pending.begin();
    pending.erase(pending.begin());
    const graph::Node& node = graph[id];
    const bool is_sum = node.op == Op::kAdd || node.op == Op::kSub || node.op == Op::kNeg;
    if (!is_sum || (is_atomic && is_atomic(graph.get_real(id)))) {
      summands.push_back({graph.get_real(id), weight});
      continue;
    }
    const auto operands = graph.get_operands(node);
    pending[operands[0]] += node.op == Op::kNeg ? -weight : weight;
    if (node.op != Op::kNeg) pending[operands[1]] += node.op == Op::kSub ? -weight : weight;
  }
  std::ranges::reverse(summands);
  return summands;
}

}  // namespace lockstep::model
