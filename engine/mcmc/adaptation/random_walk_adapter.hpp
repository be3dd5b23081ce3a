// The adapters of the random walks and of a user's proposal, which tune only a step size.
#pragma once

#include <optional>
#include <string_view>

#include "mcmc/adaptation/local_kernel_adapter.hpp"

namespace lockstep::mcmc {

/// The step size 2.38 / √d, which is optimal for a normal target (Gelman, Roberts and Gilks 1996).
double get_optimal_random_walk_scale(std::size_t dimension);

class RandomWalkAdapter : public LocalKernelAdapter {
 public:
  static constexpr std::string_view kName = "random_walk";

  RandomWalkAdapter() = default;
  /// `has_support_boundary` records that the walk replaces HMC, whose trajectories left the support.
  RandomWalkAdapter(ProposalKind proposal_kind, const optimise::Metric& metric, bool has_support_boundary = false);

  ProposalKind get_proposal_kind() const { return proposal_kind_; }

  Kernel make_kernel(bool has_independence_kernel) const override;
  LocalKernelTraits get_traits(const target::Target& target) const override;
  std::string_view explain_selection(const target::Traits& target_traits) const override;
  void inherit_parameters(const Kernel& earlier) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  ProposalKind proposal_kind_ = ProposalKind::covariance;
  bool has_support_boundary_ = false;
};

/// Tunes a user's proposal as if it were an isotropic random walk.
class CustomProposalAdapter final : public RandomWalkAdapter {
 public:
  static constexpr std::string_view kName = "custom_proposal";

  CustomProposalAdapter() = default;
  CustomProposalAdapter(const optimise::Metric& metric, std::optional<double> fixed_step_size);

  Kernel make_kernel(bool has_independence_kernel) const override;
  LocalKernelTraits get_traits(const target::Target& target) const override;
  void inherit_parameters(const Kernel& earlier) override;
};

}  // namespace lockstep::mcmc
