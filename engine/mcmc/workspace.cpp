// Evaluation of the target on behalf of a block.
#include "mcmc/workspace.hpp"

#include <utility>

#include "core/cancellation.hpp"
#include "simd/arithmetic.hpp"
#include "target/cost_model.hpp"

namespace lockstep::mcmc {

Workspace::Workspace(const Parameterisation& parameterisation, const Proposal* user_proposal)
    : evaluator(parameterisation.get_target().make_evaluator()),
      custom_proposal(user_proposal),
      proposal(parameterisation.get_target().get_dimension()),
      proposal_scratch(proposal.size()),
      traits_(parameterisation.get_target().get_traits()) {
  block_buffers.fill(proposal);
  chain_buffers.fill(std::vector<double>(proposal.size()));
  if (!parameterisation.is_non_centred()) return;
  mapper_to_model_ = parameterisation.get_map_to_model()->make_mapper();
  mapper_outputs_.resize(proposal.size() + 1);
}

void Workspace::evaluate(Block& block, const simd::LaneVector& position, simd::Lanes* log_density,
                         simd::Lanes* gradient, simd::Mask lanes) {
  // Every loop over steps or leapfrog steps passes through here. A check costs about 0.2% of this much work on a block.
  constexpr double kWorkPerCancellationCheck = 3e4;
  const double work = gradient != nullptr ? traits_.gradient_cost : traits_.density_cost;
  work_since_cancellation_check_ += work + target::CostModel::kTransition;
  if (work_since_cancellation_check_ > kWorkPerCancellationCheck) {
    work_since_cancellation_check_ = 0;
    core::check_cancellation();
  }
  evaluator->evaluate(position.data(), log_density, gradient, block.active_lanes & lanes);
  ++block.latest_statistics.evaluation_count;
  block.latest_statistics.work += work;
}

const Block& Workspace::map_to_model(const Block& block) {
  if (!mapper_to_model_) return block;
  mapper_to_model_->evaluate(block.position.data(), nullptr, mapper_outputs_.data());
  model_block_.active_lanes = block.active_lanes;
  model_block_.position.assign(mapper_outputs_.begin(), mapper_outputs_.end() - 1);
  model_block_.log_density = block.log_density - mapper_outputs_.back();
  model_block_.latest_statistics = block.latest_statistics;
  return model_block_;
}

WorkspacePool::WorkspacePool(Parameterisation parameterisation, std::shared_ptr<const Proposal> custom_proposal)
    : parameterisation_(std::move(parameterisation)),
      custom_proposal_(std::move(custom_proposal)),
      pool_([this] { return std::make_unique<Workspace>(parameterisation_, custom_proposal_.get()); }) {}

}  // namespace lockstep::mcmc
