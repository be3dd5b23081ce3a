// The observations of a model, and the computations that replace or simulate them.
#pragma once

#include <lockstep/builder.hpp>
#include <span>
#include <vector>

#include "model/factors.hpp"
#include "model/model_core.hpp"
#include "model/split.hpp"
#include "model/trace.hpp"

namespace lockstep::model {

/// `trace` must be symbolic, and `classified` computed from its `factors`.
Observations build_observations(const Trace& trace, const FactorList& factors, const ClassifiedFactors& classified,
                                std::span<const Data> data_sets);

/// Records the likelihood with a new input of the graph in place of each element of Observations::values. Throws Error
/// if the likelihood is not a product of distributions of data.
Real record_likelihood_of_inputs(const FactorList& factors, const ClassifiedFactors& classified);

}  // namespace lockstep::model
