// The formats of checkpoints, and the fields of the types of other components that they contain.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lockstep/sampler.hpp"
#include "optimise/metric.hpp"
#include "serialisation/lanes.hpp"
#include "serialisation/sampler_fields.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::serialisation {

void visit_fields(Archive& archive, optimise::LinearMap& map);
void visit_fields(Archive& archive, optimise::Metric& metric);
void visit_fields(Archive& archive, target::GaussianSite& site);

}  // namespace lockstep::serialisation

namespace lockstep::mcmc {

/// Increment it with any change to a `visit_fields` of this component, or to the transitions that a state produces.
/// A run with another version is continued by a new warm-up from its last draws, so no reader of old versions exists.
inline constexpr std::uint64_t kCheckpointVersion = 2;
inline constexpr serialisation::Format kWarmupCheckpoint{"warm-up checkpoint", kCheckpointVersion};
inline constexpr serialisation::Format kSamplerCheckpoint{"sampler checkpoint", kCheckpointVersion};

/// Visits `report` including its history.
void visit_report(serialisation::Archive& archive, SamplerReport& report);

/// Writes `model_dimension`, or throws Error if the stored dimension differs from it.
void visit_dimension(serialisation::Archive& archive, std::size_t model_dimension);

}  // namespace lockstep::mcmc
