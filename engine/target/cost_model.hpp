// Counted work: the deterministic estimate of run time on which tuning and stopping decisions are based.
#pragma once

#include <cstddef>

namespace lockstep::target {

/// Costs for one chain, in the units of Traits: about one arithmetic operation, or 30 ps. No decision reads a clock,
/// so a seed repeats its run on any machine. Each kernel and proposal adds the cost of its own arithmetic.
struct CostModel {
  /// Copying one value of one draw to the store.
  static constexpr double kStoreValue = 150;
  /// The convergence diagnostics of one value of one draw: about 20 ns.
  static constexpr double kDiagnoseValue = 700;
  static constexpr double kStoreAndDiagnoseValue = kStoreValue + kDiagnoseValue;
  /// Generating one normal variate and adding it to a proposal.
  static constexpr double kNormalVariate = 14;
  /// The part of a transition that does not depend on the dimension.
  static constexpr double kTransition = 150;

  /// One Metropolis-Hastings transition, without the evaluation of the target.
  static constexpr double get_transition_cost(std::size_t dimension) {
    return kTransition + kNormalVariate * static_cast<double>(dimension);
  }
};

}  // namespace lockstep::target
