// Constraints: the map from unconstrained space with its Jacobian, its inverse, and the check.
#pragma once

#include <lockstep/builder.hpp>
#include <span>
#include <string>
#include <vector>

#include "math/context.hpp"

namespace lockstep::math {

struct Constrained {
  std::vector<Real> values;
  Real log_jacobian;
};

/// The number of unconstrained coordinates. Throws Error if the constraint does not fit the shape, or is empty.
std::size_t count_free_coordinates(const std::string& name, const Shape& shape, const Constraint& constraint);

Constrained constrain(const Shape& shape, const Constraint& constraint, std::span<const Real> free);
std::vector<Real> unconstrain(const Shape& shape, const Constraint& constraint, std::span<const Real> values);

/// Throws DomainError naming the element, or rejects through `context`, unless `values` satisfy the constraint.
void check_constraint(Context& context, const std::string& name, const Shape& shape, std::span<const Real> values,
                      const Constraint& constraint);

/// The fixed bounds of one element.
Interval get_element_bounds(const Shape& shape, const Constraint& constraint, std::size_t element);
/// Whether a coordinate is a logarithm or log odds, which saturates far from 0.
bool is_logarithmic(const Shape& shape, const Constraint& constraint, std::size_t coordinate);
/// Declares to `context` the ranges that `values` have by construction.
void declare_constrained(Context& context, const Shape& shape, const Constraint& constraint,
                         std::span<const Real> values);

}  // namespace lockstep::math
