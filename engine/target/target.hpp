// A model as samplers and optimisers see it: a log density on unconstrained space, evaluated for a block of points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "simd/lanes.hpp"

namespace lockstep::target {

/// Evaluates one target. It holds scratch memory, so one thread uses it at a time.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// `position` and `gradient` hold `dimension()` elements. Either result may be null, which saves its work.
  /// Outside the support the log density is -inf or NaN. Lanes outside `active` may be skipped and their results
  /// are unspecified. A lane's results depend on that lane's position alone.
  virtual void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                        simd::Mask active) = 0;

  /// While enabled, `evaluate` throws Error if an active lane reaches a fatal error of the model, such as Stan's
  /// `fatal_error` or an index out of range. While disabled, which is the default, it rejects that point: the mode
  /// search and warm-up visit points that the posterior does not.
  virtual void set_fatal_errors_enabled(bool /*enabled*/) {}
};

struct Traits {
  bool has_gradient = true;
  /// Whether the density may have discontinuities, which its gradient does not show.
  bool has_discontinuities = false;
  /// The counted work of one evaluation for one chain, in units of about one arithmetic operation (see CostModel).
  double density_cost = 1;
  double gradient_cost = 1;
};

class Hierarchy;

class Target {
 public:
  virtual ~Target() = default;

  virtual std::size_t get_dimension() const = 0;
  virtual Traits get_traits() const = 0;
  /// Safe to call from any thread. The target must outlive its evaluators.
  virtual std::unique_ptr<Evaluator> make_evaluator() const = 0;

  /// The user's name for a coordinate, for messages.
  virtual std::string get_coordinate_name(std::size_t coordinate) const;
  /// Whether a coordinate is the log or logit of a bounded parameter, which underflows when it drifts far enough.
  virtual bool is_constrained(std::size_t coordinate) const;
  /// Names the statement and the value that make the density non-finite at `position`. Empty if they are unknown.
  virtual std::string explain_non_finite_density(std::span<const double> position) const;
  /// Overwrites the coordinates whose prior is known and proper with a draw from it, and leaves the others.
  virtual void draw_from_prior(std::uint64_t seed, std::span<double> position) const;
  /// Returns null unless the target is known to have a hierarchical prior.
  virtual const Hierarchy* get_hierarchy() const { return nullptr; }
};

}  // namespace lockstep::target
