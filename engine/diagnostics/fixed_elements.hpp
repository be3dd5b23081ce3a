// Tells an element that a constraint fixes from a parameter that never moved.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diagnostics/diagnosis.hpp"
#include "lockstep/model.hpp"

namespace lockstep::diagnostics {

enum class Freedom : std::uint8_t {
  kFixed,    ///< constant by construction
  kFree,     ///< a continuous parameter, by the run's record
  kUnknown,  ///< the run does not record its constraints, and the draws match none
};

/// Whether the draws are equal but for rounding errors, including those that a transform has amplified.
bool has_never_moved(const Diagnosis& diagnosis);

/// One entry for each of `parameters`, which are the diagnoses of the parameters' elements in order. It follows
/// Variable::fixed_elements where that is known. Elsewhere an element is fixed only if its bounds are equal, or its
/// variable has the shape and the constant values that one of Stan's constrained types gives it.
std::vector<Freedom> classify_parameters(std::span<const Diagnosis* const> parameters,
                                         std::span<const Variable> variables);

}  // namespace lockstep::diagnostics
