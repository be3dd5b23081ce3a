// The accept step, one vector register of chains at a time.
#include "mcmc/kernels/accept.hpp"
#include "simd/arithmetic.hpp"
#include "target/cost_model.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mcmc/kernels/accept_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::mcmc::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using simd::Lanes;
using simd::HWY_NAMESPACE::chance_of;
using simd::HWY_NAMESPACE::from_mask;
using simd::HWY_NAMESPACE::kWidth;
using simd::HWY_NAMESPACE::load;
using simd::HWY_NAMESPACE::store;
using simd::HWY_NAMESPACE::to_mask;
using simd::HWY_NAMESPACE::Vector;

/// The Metropolis-Hastings test for the register that starts at `lane`. `acceptance.probabilities` holds uniform
/// variates on entry.
HWY_INLINE auto test_register(Vector log_ratio, simd::Mask proposed_lanes, std::size_t lane, Acceptance& acceptance) {
  const Vector probability = hn::IfThenElseZero(from_mask(proposed_lanes, lane), chance_of(log_ratio));
  const auto is_accepted = load(acceptance.probabilities, lane) < probability;
  store(probability, acceptance.probabilities, lane);
  acceptance.accepted_lanes |= to_mask(is_accepted, lane);
  return is_accepted;
}

void test_lanes(const Lanes& log_ratio, simd::Mask proposed_lanes, Acceptance& acceptance) {
#pragma GCC unroll 2
  for (std::size_t lane = 0; lane < simd::kLanes; lane += kWidth)
    test_register(load(log_ratio, lane), proposed_lanes, lane, acceptance);
}

/// Tests and moves in one pass. Returns the lanes in which `log_density` is NaN.
simd::Mask test_and_move_lanes(Block& block, const Lanes* proposal, const Lanes& log_density,
                               const Lanes& log_correction, simd::Mask proposed_lanes, Acceptance& acceptance) {
  Lanes* position = block.position.data();
  const std::size_t d = block.position.size();
  simd::Mask nan_lanes = 0;
#pragma GCC unroll 2
  for (std::size_t lane = 0; lane < simd::kLanes; lane += kWidth) {
    const Vector proposed = load(log_density, lane);
    const Vector current = load(block.log_density, lane);
    const auto is_accepted =
        test_register(proposed - current + load(log_correction, lane), proposed_lanes, lane, acceptance);
    nan_lanes |= to_mask(hn::IsNaN(proposed), lane);
    store(hn::IfThenElse(is_accepted, proposed, current), block.log_density, lane);
    for (std::size_t i = 0; i < d; ++i)
      store(hn::IfThenElse(is_accepted, load(proposal[i], lane), load(position[i], lane)), position[i], lane);
  }
  return nan_lanes;
}

}  // namespace lockstep::mcmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::mcmc {

HWY_EXPORT(test_lanes);
HWY_EXPORT(test_and_move_lanes);

Acceptance draw_acceptance(Block& block, const simd::Lanes& log_ratio) {
  Acceptance acceptance;
  block.random.draw_uniform(&acceptance.probabilities, 1);
  HWY_DYNAMIC_DISPATCH(test_lanes)(log_ratio, block.active_lanes, acceptance);
  return acceptance;
}

Acceptance accept_or_reject(const TransitionContext& context, const simd::Lanes& log_density,
                            const simd::Lanes& log_correction, simd::Mask proposed_lanes) {
  Block& block = context.block;
  const simd::LaneVector& proposal = context.workspace.proposal;
  proposed_lanes &= block.active_lanes;
  Acceptance acceptance;
  block.random.draw_uniform(&acceptance.probabilities, 1);
  const simd::Mask nan_lanes = HWY_DYNAMIC_DISPATCH(test_and_move_lanes)(block, proposal.data(), log_density,
                                                                         log_correction, proposed_lanes, acceptance);
  simd::for_each_lane(nan_lanes & proposed_lanes, [&](std::size_t lane) {
    ++block.latest_statistics.nan_count[lane];
    block.nan_example.record(proposal, lane);
  });
  block.latest_statistics.work += target::CostModel::get_transition_cost(proposal.size());
  return acceptance;
}

}  // namespace lockstep::mcmc
#endif
