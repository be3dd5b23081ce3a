// A coordinate x with location m, scale s and the Gaussian site exp(b x − p x² / 2) is written as m + s r, with the
// residual r = s (b − p m) / k + z / √k for k = 1 + s² p. Since m and s may depend on other group-level coordinates,
// the map is triangular in a topological order.
#include "model/hierarchy.hpp"

#include <utility>

#include "math/family.hpp"

namespace lockstep::model {

using graph::NodeId;
using graph::Op;

std::vector<GroupLevelPrior> find_group_level_priors(const graph::Graph& graph, const FactorList& factors) {
  std::vector<GroupLevelPrior> priors;
  std::vector<bool> has_prior(graph.get_input_count());
  for (const DistributionCall& call : factors.calls) {
    if (call.family == nullptr || call.function != DistributionCall::Function::kDensity || !call.is_unconditional)
      continue;
    const std::optional<std::size_t> location_index = call.family->location_index;
    if (!location_index) continue;
    const Real variate = factors.get_variate(call).scalar();
    const Distribution distribution = factors.get_distribution(call);
    const Real scale = distribution.arguments[*location_index + 1].scalar();
    if (variate.is_known() || scale.is_known()) continue;
    const graph::Node* node = &graph[graph::get_node_id(variate)];
    if (call.family->is_location_of_log) {
      if (node->op != Op::kExp) continue;
      node = &graph[graph.get_operands(*node)[0]];
    }
    if (node->op != Op::kInput || has_prior[node->get_input_index()]) continue;
    has_prior[node->get_input_index()] = true;
    priors.push_back({node->get_input_index(), variate, distribution.arguments[*location_index].scalar(), scale,
                      distribution, call.value});
  }
  return priors;
}

Standardiser::Standardiser(const graph::Graph& source, std::span<const GroupLevelPrior> priors,
                           std::span<const target::GaussianSite> sites)
    : source_(source), sites_(sites), priors_(source.get_input_count()), visit_states_(source.size()) {
  for (const GroupLevelPrior& prior : priors) priors_[prior.coordinate] = &prior;
  for (NodeId id = 1; id < source.size(); ++id) {
    if (source[id].op == Op::kInput) order_dependencies(id);
  }
}

std::vector<NodeId> Standardiser::get_dependencies(NodeId id) const {
  const graph::Node& node = source_[id];
  if (node.op != Op::kInput) {
    const std::span<const NodeId> operands = source_.get_operands(node);
    return {operands.begin(), operands.end()};
  }
  std::vector<NodeId> dependencies;
  if (const GroupLevelPrior* prior = priors_[node.get_input_index()]) {
    dependencies.push_back(graph::get_node_id(prior->scale));
    if (!prior->location.is_known()) dependencies.push_back(graph::get_node_id(prior->location));
  }
  return dependencies;
}

// A depth-first search with an explicit stack, since a random walk may be a million coordinates deep.
void Standardiser::order_dependencies(NodeId root) {
  struct Frame {
    NodeId id;
    std::vector<NodeId> pending_dependencies;
  };
  std::vector<Frame> stack;
  const auto push = [&](NodeId id) {
    visit_states_[id] = VisitState::kOnStack;
    stack.push_back({id, get_dependencies(id)});
  };
  if (visit_states_[root] == VisitState::kUnvisited) push(root);
  while (!stack.empty()) {
    Frame& top = stack.back();
    if (top.pending_dependencies.empty()) {
      visit_states_[top.id] = VisitState::kOrdered;
      order_.push_back(top.id);
      stack.pop_back();
      continue;
    }
    const NodeId next = top.pending_dependencies.back();
    top.pending_dependencies.pop_back();
    if (visit_states_[next] == VisitState::kUnvisited) {
      push(next);
    } else if (visit_states_[next] == VisitState::kOnStack) {
      // The priors form a cycle, which is broken by not transforming its latest coordinate.
      for (; source_[stack.back().id].op != Op::kInput; stack.pop_back()) {
        visit_states_[stack.back().id] = VisitState::kUnvisited;
      }
      priors_[source_[stack.back().id].get_input_index()] = nullptr;
      stack.back().pending_dependencies.clear();
    }
  }
}

Standardiser::Image Standardiser::transform(std::vector<Real> coordinates, Direction direction) const {
  Image image{.coordinates = std::move(coordinates)};
  image.residuals.resize(image.coordinates.size());
  // The value of each node of `source_` at the model's coordinates.
  std::vector<Real> values(source_.size());
  const auto get_value = [&](Real x) { return x.is_known() ? x : values[graph::get_node_id(x)]; };
  // Returns the model's coordinate `i`.
  const auto transform_coordinate = [&](std::size_t i) {
    const Real input = image.coordinates[i];
    if (priors_[i] == nullptr) return input;
    const auto [precision, slope] = sites_[i];
    const Real location = get_value(priors_[i]->location);
    const Real scale = get_value(priors_[i]->scale);
    const Real residual_precision = 1 + square(scale) * precision;
    const Real residual_sd = 1 / sqrt(residual_precision);
    const Real residual_mean = scale * (slope - precision * location) * square(residual_sd);
    image.log_jacobian += log(scale) - 0.5 * log(residual_precision);
    if (direction == Direction::kToStandard) {
      image.coordinates[i] = ((input - location) / scale - residual_mean) / residual_sd;
      return input;
    }
    const Real residual = residual_mean + residual_sd * input;
    image.residuals[i] = residual;
    image.coordinates[i] = location + scale * residual;
    return image.coordinates[i];
  };
  for (const NodeId id : order_) {
    if (source_[id].op == Op::kInput) {
      values[id] = transform_coordinate(source_[id].get_input_index());
    } else {
      graph::copy_node(source_, id, values);
    }
  }
  return image;
}

}  // namespace lockstep::model
