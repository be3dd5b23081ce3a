// The chains of warm-up, which advance in windows. A window consists of rounds, between which parameters may adapt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mcmc/adaptation/window.hpp"
#include "mcmc/communicator.hpp"
#include "mcmc/kernels/schedule.hpp"

namespace lockstep::mcmc {

struct WindowPlan {
  /// The steps of each chain. A recorded window is rounded down to a multiple of its stride.
  std::size_t step_count = 0;
  /// Longer windows are recorded with a stride. With 0, nothing is recorded.
  std::size_t max_record_count = 64;
  /// Whether a parameter adapts after each round, which needs shorter rounds.
  bool is_adaptive = false;
};

struct EnsembleOptions {
  /// An adaptive window needs enough updates for a Robbins-Monro iteration to converge.
  std::size_t adaptive_round_count = 16;
  std::size_t fixed_round_count = 2;
  /// A round takes at most this much work, about 0.1 s, or one record, so that progress and checkpoints stay current.
  double max_round_work = 3e9;
  /// The positions of a window take at most this many Lanes, 12.8 MB, or `min_record_limit` records.
  std::size_t max_recorded_lanes_count = 100'000;
  std::size_t min_record_limit = 8;
  /// A shorter recorded window has no lag from which to estimate an autocorrelation.
  std::size_t min_window_length = 4;
  /// An acceptance probability below exp(−15) inside the support is a large energy error.
  double large_energy_error_probability = 3e-7;
};

class Ensemble {
 public:
  static constexpr EnsembleOptions kOptions{};

  /// The current window, or the latest one if none is open.
  Window window;
  std::vector<ScheduledBlock> blocks;

  /// The number of lanes of `blocks`, whether active or not.
  std::size_t get_lane_count() const { return blocks.size() * simd::kLanes; }
  std::size_t get_window_length() const { return plan_.step_count; }
  bool is_window_adaptive() const { return plan_.is_adaptive; }
  bool is_window_unstarted() const { return completed_step_count_ == 0; }
  bool is_window_complete() const { return completed_step_count_ == plan_.step_count; }
  /// The evaluations of one chain in all windows.
  std::uint64_t get_evaluation_count() const { return evaluation_count_; }

  /// Replaces `window` by an empty one. Returns false, and changes nothing, if `plan` is too short to be recorded.
  bool open_window(WindowPlan plan);

  struct RoundResult {
    /// Summed over the blocks.
    TransitionStatistics statistics;
    std::size_t step_count = 0;
    /// Summed over the active chains.
    std::uint64_t evaluation_count = 0;
  };

  /// Runs the next round of the open window, as a collective call. `expected_work_per_step` is used until the window
  /// has measured it. An exception leaves the ensemble unchanged.
  RoundResult run_round(const Schedule& schedule, const optimise::Metric& metric, double expected_work_per_step,
                        WorkspacePool& workspaces, Communicator& communicator);

  double compute_median_log_density() const;
  void visit_fields(serialisation::Archive& archive);

 private:
  std::size_t choose_round_length() const;

  WindowPlan plan_;
  std::size_t completed_step_count_ = 0;
  std::uint64_t evaluation_count_ = 0;
};

}  // namespace lockstep::mcmc
