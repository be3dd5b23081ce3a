// The hierarchy of a traced posterior: its group-level coordinates, and its density in standardised coordinates.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "model/hierarchy.hpp"
#include "model/log_density.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::model {

class DefinedModel;

class TracedHierarchy final : public target::Hierarchy {
 public:
  /// `posterior` must be symbolic, and `priors` belong to its graph, which no kernel may consume.
  TracedHierarchy(const DefinedModel& model, LogDensity::Expression posterior, std::vector<GroupLevelPrior> priors)
      : model_(model), posterior_(std::move(posterior)), priors_(std::move(priors)) {}

  GroupLevelCoordinates find_group_level_coordinates() const override;
  target::NonCentredTarget make_non_centred_target(std::span<const target::GaussianSite> sites) const override;

 private:
  const DefinedModel& model_;
  LogDensity::Expression posterior_;
  std::vector<GroupLevelPrior> priors_;
};

}  // namespace lockstep::model
