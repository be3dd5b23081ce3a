// When to check a run for convergence, and when to stop it. The rule sees draw counts and counted work, never a
// clock, so the stopping point is repeatable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "lockstep/summary.hpp"

namespace lockstep::serialisation {
class Archive;
}

namespace lockstep::driver {

/// The counted work of one stored draw of one chain, in the units of target::CostModel.
struct DrawCost {
  double sampling = 1;
  /// Its share of one convergence check.
  double checking = 0;
};

/// Draw counts are those of one chain, unless a comment says otherwise.
struct StoppingOptions {
  /// Fewer draws say too little about any one chain, so no check comes sooner.
  double min_first_check_draw_count = 100;
  /// Checks count as expensive above this fraction of a draw's total cost.
  double expensive_check_fraction = 0.1;
  /// An expensive first check only measures the efficiency, so it comes at this fraction of the draws that independent
  /// sampling would need.
  double expensive_first_check_fraction = 0.4;
  /// A cheap first check comes where the best sampler, which is slightly antithetic, would pass.
  double cheap_first_check_fraction = 0.8;
  /// For a large goal, the first check comes after this many draws of all chains together, which estimate the
  /// efficiency to a few per cent, plus `first_check_root_factor` times the root of the uncapped count.
  double first_check_total_draw_count = 8000;
  double first_check_root_factor = 20;

  /// The next check aims at this R-hat − 1, just under the verdict's 0.01.
  double target_r_hat_excess = 0.0095;
  /// The next check comes this factor after the predicted point, plus `margin_per_root_check_fraction` times the root
  /// of the checks' fraction of the cost: the margin trades a further check against further draws.
  double min_margin = 1.02;
  double margin_per_root_check_fraction = 0.16;
  /// A run grows by at least the margin plus this fraction between checks, or a failure by chance would just repeat.
  double min_growth_beyond_margin = 0.03;
  /// From this ESS in each chain, the estimate is accurate enough to extrapolate by `max_reliable_growth_factor`.
  double reliable_ess_per_chain = 10;
  double max_reliable_growth_factor = 1000;
  /// The growth between checks if the ESS is too small to extrapolate, or undefined.
  double unreliable_growth_factor = 4;
  /// The growth while the draws have not yet shown an unsettled warm-up to be harmless. It halves the weight of an
  /// initial transient.
  double unsettled_growth_factor = 2;

  /// A fault that more draws do not remove ends the run once it has lasted through this growth. A rare event, such as
  /// one early divergence, is diluted before that.
  std::uint64_t unrecoverable_growth_factor = 8;
  /// A run has stalled if its ESS has grown by less than `stall_ess_factor` while its draws grew by
  /// `stall_growth_factor`. A mixing chain gains in proportion.
  double stall_ess_factor = 2;
  std::uint64_t stall_growth_factor = 16;
  /// In a shorter run, a slowly mixing chain looks like a stalled one.
  std::size_t min_draw_count_before_stall = 20000;

  /// The budget allows this much work for each requested effective draw, which makes some minutes for the default goal.
  double work_per_effective_draw = 1e9;
  /// Whatever a draw costs, the budget is within these numbers of draws for each effective draw.
  double min_draws_per_effective_draw = 100;
  double max_draws_per_effective_draw = 1000;
  /// The budget is that of at least this ESS in each chain: twice what R-hat < 1.01 needs.
  double min_budgeted_ess_per_chain = 200;
  /// A run stops early if a reliable prediction exceeds the budget by this factor.
  double budget_overrun_factor = 4;
  /// A limit on the length of the run besides the budget.
  double max_draw_count = std::numeric_limits<double>::infinity();
};

/// It is trivially copyable, so that the root rank can broadcast it.
class StoppingRule {
 public:
  enum class Decision : std::uint8_t { kContinue, kConverged, kUnrecoverable, kStalled, kOverBudget };

  StoppingRule() = default;
  /// The `stored_draw_count` draws that each chain already has do not count against the budget.
  StoppingRule(double goal_ess, std::size_t chain_count, std::size_t stored_draw_count, DrawCost cost,
               const StoppingOptions& options = {});

  std::size_t get_next_check_draw_count() const { return next_check_draw_count_; }
  /// The draw count at which the latest check predicts convergence, or 0 without a reliable prediction.
  std::size_t get_expected_draw_count() const { return expected_draw_count_; }

  /// Decides on the summary of a check, and schedules the next check if the decision is kContinue.
  Decision evaluate_check(const Summary& check, DrawCost cost);

  /// The options are not stored: a run that has a file uses the defaults.
  void visit_fields(serialisation::Archive& archive);

 private:
  bool is_unrecoverable(const Summary& check);
  bool has_stalled(const Summary& check);
  double compute_required_growth_factor(const Summary& check) const;
  double compute_budget_draw_count(DrawCost cost) const;

  StoppingOptions options_;
  double goal_ess_ = 0;
  double chain_count_ = 1;
  std::uint64_t initial_draw_count_ = 0;
  std::uint64_t next_check_draw_count_ = 0;
  std::uint64_t expected_draw_count_ = 0;
  /// The draw count and the ESS of the check since which the ESS has not grown by `stall_ess_factor`.
  std::uint64_t plateau_draw_count_ = 0;
  double plateau_ess_ = 0;
  /// The draw count of the check since which a fault has lasted that more draws do not remove, or 0.
  std::uint64_t first_fault_draw_count_ = 0;
};

}  // namespace lockstep::driver
