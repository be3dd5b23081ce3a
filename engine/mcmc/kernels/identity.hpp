// The kernel of a model without parameters, which accepts the empty point.
#pragma once

#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"

namespace lockstep::mcmc {

struct IdentityKernel : StatelessKernel {
  static constexpr std::string_view kName = "identity";

  static simd::Lanes run_transition(const TransitionContext& context, State& /*state*/) {
    return draw_acceptance(context.block, {}).probabilities;
  }

  static std::string describe(const optimise::Metric& /*metric*/) { return "independent simulation"; }
  void visit_fields(serialisation::Archive& /*archive*/) {}
};

}  // namespace lockstep::mcmc
