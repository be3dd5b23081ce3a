// Selects expansion points, and gives the change of a deviance away from one.
#include "math/expansion_points.hpp"

#include <algorithm>
#include <cmath>

#include "graph/graph.hpp"
#include "math/deviance.hpp"
#include "math/family.hpp"

namespace lockstep::math {

std::span<const Real> ExpansionPoints::find_point(const Distribution& distribution, std::span<const Real> variate) {
  std::vector<Real> arguments;
  for (const Operand& argument : std::span(distribution.arguments).first(distribution.family->arguments.size())) {
    arguments.insert(arguments.end(), argument.elements().begin(), argument.elements().end());
  }
  const bool continues_run = last_call_index_ + 1 == call_count_ && family_ == distribution.family &&
                             std::ranges::equal(arguments, arguments_, graph::are_identical);
  if (!continues_run) points_.clear();
  last_call_index_ = call_count_;
  family_ = distribution.family;
  arguments_ = std::move(arguments);

  std::vector<int> magnitudes;
  magnitudes.reserve(variate.size());
  for (const Real element : variate) magnitudes.push_back(std::ilogb(element.value()) >> 2);
  return points_.try_emplace(std::move(magnitudes), variate.begin(), variate.end()).first->second;
}

Real compute_deviance_change(Real shape, Real excess, Real relative_change) {
  if (relative_change.value() == 0) return 0;
  return prevent_reassociation(excess) * relative_change + shape * deviance(1, relative_change, log1p(relative_change));
}

}  // namespace lockstep::math
