// The constraints on a whole vector or matrix. The transforms are Stan's.
#pragma once

#include <lockstep/builder.hpp>
#include <span>

namespace lockstep::math {

/// A vector has one row.
struct Extent {
  std::size_t rows;
  std::size_t columns;
  std::size_t size() const { return rows * columns; }
};

struct Structure {
  /// The end of a message that starts "x must be".
  const char* description;
  std::size_t axis_count;
  /// The number of unconstrained coordinates, or a negative number if the structure is impossible at this size.
  double (*count_coordinates)(double rows, double columns);
  /// Fills `values`, which start as zeros, and returns the log Jacobian.
  Real (*constrain)(Extent, std::span<const Real> free, std::span<Real> values);
  void (*unconstrain)(Extent, std::span<const Real> values, std::span<Real> free);
  Real (*is_satisfied)(Extent, std::span<const Real> values);
};

/// For any kind but kElementwise.
const Structure& get_structure(Constraint::Kind kind);

}  // namespace lockstep::math
