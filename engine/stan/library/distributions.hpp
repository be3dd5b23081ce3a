// Stan's vectorisation of a family of distributions.
#pragma once

#include <span>

#include "math/family.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {

/// For a density that is not a Family: the likelihood if its variate is data, and the prior if that contains no data.
Builder::Part classify_density_by_variate(const Value& variate);

/// The log density of `operands`, which are the variate and then the arguments of `family`. Where one has an axis
/// more than its form, the family applies to each item of that axis. Adds to the target in a `~` statement.
Value apply_vectorised_density(const BuiltinCall& call, const math::Family& family, std::span<const Value> operands);

/// The same for random variates, without the variate among the operands.
Value draw_vectorised(const BuiltinCall& call, const math::Family& family, std::span<const Value> operands);

}  // namespace lockstep::stan
