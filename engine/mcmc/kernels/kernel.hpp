// What a transition kernel is. A kernel leaves the target invariant. It holds its parameters, and never adapts them.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "mcmc/block.hpp"
#include "mcmc/checkpoint.hpp"
#include "mcmc/workspace.hpp"
#include "optimise/metric.hpp"

namespace lockstep::mcmc {

struct TransitionContext {
  Block& block;
  /// The estimate of the posterior's covariance that all kernels share.
  const optimise::Metric& metric;
  Workspace& workspace;
  /// Whether this kernel made the block's previous transition, so that values that its state caches at the block's
  /// position are current.
  bool is_cache_valid;
};

template <class K>
concept TransitionKernel = requires(K kernel, const K& frozen, typename K::State state, const Block& block,
                                    const TransitionContext& context, serialisation::Archive& archive) {
  // The key of the kernel and of its state in a checkpoint.
  { K::kName } -> std::convertible_to<std::string_view>;
  // Allocates all that the kernel keeps for one block between transitions.
  { frozen.make_state(block) } -> std::same_as<typename K::State>;
  // Advances the block, adds its own work to the block's latest statistics, and returns the acceptance probabilities.
  { frozen.run_transition(context, state) } -> std::same_as<simd::Lanes>;
  // A noun phrase for the sentence that reports the sampler.
  { frozen.describe(context.metric) } -> std::same_as<std::string>;
  kernel.visit_fields(archive);
  state.visit_fields(archive);
};

/// The base of a kernel that keeps nothing between transitions.
struct StatelessKernel {
  struct State {
    void visit_fields(serialisation::Archive& /*archive*/) {}
  };

  static State make_state(const Block& /*block*/) { return {}; }
};

}  // namespace lockstep::mcmc
