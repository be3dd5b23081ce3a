// The interface through which the phases of warm-up tune the local kernel, which is the kernel with the step size β.
// The default of each virtual function suits a kernel that has no trajectories.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "mcmc/adaptation/step_size_adapter.hpp"
#include "mcmc/adaptation/window.hpp"
#include "mcmc/kernels/registry.hpp"

namespace lockstep::mcmc {

/// The constants of a local kernel that the phases read. Lengths are in steps.
struct LocalKernelTraits {
  SamplerKind sampler_kind = SamplerKind::metropolis;
  /// An estimate of the counted work of a step, for use until a window has measured it.
  double work_per_step = 1;
  double first_metric_window_length = 0;
  /// The number of times that the windows of metric adaptation grow.
  std::size_t max_metric_window_growth_count = 0;
  /// Metric adaptation stops once each chain has made this many evaluations.
  std::uint64_t max_metric_evaluation_count = std::numeric_limits<std::uint64_t>::max();
  double min_step_size_window_length = 0;
  /// False for a user's proposal, which may be confined to a subset of the space and to one scale. Its chains are never
  /// restarted, and a step size that the user fixed applies from the first step.
  bool is_built_in = true;
  /// Whether one window estimates the autocorrelation time well enough for an increase to indicate an outdated metric.
  bool can_detect_outdated_metric = false;
};

/// What a window of step-size adaptation showed about divergences.
struct DivergenceAssessment {
  enum class Result : std::uint8_t {
    kNone,
    /// The adapter has reduced the step size, which needs another window.
    kStepSizeReduced,
    /// Only a longer window can exclude divergences.
    kInconclusive,
    /// A small step size has removed them.
    kResolved,
    /// No step size removes them.
    kPersistent,
  };

  Result result = Result::kNone;
  /// For kResolved and kPersistent, the coordinate that was most extreme at the divergences.
  std::size_t coordinate = 0;
};

class LocalKernelAdapter {
 public:
  virtual ~LocalKernelAdapter() = default;

  /// `has_independence_kernel` states whether independence proposals take most of the steps.
  virtual Kernel make_kernel(bool has_independence_kernel) const = 0;
  virtual LocalKernelTraits get_traits(const target::Target& target) const = 0;
  /// A clause that tells the user why the automatic selection chose this kernel.
  virtual std::string_view explain_selection(const target::Traits& target_traits) const = 0;
  /// Takes the parameters of an earlier run's local kernel, if it is of the same kind.
  virtual void inherit_parameters(const Kernel& earlier) = 0;

  double get_step_size() const { return step_size_; }
  /// Call it after each round, with the acceptance rate inside the support.
  virtual void adapt_step_size(double acceptance) {
    step_size_ = step_size_adapter_.update_step_size(step_size_, acceptance);
  }

  // Metric adaptation.

  /// Whether the gradients of `window` describe the posterior's scale.
  virtual bool can_fit_metric_to_gradients(const Window& /*window*/) const { return false; }
  /// Call it after `metric` has been fitted to `draws` with `weights`.
  virtual void adapt_to_metric(const optimise::Metric& /*metric*/, const SampleMatrix& /*draws*/,
                               const simd::LaneVector& /*weights*/, const TransitionRates& /*rates*/) {
    step_size_adapter_.restore_gain();
  }
  /// Whether a better metric is likely to make steps cheaper, even though the last two windows agree.
  virtual bool expects_better_metric(std::size_t /*metric_window_count*/) const { return false; }
  virtual void observe_metric_window(const TransitionRates& /*rates*/, std::size_t /*metric_window_count*/) {}

  // Step-size adaptation.

  /// Applies the user's step size or target acceptance. If `is_run_invalid`, the draws only need to be cheap.
  virtual void start_final_adaptation(const SamplerOptions& options, bool /*is_run_invalid*/) {
    if (options.beta) step_size_ = *options.beta;
    if (options.target_acceptance) step_size_adapter_.set_target_acceptance(*options.target_acceptance);
  }
  /// The window length that is needed to exclude divergences, or 0 if there has been no sign of them.
  virtual double get_verification_length(const Performance& /*performance*/, std::size_t /*chain_count*/) const {
    return 0;
  }
  virtual DivergenceAssessment assess_divergences(const Window& /*window*/, const WindowStatistics& /*statistics*/,
                                                  const Performance& /*performance*/) {
    return {};
  }
  virtual bool misses_target_acceptance(double acceptance, double tolerance) const {
    return std::abs(acceptance - step_size_adapter_.get_target_acceptance()) > tolerance;
  }

  // What the kernel has found out about the posterior.

  /// Whether the posterior appears regular enough to trust a fitted independence proposal.
  virtual bool admits_independence_kernel(const Performance& /*performance*/,
                                          const target::Traits& target_traits) const {
    return !target_traits.has_discontinuities;
  }
  /// `is_slow` states whether mixing or adaptation has been slow.
  virtual bool suspects_funnel(bool /*is_slow*/) const { return false; }

  virtual void visit_fields(serialisation::Archive& archive) {
    archive.field("step_size", step_size_);
    archive.field("step_size_adapter", step_size_adapter_);
  }

 protected:
  double step_size_ = 1;
  StepSizeAdapter step_size_adapter_;
};

}  // namespace lockstep::mcmc
