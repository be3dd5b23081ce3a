// SIGINT and SIGTERM as requests for a clean stop, and a watchdog for code that does not poll them.
#pragma once

#include <optional>

namespace lockstep::cli {

inline constexpr const char* kTimeLimitMessage = "the time limit (--max-time) was reached before there was a result";

/// Installs the handlers. The watchdog ends the process if, after a signal or after `max_time` seconds from now,
/// `poll_stop_signal` is not called for about a second. So does a second signal, a second or more after the first.
void install_stop_handlers(std::optional<double> max_time);

/// For a process that has work to commit, and should take as long as that needs. A second signal still ends it.
void disable_watchdog();

/// Whether a stop signal has arrived.
bool poll_stop_signal();

/// The exit status for the stop signal, which is taken to be SIGTERM if it was sent to another rank.
int get_signal_exit_status();

}  // namespace lockstep::cli
