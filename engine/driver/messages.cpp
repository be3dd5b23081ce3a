// The driver's sentences for the user.
#include "driver/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lockstep/spelling.hpp"

namespace lockstep::driver {

std::string describe_time_limit(RunPhase phase) {
  switch (phase) {
    case RunPhase::kSetup: return "The time limit was reached during set-up, so no draws were made.";
    case RunPhase::kWarmup: return "The time limit was reached during warm-up, so there are no draws.";
    case RunPhase::kSampling: break;
  }
  return "The time limit was reached before the run met its goal.";
}

std::optional<std::string> describe_decision(StoppingRule::Decision decision, const Summary& check, double goal_ess) {
  using Decision = StoppingRule::Decision;
  switch (decision) {
    case Decision::kStalled:
      return fmt::format(
          "Stopped without convergence: the effective sample size of {} has stopped growing ({:.0f} after {} draws of "
          "each chain). The chains may be in separate modes, or drifting along a direction that neither the data nor "
          "the prior constrains.",
          check.slowest_parameter, check.min_ess, check.draws);
    case Decision::kOverBudget:
      return fmt::format(
          "Stopped without convergence: {} has an effective sample size of {:.0f} after {} draws of each chain, and "
          "{:.0f} exceeds this run's work budget. {} renews the budget; a better parameterisation would help more.",
          check.slowest_parameter, check.min_ess, check.draws, goal_ess, spell_operation("resume"));
    case Decision::kContinue:
    case Decision::kConverged:
    case Decision::kUnrecoverable: break;
  }
  return {};
}

std::string describe_retuning(std::size_t stored_draw_count) {
  const char* cause = "The checkpoint was written by another release, and cannot be continued exactly.";
  if (stored_draw_count == 0)
    return fmt::format("{} It has no draws, so the sampler is tuned again from the start.", cause);
  return fmt::format(
      "{} The first {} draws of each chain are kept, and the sampler is tuned again from the last of them.", cause,
      stored_draw_count);
}

std::string format_byte_count(double byte_count) {
  const char* const units[] = {"kB", "MB", "GB", "TB", "PB"};
  const double exponent = std::clamp(std::floor(std::log10(byte_count) / 3), 1.0, 5.0);
  const double mantissa = byte_count / std::pow(1000, exponent);
  return fmt::format("{:.{}f} {}", mantissa, mantissa < 10 ? 1 : 0, units[static_cast<int>(exponent) - 1]);
}

}  // namespace lockstep::driver
