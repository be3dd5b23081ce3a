// Adaptation of a step size to a target acceptance rate.
#pragma once

#include <algorithm>
#include <cmath>

#include "serialisation/archive.hpp"

namespace lockstep::mcmc {

/// Robbins-Monro updates of the log step size. The gain decreases only when the error changes sign (Kesten 1958), so
/// a step size that is wrong by orders of magnitude is corrected at a constant rate.
class StepSizeAdapter {
 public:
  StepSizeAdapter() = default;
  /// `logit_slope` is the expected decrease in the log odds of acceptance per unit of log step size. With the true
  /// slope, the first update is a Newton step.
  StepSizeAdapter(double target_acceptance, double logit_slope)
      : target_acceptance_(target_acceptance), logit_slope_(logit_slope) {}

  double get_target_acceptance() const { return target_acceptance_; }
  void set_target_acceptance(double target_acceptance) { target_acceptance_ = target_acceptance; }

  /// Returns the next step size, given the mean `acceptance` at `step_size`.
  double update_step_size(double step_size, double acceptance) {
    const double error = acceptance - target_acceptance_;
    if (error * previous_error_ < 0) ++sign_change_count_;
    previous_error_ = error;
    const double log_change =
        error / (target_acceptance_ * (1 - target_acceptance_) * logit_slope_) / (1 + sign_change_count_);
    return std::clamp(step_size * std::exp(std::clamp(log_change, -kMaxLogChange, kMaxLogChange)), kMinStepSize,
                      kMaxStepSize);
  }

  /// Raises the gain to at least half of its initial value. Call it when the proposal has changed.
  void restore_gain() { sign_change_count_ = std::min(sign_change_count_, 1.0); }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("target_acceptance", target_acceptance_);
    archive.field("logit_slope", logit_slope_);
    archive.field("sign_change_count", sign_change_count_);
    archive.field("previous_error", previous_error_);
  }

 private:
  /// The linear model of the acceptance rate holds only near the target.
  static constexpr double kMaxLogChange = 1;
  /// The square of a step size must be a finite, normal number.
  static constexpr double kMinStepSize = 1e-100;
  static constexpr double kMaxStepSize = 1e100;

  // The defaults suit a random walk in a few dimensions.
  double target_acceptance_ = 0.3;
  double logit_slope_ = 1.4;
  double sign_change_count_ = 0;
  double previous_error_ = 0;
};

}  // namespace lockstep::mcmc
