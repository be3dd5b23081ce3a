// A distribution: a family and its arguments.
#pragma once

#include <array>
#include <cstddef>
#include <lockstep/real.hpp>
#include <span>
#include <vector>

namespace lockstep {

namespace math {
struct Family;
}

/// A variate or an argument: a number, or a view of a vector or of a row-major matrix. Like a std::span, a view must
/// not outlive its elements.
class Operand {
 public:
  Operand(double scalar = 0) : scalar_(scalar) {}
  Operand(Real scalar) : scalar_(scalar) {}
  Operand(std::span<const Real> vector) : Operand(vector, vector.size()) {}
  Operand(const std::vector<Real>& vector) : Operand(vector, vector.size()) {}
  Operand(std::span<const Real> matrix, std::size_t rows) : elements_(matrix), rows_(rows), is_array_(true) {}

  bool is_array() const { return is_array_; }
  Real scalar() const { return scalar_; }
  std::span<const Real> elements() const { return is_array_ ? elements_ : std::span(&scalar_, 1); }
  std::size_t rows() const { return rows_; }

 private:
  Real scalar_;
  std::span<const Real> elements_;
  std::size_t rows_ = 1;
  bool is_array_ = false;
};

struct Distribution {
  const math::Family* family = nullptr;
  /// In Stan's order. Elements beyond the family's argument count are ignored.
  std::array<Operand, 4> arguments;
};

}  // namespace lockstep
