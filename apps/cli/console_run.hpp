// Connects a run to the console: its progress, notes, warnings and signals, and the output of its result.
#pragma once

#include <functional>

#include "command.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::cli {

/// Completes `options` from the common options of `command`, calls `run`, prints its result, and returns the exit
/// status.
int run_on_console(const Command& command, RunOptions& options, const std::function<Result()>& run);

}  // namespace lockstep::cli
