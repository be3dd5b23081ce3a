// The extension points of a graph: scalar functions, and routines on whole arrays.
#pragma once

#include <cstddef>
#include <lockstep/real.hpp>
#include <memory>
#include <span>
#include <vector>

#include "simd/lanes.hpp"

namespace lockstep::graph {

/// A pure function of up to three numbers, in static storage. Operands beyond its arity are 0.
struct Function {
  const char* name;
  /// Must not throw. It returns NaN outside the function's domain.
  double (*value)(double a, double b, double c);
  /// The partial derivative with respect to `operand`, given the result `y`. Null if the function is piecewise
  /// constant or random.
  Real (*partial)(int operand, Real a, Real b, Real c, Real y) = nullptr;
  /// The function in terms of other operations, which run on vectors. If null, kernels call `value` lane by lane.
  /// The expansion is never differentiated, so it may use `select` freely.
  Real (*expand)(Real a, Real b, Real c) = nullptr;
};

Real apply(const Function& function, Real a, Real b = 0, Real c = 0);

/// The scalar fallback of an `expand` that covers only part of the domain: `function.value` in the lanes where `needed`
/// is true, and an unspecified value in the others. It costs one branch if no lane needs it.
Real apply_where(Real needed, const Function& function, Real a, Real b = 0);

/// The function behind `log1p`.
extern const Function kLog1p;
/// The identity for v ≥ 0, and NaN otherwise. square(sqrt(v)) simplifies to it.
extern const Function kNonNegative;

/// A Routine's methods on a block of points. A lane's results depend on that lane alone.
class LaneRoutine {
 public:
  virtual ~LaneRoutine() = default;
  /// The number of Lanes that `scratch` must hold.
  virtual std::size_t get_scratch_size() const = 0;
  virtual void evaluate(const simd::Lanes* inputs, simd::Lanes* outputs, simd::Lanes* scratch) const = 0;
  /// `input_adjoints` is 0 on entry. The method may overwrite `output_adjoints`.
  virtual void pull_back(const simd::Lanes* inputs, const simd::Lanes* outputs, simd::Lanes* output_adjoints,
                         simd::Lanes* input_adjoints, simd::Lanes* scratch) const = 0;
};

/// A pure function from an array to an array, such as a large Cholesky factorisation, that is one node of a graph
/// and runs lane by lane. Its methods run on many threads at once. On a numerical failure the outputs are NaN.
class Routine {
 public:
  virtual ~Routine() = default;
  virtual std::size_t get_output_count() const = 0;
  /// The approximate number of arithmetic operations in one `evaluate`.
  virtual double estimate_cost() const = 0;
  virtual void evaluate(std::span<const double> inputs, std::span<double> outputs) const = 0;
  /// Adds to `input_adjoints` the transposed Jacobian times `output_adjoints`.
  virtual void pull_back(std::span<const double> inputs, std::span<const double> outputs,
                         std::span<const double> output_adjoints, std::span<double> input_adjoints) const = 0;

  /// Whether `other` computes the same function, so that calls with the same inputs can be merged.
  virtual bool is_equivalent_to(const Routine& other) const { return this == &other; }
  /// The vectorised implementation, which kernels prefer, or null.
  virtual const LaneRoutine* get_lane_routine() const { return nullptr; }
};

std::vector<Real> call_routine(std::shared_ptr<const Routine> routine, std::span<const Real> inputs);

/// `x`, marked as the log density of one observation. The summands within the innermost mark are compiled into one
/// loop body, so that what they share is never stored.
Real mark_term(Real x);

}  // namespace lockstep::graph
