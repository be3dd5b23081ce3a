// The stopping rule. ESS grows in proportion to the draw count, and R-hat − 1 falls in proportion, so each check
// predicts the draw count at which the next one will pass.
#include "driver/stopping_rule.hpp"

#include <algorithm>
#include <cmath>

#include "serialisation/archive.hpp"

namespace lockstep::driver {
namespace {

bool is_removed_by_more_draws(Fault fault) {
  return fault == Fault::kTooShort || fault == Fault::kLowEss || fault == Fault::kHighRHat ||
         fault == Fault::kWarmupNotSettled;
}

bool has_fault(const Summary& check, Fault fault) { return std::ranges::count(check.faults, fault) > 0; }

/// The fraction of a draw's cost that one check of it takes.
double get_check_fraction(DrawCost cost) { return cost.checking / (cost.checking + cost.sampling); }

}  // namespace

StoppingRule::StoppingRule(double goal_ess, std::size_t chain_count, std::size_t stored_draw_count, DrawCost cost,
                           const StoppingOptions& options)
    : options_(options),
      goal_ess_(goal_ess),
      chain_count_(static_cast<double>(chain_count)),
      initial_draw_count_(stored_draw_count) {
  // An expensive check is placed at a power of two, which is the end of a slab.
  const double uncapped_count =
      get_check_fraction(cost) > options.expensive_check_fraction
          ? std::exp2(std::round(std::log2(options.expensive_first_check_fraction * goal_ess / chain_count_)))
          : options.cheap_first_check_fraction * goal_ess / chain_count_;
  const double cap =
      options.first_check_total_draw_count / chain_count_ + options.first_check_root_factor * std::sqrt(uncapped_count);
  const double first_count = std::max(options.min_first_check_draw_count, std::min(uncapped_count, cap));
  next_check_draw_count_ = std::max<std::uint64_t>(stored_draw_count, static_cast<std::uint64_t>(first_count));
}

StoppingRule::Decision StoppingRule::evaluate_check(const Summary& check, DrawCost cost) {
  if (check.converged) return Decision::kConverged;
  if (is_unrecoverable(check)) return Decision::kUnrecoverable;
  if (has_stalled(check)) return Decision::kStalled;

  const auto draw_count = static_cast<double>(check.draws);
  const bool is_reliable = check.min_ess >= options_.reliable_ess_per_chain * chain_count_;
  const double required_count = draw_count * compute_required_growth_factor(check);
  const double max_count =
      std::min(static_cast<double>(initial_draw_count_) + compute_budget_draw_count(cost), options_.max_draw_count);
  const bool will_exceed_budget = is_reliable && check.draws >= options_.min_draw_count_before_stall &&
                                  required_count > options_.budget_overrun_factor * max_count;
  if (draw_count >= max_count || will_exceed_budget) return Decision::kOverBudget;

  const double margin =
      options_.min_margin + options_.margin_per_root_check_fraction * std::sqrt(get_check_fraction(cost));
  const double max_growth = is_reliable ? options_.max_reliable_growth_factor : options_.unreliable_growth_factor;
  const double next_count = std::clamp(
      required_count * margin, draw_count * (margin + options_.min_growth_beyond_margin), draw_count * max_growth);
  next_check_draw_count_ = static_cast<std::uint64_t>(std::ceil(std::min(next_count, max_count)));
  expected_draw_count_ = is_reliable ? next_check_draw_count_ : 0;
  return Decision::kContinue;
}

bool StoppingRule::is_unrecoverable(const Summary& check) {
  if (has_fault(check, Fault::kWarmupFailed) || std::ranges::none_of(check.faults, is_removed_by_more_draws))
    return true;
  // An outlier chain may still join the others while the ESS is low, so that fault alone ends no run early.
  const auto is_persistent = [](Fault fault) {
    return !is_removed_by_more_draws(fault) && fault != Fault::kOutlierChain;
  };
  if (std::ranges::none_of(check.faults, is_persistent)) {
    first_fault_draw_count_ = 0;
    return false;
  }
  if (first_fault_draw_count_ == 0) first_fault_draw_count_ = check.draws;
  return check.draws >= options_.unrecoverable_growth_factor * first_fault_draw_count_;
}

bool StoppingRule::has_stalled(const Summary& check) {
  if (plateau_draw_count_ == 0 || check.min_ess > options_.stall_ess_factor * plateau_ess_) {
    plateau_draw_count_ = check.draws;
    plateau_ess_ = check.min_ess;
  }
  return check.draws >= options_.min_draw_count_before_stall &&
         check.draws >= options_.stall_growth_factor * plateau_draw_count_;
}

double StoppingRule::compute_required_growth_factor(const Summary& check) const {
  const double factor = std::max(goal_ess_ / check.min_ess, (check.max_r_hat - 1) / options_.target_r_hat_excess);
  if (!(factor > 0 && std::isfinite(factor))) return options_.unreliable_growth_factor;
  const bool is_only_unsettled = check.faults.size() == 1 && has_fault(check, Fault::kWarmupNotSettled);
  return is_only_unsettled ? options_.unsettled_growth_factor : factor;
}

double StoppingRule::compute_budget_draw_count(DrawCost cost) const {
  const double ess_per_chain = std::max(goal_ess_, options_.min_budgeted_ess_per_chain * chain_count_) / chain_count_;
  return ess_per_chain * std::clamp(options_.work_per_effective_draw / cost.sampling,
                                    options_.min_draws_per_effective_draw, options_.max_draws_per_effective_draw);
}

void StoppingRule::visit_fields(serialisation::Archive& archive) {
  archive.field("goal_ess", goal_ess_);
  archive.field("chain_count", chain_count_);
  archive.field("initial_draw_count", initial_draw_count_);
  archive.field("next_check_draw_count", next_check_draw_count_);
  archive.field("expected_draw_count", expected_draw_count_);
  archive.field("plateau_draw_count", plateau_draw_count_);
  archive.field("plateau_ess", plateau_ess_);
  archive.field("first_fault_draw_count", first_fault_draw_count_);
}

}  // namespace lockstep::driver
