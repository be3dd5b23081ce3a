// The list of kernel types, from which dispatch, per-block state and serialisation are derived.
#pragma once

#include <tuple>
#include <variant>

#include "mcmc/kernels/custom_proposal.hpp"
#include "mcmc/kernels/defensive.hpp"
#include "mcmc/kernels/hmc.hpp"
#include "mcmc/kernels/identity.hpp"
#include "mcmc/kernels/independence.hpp"
#include "mcmc/kernels/mode_jump.hpp"
#include "mcmc/kernels/random_walk.hpp"
#include "mcmc/kernels/tempering.hpp"

namespace lockstep::mcmc {

using Kernel = std::variant<IdentityKernel,        //
                            RandomWalkKernel,      //
                            CustomProposalKernel,  //
                            HmcKernel,             //
                            IndependenceKernel,    //
                            DefensiveKernel,       //
                            ModeJumpKernel,        //
                            TemperingKernel>;

template <class Variant>
class StateTuple;

/// One state for each kernel type. The states of kernels that a run does not use stay empty.
template <TransitionKernel... Kernels>
class StateTuple<std::variant<Kernels...>> {
 public:
  template <class K>
  typename K::State& get() {
    return std::get<Entry<K>>(entries_).state;
  }
  template <class K>
  const typename K::State& get() const {
    return std::get<Entry<K>>(entries_).state;
  }

  void visit_fields(serialisation::Archive& archive) { (archive.field(Kernels::kName, get<Kernels>()), ...); }

 private:
  /// Distinguishes kernels that share a state type.
  template <class K>
  struct Entry {
    typename K::State state;
  };

  std::tuple<Entry<Kernels>...> entries_;
};

using KernelStates = StateTuple<Kernel>;

}  // namespace lockstep::mcmc
