// The text of the driver's notes and warnings. No decision depends on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "driver/stopping_rule.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::driver {

enum class RunPhase : std::uint8_t { kSetup, kWarmup, kSampling };

/// The warning of a run that reached its time limit in `phase`. kWarmup means that it has no draws.
std::string describe_time_limit(RunPhase phase);

/// Why the stopping rule ended a run at `check`. Empty if the warnings of `check` already say so.
std::optional<std::string> describe_decision(StoppingRule::Decision decision, const Summary& check, double goal_ess);

/// The warning of a run that tunes again after `stored_draw_count` draws of each chain.
std::string describe_retuning(std::size_t stored_draw_count);

/// A size such as "1.7 GB".
std::string format_byte_count(double byte_count);

}  // namespace lockstep::driver
