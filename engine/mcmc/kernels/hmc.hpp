// Hamiltonian Monte Carlo. All lanes take the same jittered number of leapfrog steps, so that none is idle.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "mcmc/kernels/leapfrog.hpp"

namespace lockstep::mcmc {

/// The distributions of the step size and the leapfrog count, relative to their nominal values. Jitter prevents
/// resonance with a period of the target.
struct HmcJitter {
  double min_step_size_factor = 0.85;
  double max_step_size_factor = 1.15;
  /// The leapfrog count's factor is uniform on [0.6, 1.4], except above this quantile, where it is `kLongFactor`.
  double long_trajectory_quantile = 1;

  static constexpr double kMinLengthFactor = 0.6;
  static constexpr double kLengthFactorRange = 0.8;
  static constexpr double kLongFactor = 6;

  void visit_fields(serialisation::Archive& archive) {
    archive.field("min_step_size_factor", min_step_size_factor);
    archive.field("max_step_size_factor", max_step_size_factor);
    archive.field("long_trajectory_quantile", long_trajectory_quantile);
  }
};

struct HmcKernel {
  static constexpr std::string_view kName = "hmc";
  /// An energy error above this is a divergence, as in Stan.
  static constexpr double kDivergenceThreshold = 1000;

  struct State {
    /// Cached at the block's position.
    simd::LaneVector gradient;

    void visit_fields(serialisation::Archive& archive) { archive.field("gradient", gradient); }
  };

  /// Both are in units of the metric.
  double step_size = 1;
  double trajectory_length = 1;
  /// The limit on the nominal leapfrog count.
  std::size_t max_leapfrog_count = 1;
  HmcJitter jitter;

  /// The number of leapfrog steps before jitter and rounding.
  double get_nominal_leapfrog_count() const {
    return std::clamp(trajectory_length / step_size, 1.0, static_cast<double>(max_leapfrog_count));
  }

  static State make_state(const Block& block) { return {simd::LaneVector(block.position.size())}; }

  simd::Lanes run_transition(const TransitionContext& context, State& state) const {
    Block& block = context.block;
    const std::size_t d = block.position.size();
    auto& [momentum, velocity, gradient] = context.workspace.block_buffers;
    if (!context.is_cache_valid) evaluate_force(context, block.position, nullptr, state.gradient);

    const simd::Lanes step_sizes = draw_step_sizes(block.random);
    const std::size_t step_count = get_jittered_leapfrog_count(block.iteration_index);
    // The momentum is whitened, so its kinetic energy is half its squared norm.
    block.random.draw_normal(momentum.data(), d);
    const simd::Lanes initial_kinetic_energy = 0.5 * simd::sum_of_squares(momentum.data(), d);
    context.metric.covariance_factor.apply(momentum.data(), velocity.data());
    PhasePoint end{context.workspace.proposal, velocity, gradient};
    integrate_leapfrog(context, state.gradient, step_sizes, step_count, momentum, end);
    context.metric.inverse_factor.apply(velocity.data(), momentum.data());
    const simd::Lanes kinetic_energy_change = 0.5 * simd::sum_of_squares(momentum.data(), d) - initial_kinetic_energy;

    count_failed_trajectories(block, end.log_density, kinetic_energy_change);
    const Acceptance acceptance = accept_or_reject(context, end.log_density, -1 * kinetic_energy_change);
    simd::blend(acceptance.accepted_lanes, gradient.data(), state.gradient.data(), d);
    // Converting the momentum at both ends costs about two more steps.
    block.latest_statistics.work += static_cast<double>(step_count + 2) * get_leapfrog_work(context.metric);
    return acceptance.probabilities;
  }

  std::string describe(const optimise::Metric& metric) const {
    const std::size_t rank = metric.covariance.get_rank();
    std::string structure = rank == 0 ? "diagonal" : fmt::format("diagonal plus rank-{}", rank);
    if (!metric.covariance.dense.empty()) structure = "dense";
    const long count = std::lround(get_nominal_leapfrog_count());
    return fmt::format("HMC with a {} metric and about {} leapfrog step{}", structure, count, count == 1 ? "" : "s");
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("step_size", step_size);
    archive.field("trajectory_length", trajectory_length);
    archive.field("max_leapfrog_count", max_leapfrog_count);
    archive.field("jitter", jitter);
  }

 private:
  simd::Lanes draw_step_sizes(simd::Random& random) const {
    simd::Lanes uniform;
    random.draw_uniform(&uniform, 1);
    const double range = jitter.max_step_size_factor - jitter.min_step_size_factor;
    return step_size * (range * uniform + jitter.min_step_size_factor);
  }

  /// The quantiles follow the golden-ratio sequence, which has low discrepancy and is the same in every block.
  std::size_t get_jittered_leapfrog_count(std::uint64_t iteration_index) const {
    constexpr std::uint64_t kGoldenRatioFraction = 0x9e3779b97f4a7c15;
    const double quantile = static_cast<double>((iteration_index * kGoldenRatioFraction) >> 11) * 0x1p-53;
    const double factor = quantile > jitter.long_trajectory_quantile
                              ? HmcJitter::kLongFactor
                              : HmcJitter::kMinLengthFactor + HmcJitter::kLengthFactorRange * quantile;
    return std::max<std::size_t>(1, std::lround(get_nominal_leapfrog_count() * factor));
  }

  /// A trajectory that ends outside the support with a moderate kinetic energy has not diverged.
  static void count_failed_trajectories(Block& block, const simd::Lanes& final_log_density,
                                        const simd::Lanes& kinetic_energy_change) {
    const simd::Lanes energy_error = kinetic_energy_change + block.log_density - final_log_density;
    const simd::Mask failed_lanes =
        block.active_lanes & ~simd::make_mask(std::less<>(), energy_error, kDivergenceThreshold);
    if (failed_lanes == 0) return;
    const simd::Mask out_of_support_lanes = ~simd::get_finite_mask(final_log_density) &
                                            simd::make_mask(std::less<>(), kinetic_energy_change, kDivergenceThreshold);
    simd::for_each_lane(failed_lanes, [&](std::size_t lane) {
      ++(simd::has_lane(out_of_support_lanes, lane) ? block.latest_statistics.out_of_support_count
                                                    : block.latest_statistics.divergence_count)[lane];
    });
  }
};

}  // namespace lockstep::mcmc
