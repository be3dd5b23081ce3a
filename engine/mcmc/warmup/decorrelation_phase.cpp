// Replication of the blocks, and the length of the last window.
#include "mcmc/warmup/decorrelation_phase.hpp"

#include <algorithm>
#include <vector>

#include "mcmc/warmup/window_fits.hpp"

namespace lockstep::mcmc {

PhaseOutcome DecorrelationPhase::start(WarmupContext& context, PhaseOutcome /*cause*/) {
  std::optional<IndependenceSteps>& independence = context.tuning.independence;
  if (context.get_requested_sampler() == SamplerKind::independence && !independence) {
    independence = {.kernel = {.mixture = approximate_posterior(context)},
                    .step_count = kOptions.untested_independence_step_count};
  }

  std::vector<ScheduledBlock>& blocks = context.ensemble.blocks;
  const WarmupRequest& request = context.get_request();
  const std::size_t original_count = blocks.size();
  blocks.resize(get_block_count(request.chain_count));
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    if (b >= original_count) {
      blocks[b] = blocks[b % original_count];
      blocks[b].random = context.make_block(b).random;
    }
    // Copies must not share proposals that were drawn ahead.
    if (independence) blocks[b].reset_state(independence->kernel);
    blocks[b].active_lanes = simd::get_first_lanes_mask(request.chain_count - b * simd::kLanes);
  }

  std::size_t step_count = 0;
  if (request.options.warmup) {
    step_count = context.get_remaining_step_count();
  } else if (blocks.size() > original_count) {
    const double length = kOptions.autocorrelation_time_count * context.performance.autocorrelation_time;
    step_count = static_cast<std::size_t>(kOptions.extra_step_count + std::min(length, kOptions.max_step_count));
  }
  context.open_window({.step_count = step_count, .max_record_count = 0});
  return step_count > 0 ? PhaseOutcome::kRunning : PhaseOutcome::kCompleted;
}

}  // namespace lockstep::mcmc
