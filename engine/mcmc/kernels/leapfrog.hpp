// The leapfrog integrator of Hamiltonian dynamics with the inverse mass matrix Σ.
#pragma once

#include <cstddef>

#include "mcmc/kernels/kernel.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

/// The end of a trajectory.
struct PhasePoint {
  simd::LaneVector& position;
  /// Σ times the momentum.
  simd::LaneVector& velocity;
  simd::LaneVector& gradient;
  simd::Lanes log_density{};
};

/// Evaluates the gradient, and replaces NaN by 0. The integrator is reversible and preserves volume under any force
/// that is a function of the position, so a trajectory may leave the support and return. `log_density` may be null.
inline void evaluate_force(const TransitionContext& context, const simd::LaneVector& position, simd::Lanes* log_density,
                           simd::LaneVector& gradient) {
  // The square of this bound is finite.
  constexpr double kMaxForce = 1e150;
  context.workspace.evaluate(context.block, position, log_density, gradient.data());
  simd::clamp_and_zero_nan(gradient.data(), kMaxForce, gradient.size());
}

/// Takes `step_count` steps, at least 1, from the position of `context.block`, where the gradient is
/// `initial_gradient`. `end.velocity` holds the initial velocity on entry. Each lane has its own `step_size`.
/// `acceleration` is scratch.
inline void integrate_leapfrog(const TransitionContext& context, const simd::LaneVector& initial_gradient,
                               const simd::Lanes& step_size, std::size_t step_count, simd::LaneVector& acceleration,
                               PhasePoint& end) {
  const std::size_t d = end.position.size();
  const auto update_velocity = [&](const simd::LaneVector& gradient, const simd::Lanes& duration) {
    context.metric.covariance.apply(gradient.data(), acceleration.data());
    simd::add_scaled(end.velocity.data(), duration, acceleration.data(), end.velocity.data(), d);
  };
  const simd::Lanes half_step_size = 0.5 * step_size;
  update_velocity(initial_gradient, half_step_size);
  for (std::size_t step = 1; step <= step_count; ++step) {
    const bool is_last = step == step_count;
    const simd::LaneVector& start = step == 1 ? context.block.position : end.position;
    simd::add_scaled(start.data(), step_size, end.velocity.data(), end.position.data(), d);
    evaluate_force(context, end.position, is_last ? &end.log_density : nullptr, end.gradient);
    update_velocity(end.gradient, is_last ? half_step_size : step_size);
  }
}

/// The counted work of one leapfrog step for one chain, without the gradient.
inline double get_leapfrog_work(const optimise::Metric& metric) {
  constexpr double kFixedWork = 40;
  constexpr double kWorkPerCoordinate = 6;
  return metric.covariance.estimate_work() + kFixedWork +
         kWorkPerCoordinate * static_cast<double>(metric.get_dimension());
}

}  // namespace lockstep::mcmc
