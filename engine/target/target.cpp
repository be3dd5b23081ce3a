// The default implementations of Target, for a density without a model.
#include "target/target.hpp"

#include <fmt/core.h>

namespace lockstep::target {

std::string Target::get_coordinate_name(std::size_t coordinate) const { return fmt::format("x[{}]", coordinate + 1); }

bool Target::is_constrained(std::size_t /*coordinate*/) const { return false; }

std::string Target::explain_non_finite_density(std::span<const double> /*position*/) const { return {}; }

void Target::draw_from_prior(std::uint64_t /*seed*/, std::span<double> /*position*/) const {}

}  // namespace lockstep::target
