// The fields of the public types of lockstep/sampler.hpp, which both the run file's JSON and checkpoints contain.
#pragma once

#include "lockstep/sampler.hpp"
#include "serialisation/archive.hpp"

namespace lockstep::serialisation {

/// Omits `custom_proposal`, which is code.
void visit_fields(Archive& archive, SamplerOptions& options);
void visit_fields(Archive& archive, WarmupRound& round);
void visit_fields(Archive& archive, WarmupIssue& issue);
/// Omits `history`, which has datasets of its own in a run file.
void visit_fields(Archive& archive, SamplerReport& report);

}  // namespace lockstep::serialisation
