// The record of one window of warm-up, and the statistics that the phases base their decisions on.
#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/adaptation/sample_matrix.hpp"
#include "mcmc/block.hpp"

namespace lockstep::mcmc {

/// Means over the chains and steps of full blocks.
struct TransitionRates {
  explicit TransitionRates(const TransitionStatistics& statistics);

  double acceptance;
  double divergence;
  double out_of_support;
  /// The acceptance rate of the proposals inside the support. A smaller step size would not keep a trajectory there.
  double acceptance_inside_support;
  double work_per_step;
};

/// The chains are recorded every `stride` steps. Frame `time * block_count + b` is block b at record `time`.
struct Window : DrawSet {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
  Window() = default;
  Window(std::size_t dimension, std::size_t blocks, std::size_t steps_per_record);

  std::size_t block_count = 1;
  std::size_t stride = 1;
  /// Empty unless the kernel computes them anyway.
  SampleMatrix gradients;
  /// For each frame, the divergences since the previous record.
  simd::LaneVector divergence_counts;
  /// Summed over the blocks.
  TransitionStatistics statistics;
  /// The trajectories with an energy error above 15. They are rare on a well-conditioned posterior, and far more
  /// frequent than divergences in a funnel.
  std::size_t large_energy_error_count = 0;

  std::size_t get_record_count() const { return log_densities.size() / block_count; }
  bool has_gradients() const { return !gradients.values.empty(); }
  TransitionRates get_rates() const { return TransitionRates(statistics); }
  /// Appends frame `frame` of `source`.
  void append_frame(const Window& source, std::size_t frame);

  void visit_fields(serialisation::Archive& archive);
};

/// The location, scale and mixing of the chains in one window.
struct WindowStatistics {
  /// One for each coordinate. Empty before the first window.
  std::vector<RobustMoments> coordinate_moments;
  RobustMoments log_density_moments;
  /// The steps per effective draw in the bulk or the tails of `slowest_coordinate`.
  double autocorrelation_time = 1;
  std::size_t slowest_coordinate = 0;
  double effective_draw_count = 0;

  bool is_empty() const { return coordinate_moments.empty(); }
  void visit_fields(serialisation::Archive& archive);
};

WindowStatistics compute_window_statistics(const Window& window);

/// Whether the moments of two windows differ by no more than sampling error plus an amount that does not affect tuning.
bool do_windows_agree(const WindowStatistics& earlier, const WindowStatistics& later);

/// The efficiency of a sampler.
struct Performance {
  /// In steps.
  double autocorrelation_time = 1;
  double work_per_step = 1;

  /// Tuned HMC has an autocorrelation time of 1 to 3 steps, so twice that indicates a geometry that no metric corrects.
  bool is_slow_for_hmc() const {
    constexpr double kMaxRegularTime = 6;
    return autocorrelation_time > kMaxRegularTime;
  }
  void visit_fields(serialisation::Archive& archive);
};

}  // namespace lockstep::mcmc
