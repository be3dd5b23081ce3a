// Models whose density is ordinary code, such as a simulator.
#pragma once

#include <cstddef>
#include <functional>
#include <lockstep/builder.hpp>
#include <lockstep/model.hpp>
#include <span>
#include <string>
#include <vector>

namespace lockstep {

/// A block of points: element `i` of point `p` is at `[i * kPoints + p]`. lockstep/eigen.hpp maps them as arrays.
struct PointBlock {
  static constexpr std::size_t kPoints = 16;
  std::size_t dimension;
  const double* points;
  double* log_density;
  /// Laid out like `points`. Null if no gradient is requested.
  double* gradient;
};

/// A log density of the parameters' elements, in declaration order and within their constraints. It returns -inf or
/// NaN to reject a point. An exception ends the run and reaches the caller.
///
/// Each thread calls its own copy, and never two calls at once. What a lambda captures by value is therefore private
/// to a thread, and what it captures by reference is shared.
struct Callback {
  /// One of the two is set. `gradient` is empty if no gradient is requested.
  std::function<double(std::span<const double> point, std::span<double> gradient)> point;
  std::function<void(const PointBlock&)> block;
  bool has_gradient = false;
  /// If set, each thread calls this once, one thread at a time, in place of making a copy.
  std::function<Callback()> make;
};

Callback on_point(std::function<double(std::span<const double> point)> log_density);
Callback on_point(std::function<double(std::span<const double> point, std::span<double> gradient)> log_density);
/// For state that cannot be copied: `make` builds a simulator and returns a callback that owns it.
Callback one_per_thread(std::function<Callback()> make);

struct CallbackOptions {
  /// The approximate time of one evaluation. It sets the work budget of warm-up and the thinning, and is never
  /// measured, so that runs are reproducible. With 0, a point callback counts as slow and a block callback as fast.
  double seconds_per_point = 0;
  /// The density is discontinuous, so the sampler must not rely on its gradient alone.
  bool has_steps = false;
  /// Only one call runs at a time, for code with global state.
  bool serial = false;
};

struct Parameter {
  std::string name;
  double lower = -kInfinity;
  double upper = kInfinity;
  Shape shape;
};

/// `log_density` is the whole log posterior, so analyses that separate prior and likelihood throw Error.
Model callback_model(std::vector<Parameter> parameters, Callback log_density, const CallbackOptions& options = {});
/// `prior` declares the parameters, their priors and any derived quantities.
Model callback_model(Definition prior, Callback log_likelihood, const CallbackOptions& options = {});

}  // namespace lockstep
