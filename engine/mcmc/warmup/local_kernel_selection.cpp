// The only file that chooses between HMC, the random walks and a user's proposal.
#include "mcmc/warmup/local_kernel_selection.hpp"

#include <cstddef>

namespace lockstep::mcmc {
namespace {

/// Up to this dimension a random walk is more efficient than HMC at discontinuities and boundaries, which the gradient
/// does not show.
constexpr std::size_t kMaxRandomWalkDimension = 30;

}  // namespace

bool can_fall_back_to_random_walk(const WarmupContext& context) {
  return context.get_dimension() <= kMaxRandomWalkDimension && context.get_requested_sampler() != SamplerKind::hmc;
}

void select_initial_local_kernel(WarmupContext& context) {
  const SamplerOptions& options = context.get_options();
  const target::Traits traits = context.get_target().get_traits();
  if (options.custom_proposal) {
    context.set_local_adapter(CustomProposalAdapter(context.tuning.metric, options.beta));
  } else if (!traits.has_gradient || (traits.has_discontinuities && can_fall_back_to_random_walk(context))) {
    context.set_local_adapter(RandomWalkAdapter(ProposalKind::covariance, context.tuning.metric));
  } else {
    // HMC adapts the metric in far fewer steps, even for a run that then samples by a random walk.
    context.set_local_adapter(HmcAdapter(context.get_dimension(), options));
  }
}

void fall_back_to_random_walk(WarmupContext& context) {
  context.set_local_adapter(
      RandomWalkAdapter(ProposalKind::covariance, context.tuning.metric, /*has_support_boundary=*/true));
}

void select_final_local_kernel(WarmupContext& context) {
  const SamplerOptions& options = context.get_options();
  if (context.get_requested_sampler() != SamplerKind::metropolis || options.custom_proposal) return;
  const ProposalKind proposal_kind = options.proposal.value_or(ProposalKind::covariance);
  const auto* current = context.tuning.find_local_adapter<RandomWalkAdapter>();
  if (current == nullptr || current->get_proposal_kind() != proposal_kind)
    context.set_local_adapter(RandomWalkAdapter(proposal_kind, context.tuning.metric));
}

}  // namespace lockstep::mcmc
