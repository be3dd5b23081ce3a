// The normalisation of a truncated univariate distribution.
#pragma once

#include <lockstep/builder.hpp>

#include "math/context.hpp"

namespace lockstep::model {

bool has_truncation_points(const Truncation& truncation);

/// The negated log of the probability mass within `truncation`, or -inf where `x` is outside it.
Real compute_truncation_term(math::Context& context, Real x, const Distribution& distribution,
                             const Truncation& truncation);

}  // namespace lockstep::model
