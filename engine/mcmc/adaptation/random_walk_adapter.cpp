// Initial step sizes, target acceptance rates and window lengths of the random walks.
#include "mcmc/adaptation/random_walk_adapter.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::mcmc {
namespace {

/// Estimates the root mean square of the inverse standard deviations along the principal axes of `metric`, which
/// limits an isotropic step.
double estimate_rms_inverse_scale(const optimise::Metric& metric) {
  simd::LaneVector noise(metric.get_dimension());
  simd::LaneVector whitened(metric.get_dimension());
  simd::Random(0, 0, simd::StreamPurpose::kSearch).draw_normal(noise.data(), noise.size());
  metric.inverse_factor.apply(noise.data(), whitened.data());
  return std::sqrt(simd::sum(simd::sum_of_squares(whitened.data(), whitened.size())) /
                   static_cast<double>(simd::kLanes * whitened.size()));
}

}  // namespace

double get_optimal_random_walk_scale(std::size_t dimension) { return 2.38 / std::sqrt(static_cast<double>(dimension)); }

RandomWalkAdapter::RandomWalkAdapter(ProposalKind proposal_kind, const optimise::Metric& metric,
                                     bool has_support_boundary)
    : proposal_kind_(proposal_kind), has_support_boundary_(has_support_boundary) {
  // A uniform distribution's half-width is about √3 standard deviations.
  constexpr double kUniformHalfWidth = 1.7;
  // The optimal acceptance rate of a normal target falls from 0.44 in one dimension to 0.234 in many.
  constexpr double kHighDimensionAcceptance = 0.25;
  constexpr double kOneDimensionExcess = 0.17;
  constexpr double kLogitSlope = 1.5;
  step_size_ = get_optimal_random_walk_scale(metric.get_dimension());
  if (proposal_kind != ProposalKind::covariance)
    step_size_ *= (proposal_kind == ProposalKind::uniform ? kUniformHalfWidth : 1) / estimate_rms_inverse_scale(metric);
  step_size_adapter_ = {kHighDimensionAcceptance + kOneDimensionExcess / static_cast<double>(metric.get_dimension()),
                        kLogitSlope};
}

Kernel RandomWalkAdapter::make_kernel(bool /*has_independence_kernel*/) const {
  return RandomWalkKernel{.proposal_kind = proposal_kind_, .step_size = step_size_};
}

LocalKernelTraits RandomWalkAdapter::get_traits(const target::Target& target) const {
  // A random walk's autocorrelation time is about 3 d steps, and the first window should span one.
  constexpr double kBaseLength = 16;
  constexpr double kLengthPerDimension = 4;
  constexpr std::size_t kMaxCountedDimension = 200;
  const auto d = static_cast<double>(std::min(target.get_dimension(), kMaxCountedDimension));
  return {.sampler_kind = SamplerKind::metropolis,
          .work_per_step = target.get_traits().density_cost,
          .first_metric_window_length = kBaseLength + kLengthPerDimension * d,
          .max_metric_window_growth_count = 12,
          .min_step_size_window_length = 48};
}

std::string_view RandomWalkAdapter::explain_selection(const target::Traits& target_traits) const {
  if (has_support_boundary_) return "because many trajectories left the support";
  return target_traits.has_gradient ? "because the density is discontinuous" : "because the density has no gradient";
}

void RandomWalkAdapter::inherit_parameters(const Kernel& earlier) {
  const auto* kernel = std::get_if<RandomWalkKernel>(&earlier);
  if (kernel != nullptr && kernel->proposal_kind == proposal_kind_) step_size_ = kernel->step_size;
}

void RandomWalkAdapter::visit_fields(serialisation::Archive& archive) {
  LocalKernelAdapter::visit_fields(archive);
  archive.field("proposal_kind", proposal_kind_);
  archive.field("has_support_boundary", has_support_boundary_);
}

CustomProposalAdapter::CustomProposalAdapter(const optimise::Metric& metric, std::optional<double> fixed_step_size)
    : RandomWalkAdapter(ProposalKind::isotropic, metric) {
  step_size_ = fixed_step_size.value_or(step_size_);
}

Kernel CustomProposalAdapter::make_kernel(bool /*has_independence_kernel*/) const {
  return CustomProposalKernel{.step_size = step_size_};
}

LocalKernelTraits CustomProposalAdapter::get_traits(const target::Target& target) const {
  LocalKernelTraits traits = RandomWalkAdapter::get_traits(target);
  traits.is_built_in = false;
  return traits;
}

void CustomProposalAdapter::inherit_parameters(const Kernel& earlier) {
  if (const auto* kernel = std::get_if<CustomProposalKernel>(&earlier)) step_size_ = kernel->step_size;
}

}  // namespace lockstep::mcmc
