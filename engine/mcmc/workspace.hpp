// The evaluator and the scratch memory that one task needs to advance a block.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/object_pool.hpp"
#include "lockstep/sampler.hpp"
#include "mcmc/block.hpp"
#include "mcmc/parameterisation.hpp"
#include "mcmc/proposals/scratch.hpp"

namespace lockstep::mcmc {

class Workspace {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
 public:
  Workspace(const Parameterisation& parameterisation, const Proposal* user_proposal);

  /// Evaluates the target in the active `lanes` of `block`, and adds the cost to its latest statistics. Either result
  /// may be null. Throws core::Cancelled.
  void evaluate(Block& block, const simd::LaneVector& position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask lanes = simd::kAllLanes);

  /// Returns the active lanes, position, log density and latest statistics of `block` in the model's coordinates.
  /// The result is valid until the next call.
  const Block& map_to_model(const Block& block);

  const std::unique_ptr<target::Evaluator> evaluator;
  /// Null unless the user gave one.
  const Proposal* const custom_proposal;

  // Each buffer has one element for each coordinate, and no value survives a transition.
  simd::LaneVector proposal;
  /// A kernel binds these to names of its own.
  std::array<simd::LaneVector, 3> block_buffers;
  std::array<std::vector<double>, 2> chain_buffers;
  ProposalScratch proposal_scratch;

 private:
  target::Traits traits_;
  double work_since_cancellation_check_ = 0;
  std::unique_ptr<target::Mapper> mapper_to_model_;
  /// The model's coordinates, followed by the log Jacobian.
  simd::LaneVector mapper_outputs_;
  Block model_block_;
};

/// Workspaces do not belong to threads, because a thread that waits inside an evaluator may start another block.
class WorkspacePool {
 public:
  WorkspacePool(Parameterisation parameterisation, std::shared_ptr<const Proposal> custom_proposal);

  const Parameterisation& get_parameterisation() const { return parameterisation_; }
  core::ObjectPool<Workspace>::Lease acquire() { return pool_.acquire(); }

 private:
  Parameterisation parameterisation_;
  std::shared_ptr<const Proposal> custom_proposal_;
  core::ObjectPool<Workspace> pool_;
};

}  // namespace lockstep::mcmc
