// Finds the group-level coordinates of a model, and standardises them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "model/factors.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::model {

/// A location-scale density of one coordinate, whose scale depends on parameters.
struct GroupLevelPrior {
  std::size_t coordinate = 0;
  /// The coordinate, or its exponential for a distribution such as the lognormal.
  Real variate;
  Real location;
  Real scale;
  /// Its arguments are scalars.
  Distribution distribution;
  Real log_density;
};

/// The first unconditional group-level prior of each coordinate that has one.
std::vector<GroupLevelPrior> find_group_level_priors(const graph::Graph& graph, const FactorList& factors);

/// Records, in the current graph, the change of coordinates for the group-level priors of another graph.
class Standardiser {
 public:
  enum class Direction : bool { kToModel, kToStandard };
  struct Image {
    std::vector<Real> coordinates;
    /// log |∂ model / ∂ standard|
    Real log_jacobian;
    /// For Direction::kToModel, (x − location) / scale of each standardised coordinate x. The prior uses this value,
    /// since x rounds to its location where the scale is small.
    std::vector<std::optional<Real>> residuals;
  };

  /// All arguments must outlive the standardiser.
  Standardiser(const graph::Graph& source, std::span<const GroupLevelPrior> priors,
               std::span<const target::GaussianSite> sites);

  Image transform(std::vector<Real> coordinates, Direction direction) const;

 private:
  enum class VisitState : std::uint8_t { kUnvisited, kOnStack, kOrdered };

  void order_dependencies(graph::NodeId root);
  std::vector<graph::NodeId> get_dependencies(graph::NodeId id) const;

  const graph::Graph& source_;
  std::span<const target::GaussianSite> sites_;
  /// By coordinate. Null for a coordinate that is not transformed.
  std::vector<const GroupLevelPrior*> priors_;
  std::vector<VisitState> visit_states_;
  std::vector<graph::NodeId> order_;
};

}  // namespace lockstep::model
