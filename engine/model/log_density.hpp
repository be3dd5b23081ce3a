// Turns a traced log density into evaluators: compiled if it is traceable, and otherwise interpreted at every point.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "backend/kernel.hpp"
#include "model/lazy.hpp"
#include "model/trace.hpp"
#include "target/map.hpp"
#include "target/target.hpp"

namespace lockstep::model {

/// A log density without a model's names and priors.
class LogDensity {
 public:
  struct Expression {
    Trace trace;
    Real log_density;
    /// Not 0 where a point may reach a fatal error.
    Real fatal_error_number;
    /// For an untraceable density, recomputes `log_density` from inputs that have values.
    std::function<Real(Inputs)> interpret;
    /// Whether `interpret` needs a graph even for the value alone.
    bool needs_graph = false;
    /// Throws the FatalError that the model raises at a position, if there is one.
    std::function<void(std::span<const double>)> raise_fatal_error;
  };

  explicit LogDensity(Expression expression) : expression_(std::move(expression)) {}

  std::size_t dimension() const { return expression_.trace.input_count; }
  /// The first call of either method compiles the density.
  target::Traits get_traits() const;
  std::unique_ptr<target::Evaluator> make_evaluator() const;

 private:
  struct Kernels {
    backend::Kernel log_density;
    /// Null if the density has no fatal error.
    std::unique_ptr<target::Map> fatal_error_number;
  };

  const Kernels& get_kernels() const;

  Expression expression_;
  Lazy<Kernels> kernels_;
};

/// Calls `expression.interpret` at `point`, and returns -inf if it rejects the point. `gradient` may be null.
double interpret_log_density(const LogDensity::Expression& expression, std::span<const double> point,
                             std::vector<double>* gradient = nullptr, bool are_fatal_errors_enabled = false);

}  // namespace lockstep::model
