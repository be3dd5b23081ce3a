// The composition of kernels into a sampler: a fixed cycle of steps, each of one or more transitions.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "mcmc/kernels/registry.hpp"

namespace lockstep::mcmc {

/// A block together with the states of its kernels.
struct ScheduledBlock : Block {
  KernelStates kernel_states;
  /// The index in `Kernel` of the type that made the previous transition, or variant_npos.
  std::size_t previous_kernel_type = std::variant_npos;

  /// Call it after any change of the position outside a transition.
  void invalidate_caches() { previous_kernel_type = std::variant_npos; }

  /// Call it before the first transition of `kernel`, and after a change that makes its state obsolete.
  template <TransitionKernel K>
  void reset_state(const K& kernel) {
    kernel_states.get<K>() = kernel.make_state(*this);
    invalidate_caches();
  }

  void visit_fields(serialisation::Archive& archive);
};

class Schedule {
 public:
  /// Indexes of kernels, which run in order. The acceptance probability of the step is that of the last one.
  using Step = std::vector<std::size_t>;

  /// Returns the index of `kernel`. A schedule has at most one kernel of each type.
  std::size_t add_kernel(Kernel kernel);
  void append_step(Step step);

  /// Advances `block` by `step_count` steps, from the point in the cycle that its iteration index gives, and adds to
  /// its latest statistics.
  void run_steps(std::size_t step_count, const optimise::Metric& metric, ScheduledBlock& block,
                 Workspace& workspace) const;

  /// The kernel that ends the cycle, whose step size is β.
  const Kernel& get_local_kernel() const { return kernels_[cycle_.back().back()]; }
  /// Returns the gradient at the position of `block` if every step ends by computing it, and otherwise null.
  const simd::LaneVector* find_gradient(const ScheduledBlock& block) const;

  /// Lists the kernels for the user, with the fraction of the steps in which each runs.
  std::string describe(const optimise::Metric& metric) const;
  void visit_fields(serialisation::Archive& archive);

 private:
  std::vector<Kernel> kernels_;
  std::vector<Step> cycle_;
};

}  // namespace lockstep::mcmc
