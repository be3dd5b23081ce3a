// The model builder: the interface through which a definition declares parameters, priors, observations and derived
// quantities.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <lockstep/distribution.hpp>
#include <lockstep/error.hpp>
#include <lockstep/model.hpp>
#include <lockstep/real.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

namespace math {
class Context;
}

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The support of a variable. The vector kinds apply to the last axis of its shape, and the matrix kinds to the last
/// two axes.
struct Constraint {
  enum class Kind : std::uint8_t {
    kElementwise,
    kOrdered,
    kPositiveOrdered,
    kSimplex,
    kUnitVector,
    kSumToZeroVector,
    kSumToZeroMatrix,
    kRowStochastic,
    kColumnStochastic,
    kCorrelation,
    kCovariance,
    kCholeskyCorrelation,
    kCholeskyCovariance,
  };
  Kind kind = Kind::kElementwise;
  /// For kElementwise, each list is empty or is broadcast over the elements. They may depend on earlier parameters.
  std::vector<Real> lower;
  std::vector<Real> upper;
  std::vector<Real> offset;
  std::vector<Real> multiplier;
};

inline Constraint above(Real lower) { return {.lower = {lower}}; }
inline Constraint below(Real upper) { return {.upper = {upper}}; }
inline Constraint between(Real lower, Real upper) { return {.lower = {lower}, .upper = {upper}}; }
inline Constraint positive() { return above(0); }

/// The closed interval that a univariate distribution is restricted to and normalised over.
struct Truncation {
  Real lower = -kInfinity;
  Real upper = kInfinity;
};

/// A value outside its domain, or an explicit rejection. The density at that point is zero.
class DomainError : public Error {
 public:
  using Error::Error;
};

/// A point at which the model is undefined, such as Stan's `fatal_error` or an index out of range. It stops sampling.
class FatalError : public Error {
 public:
  using Error::Error;
};

/// The definition needs a value that depends on a parameter. The model catches this error, keeps the message as a
/// warning, and interprets the definition at every point.
class UntraceableError : public Error {
 public:
  using Error::Error;
};

/// The position of a statement. `line` is 0 for a definition without source text. `file` must outlive the model.
struct SourceLocation {
  std::string_view file;
  std::size_t line = 0;
  std::size_t column = 0;

  auto operator<=>(const SourceLocation&) const = default;  // NOLINT(modernize-use-nullptr): a false positive
};

/// The data variables that a statement depends on, by value or through a branch, a loop bound, a size or an index.
/// The arguments of a distribution do not count towards `variables`. Each mask has one bit for each variable, and
/// variables may share a bit.
struct DataDependence {
  /// The integers that determine the size of a parameter.
  static constexpr std::uint64_t kParameterSizes = 1;
  /// The other integers that determine the size of a data array.
  static constexpr std::uint64_t kDataSizes = 2;

  std::uint64_t variables = 0;
  /// The arrays that enter through a statistic of all their elements, such as the mean.
  std::uint64_t reduced_variables = 0;

  DataDependence& operator|=(const DataDependence& other) {
    variables |= other.variables;
    reduced_variables |= other.reduced_variables;
    return *this;
  }
};

/// What a front end knows about the statement that it is executing.
struct StatementInfo {
  SourceLocation location;
  DataDependence dependence;
};

/// A definition runs with symbolic parameters, to be compiled; with plain numbers, to explain a failure; and, if it is
/// untraceable, with symbolic parameters that carry the values of one point. A check on known values throws at once.
/// Any other check makes the density, or all generated quantities, NaN where it fails.
class Builder {
 public:
  /// The part of the log density that a term belongs to.
  enum class Part : std::uint8_t {
    kInferred,  ///< the likelihood if it contains a distribution of data; in Stan, the prior if it depends on no data
    kPrior,
    kLikelihood,
    kJacobian,
  };

  virtual ~Builder() = default;

  /// The elements of the data array `name`, row-major.
  virtual std::vector<Real> data(std::string_view name) = 0;

  virtual std::vector<Real> parameters(const std::string& name, const Shape& shape,
                                       const Constraint& constraint = {}) = 0;
  Real parameter(const std::string& name, const Constraint& constraint = {}) {
    return parameters(name, {}, constraint)[0];
  }

  /// Adds `term` to the log density.
  virtual void add(Real term, Part part = Part::kInferred) = 0;
  /// Adds the log density of `x`, as Stan's `x ~ distribution T[lower, upper]` does.
  virtual void add(const Operand& x, const Distribution& distribution, const Truncation& truncation = {},
                   Part part = Part::kInferred) = 0;
  /// Adds `log_density`, which is the log density of `variate` under a user-defined distribution.
  virtual void add_custom_density(std::span<const Real> variate, Real log_density, Part part) = 0;
  /// Calls `add` with an explicit part. A univariate distribution applies to each element of a vector.
  void prior(const Operand& x, const Distribution& distribution, const Truncation& truncation = {}) {
    add(x, distribution, truncation, Part::kPrior);
  }
  void observe(const Operand& x, const Distribution& distribution, const Truncation& truncation = {}) {
    add(x, distribution, truncation, Part::kLikelihood);
  }
  /// The sum of the terms added so far, including Jacobians.
  virtual Real get_total() = 0;

  /// The log density of `x`, with all normalising constants.
  virtual Real log_density(const Operand& x, const Distribution& distribution) = 0;
  /// log P(X <= x) and log P(X > x).
  virtual Real log_cdf(Real x, const Distribution& distribution) = 0;
  virtual Real log_ccdf(Real x, const Distribution& distribution) = 0;
  /// A random variate, row-major. Only generated quantities may call it.
  virtual std::vector<Real> random_array(const Distribution& distribution) = 0;
  Real random(const Distribution& distribution) { return random_array(distribution)[0]; }

  /// Stores `values` with each draw. They are generated quantities once `generating` has returned true.
  virtual void derived(const std::string& name, const Shape& shape, std::span<const Real> values,
                       bool is_integer = false) = 0;
  void derived(const std::string& name, Real value) { derived(name, {}, std::span(&value, 1)); }
  /// Whether this run needs the log density. Otherwise the definition may skip its priors and observations.
  virtual bool needs_density() const = 0;
  /// Whether this run needs generated quantities, which come last: `if (builder.generating()) { ... }`.
  virtual bool generating() = 0;

  /// Rejects the point unless `condition` holds.
  virtual void require(Real condition, const std::function<std::string()>& message) = 0;
  /// Rejects the point unless `values` satisfy `constraint`.
  virtual void require(const std::string& name, const Shape& shape, std::span<const Real> values,
                       const Constraint& constraint) = 0;
  /// Raises FatalError at a point where `condition` fails and no earlier check has rejected the point. The mode search
  /// and warm-up reject such a point instead.
  virtual void fail_unless(Real condition, const std::function<std::string()>& message) = 0;

  /// Until the matching `end_when`, terms and checks apply only where `condition` holds. Calls may nest.
  virtual void begin_when(Real condition) = 0;
  virtual void end_when() = 0;
  /// Declares that the density may be discontinuous, so that the sampler does not rely on the gradient alone. A term
  /// under a condition on parameters implies this call.
  virtual void may_jump() = 0;

  /// Whether every Real of this run has a value, so that `concrete` always succeeds.
  virtual bool has_values() const = 0;
  /// The value of `x`, for an index, a size or a loop bound. Throws UntraceableError, with `description` as the subject
  /// of its message, if `x` has no value.
  virtual double concrete(Real x, std::string_view description) = 0;

  /// Adds a warning about the model. Duplicates are dropped.
  virtual void warn(const std::string& message) = 0;
  /// Sets the function that describes the current statement, for messages and for the prior/likelihood split.
  virtual void set_statement_provider(std::function<StatementInfo()> provider) = 0;
  /// The context in which library functions register their domain checks.
  virtual math::Context& get_math_context() = 0;
};

/// The array `name` of `data` as traced numbers that keep the identity of each element, as Builder::data returns them.
std::vector<Real> make_traced_data(const Data& data, std::string_view name);

}  // namespace lockstep
