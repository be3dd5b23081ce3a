// Metropolis-Hastings with the user's Proposal, which is called for one chain at a time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "mcmc/kernels/accept.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

/// The random stream of one lane.
class LaneStream final : public RandomStream {
 public:
  LaneStream(simd::Random& random, std::size_t lane) : random_(random), lane_(lane) {}
  result_type operator()() override { return random_.draw_bits(lane_); }

 private:
  simd::Random& random_;
  std::size_t lane_;
};

struct CustomProposalKernel : StatelessKernel {
  static constexpr std::string_view kName = "custom_proposal";
  /// The assumed cost of scalar user code that draws a variate for each coordinate.
  static constexpr double kWorkPerCoordinate = 1000;

  /// The `beta` that the proposal receives.
  double step_size = 1;

  simd::Lanes run_transition(const TransitionContext& context, State& /*state*/) const {
    Block& block = context.block;
    Workspace& workspace = context.workspace;
    auto& [from, to] = workspace.chain_buffers;
    simd::Lanes log_correction{};
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      if (!simd::has_lane(block.active_lanes, lane)) continue;
      for (std::size_t i = 0; i < from.size(); ++i) to[i] = from[i] = block.position[i][lane];
      LaneStream stream(block.random, lane);
      log_correction[lane] = workspace.custom_proposal->propose(from, to, step_size, stream);
      simd::set_lane(workspace.proposal, lane, to);
    }
    block.latest_statistics.work += kWorkPerCoordinate * static_cast<double>(from.size());
    return evaluate_and_accept(context, log_correction).probabilities;
  }

  static std::string describe(const optimise::Metric& /*metric*/) { return "a custom proposal"; }
  void visit_fields(serialisation::Archive& archive) { archive.field("step_size", step_size); }
};

}  // namespace lockstep::mcmc
