// What distributions and constraints need from the run of a model that uses them.
#pragma once

#include <cstdint>
#include <lockstep/real.hpp>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "math/expansion_points.hpp"
#include "math/special.hpp"
#include "math/value_properties.hpp"

namespace lockstep::math {

/// A closed interval.
struct Interval {
  double lower = -kInf;
  double upper = kInf;
};

/// One context serves one graph.
class Context {
 public:
  virtual ~Context() = default;

  /// Whether the current statement runs for all parameter values, so that a check that is known to fail should throw.
  virtual bool is_unconditional() const = 0;
  /// The name of `x` in a message if it is a datum, and otherwise empty.
  virtual std::string get_datum_name(Real x) const = 0;
  /// As Builder::concrete.
  virtual double concrete(Real x, std::string_view what) = 0;
  /// Rejects the point unless `condition` holds, under the path condition of the current statement.
  virtual void reject_unless(Real condition) = 0;
  /// Rejects the point where `x` is NaN. An implementation may drop the check if it proves that such a NaN reaches the
  /// log density.
  virtual void reject_if_nan(Real x) { reject_unless(x <= kInf); }
  /// A new uniform variate on (0, 1).
  virtual Real draw_uniform() = 0;

  // A property that holds by construction needs no traced check.

  void declare_range(Real x, Interval range);
  /// An interval that contains `x` unless `x` is NaN.
  Interval get_range(Real x) const;
  ValueProperties get_properties(Real x) const { return value_analysis_.get_properties(x); }
  void declare_simplex(std::span<const Real> x);
  bool is_declared_simplex(std::span<const Real> x) const;

  /// The Cholesky factor of an n x n matrix. Its diagonal has a NaN or a zero unless the matrix is symmetric and
  /// positive definite. The last factor is cached, since consecutive observations often share a covariance.
  std::vector<Real> compute_cholesky_factor(std::span<const Real> matrix, std::size_t n);

  ExpansionPoints& get_expansion_points() { return expansion_points_; }

 private:
  ExpansionPoints expansion_points_;
  /// A cache, which queries extend to the newest nodes.
  mutable ValueAnalysis value_analysis_;
  std::unordered_map<std::uint32_t, Interval> declared_ranges_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> simplex_links_;
  std::vector<Real> cached_matrix_;
  std::vector<Real> cached_factor_;
};

/// The permitted error of a sum, a norm or a transposed element in a constraint. It is Stan's.
inline constexpr double kConstraintTolerance = 1e-8;

Real is_symmetric(std::span<const Real> matrix, std::size_t n);
Real is_simplex(std::span<const Real> x);
Real is_ordered(std::span<const Real> x);

/// A term that is 0 where `condition` holds and NaN elsewhere.
inline Real make_guard(Real condition) { return select(condition, 0, kNaN); }

inline bool is_known_false(Real condition) { return condition.is_known() && condition.value() == 0; }
inline bool is_known_true(Real condition) { return condition.is_known() && condition.value() != 0; }

}  // namespace lockstep::math
