// The signal handlers. Ending the process at any moment is safe, since a run file is valid at every moment.
#include "signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "exit_status.hpp"

namespace lockstep::cli {
namespace {

/// Launchers often send a signal twice in a row, so further signals within this time of the first are ignored.
constexpr double kRepeatedSignalSeconds = 1;
/// Reading a pipe or compiling a large model does not poll. Everything else does so several times within this time.
constexpr double kWatchdogTimeoutSeconds = 0.8;
constexpr double kWatchdogPeriodSeconds = 0.1;

std::atomic<int> first_signal = 0;
std::atomic<double> first_signal_time = 0;
/// The latest of: a poll, the first signal, and the time limit.
std::atomic<double> watchdog_start_time = 0;
std::atomic<bool> is_watchdog_enabled = true;
static_assert(std::atomic<double>::is_always_lock_free, "a signal handler must not take a lock");

double read_monotonic_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

timeval make_timeval(double seconds) {
  const auto whole_seconds = static_cast<time_t>(seconds);
  return {whole_seconds, static_cast<suseconds_t>(1e6 * (seconds - static_cast<double>(whole_seconds)))};
}

void start_watchdog(double delay_seconds) {
  watchdog_start_time = read_monotonic_seconds() + delay_seconds;
  const itimerval timer{make_timeval(kWatchdogPeriodSeconds), make_timeval(delay_seconds + kWatchdogTimeoutSeconds)};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void handle_stop_signal(int signal) {
  const double now = read_monotonic_seconds();
  if (double none = 0; first_signal_time.compare_exchange_strong(none, now)) {
    first_signal = signal;
    start_watchdog(0);
  } else if (now - first_signal_time >= kRepeatedSignalSeconds) {
    _exit(kExitSignalBase + signal);
  }
}

void handle_watchdog_timer(int /*signal*/) {
  if (!is_watchdog_enabled || read_monotonic_seconds() - watchdog_start_time < kWatchdogTimeoutSeconds) return;
  if (first_signal != 0) _exit(kExitSignalBase + first_signal);
  for (const char* text : {"error: ", kTimeLimitMessage, "\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
  _exit(kExitUntrusted);
}

}  // namespace

void install_stop_handlers(std::optional<double> max_time) {
  std::signal(SIGALRM, handle_watchdog_timer);
  // About thirty years, which `timeval` can hold.
  constexpr double kMaxDelaySeconds = 1e9;
  if (max_time) start_watchdog(std::min(*max_time, kMaxDelaySeconds));
  std::signal(SIGINT, handle_stop_signal);
  std::signal(SIGTERM, handle_stop_signal);
}

void disable_watchdog() { is_watchdog_enabled = false; }

bool poll_stop_signal() {
  watchdog_start_time = std::max(watchdog_start_time.load(), read_monotonic_seconds());
  return first_signal != 0;
}

int get_signal_exit_status() { return kExitSignalBase + (first_signal != 0 ? first_signal.load() : SIGTERM); }

}  // namespace lockstep::cli
