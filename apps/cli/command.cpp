// Runs a command's work under its common options.
#include "command.hpp"

#include <algorithm>

#include "core/cancellation.hpp"
#include "lockstep/sample.hpp"
#include "parallel/parallel.hpp"
#include "signals.hpp"

namespace lockstep::cli {

Command::Command(std::string_view name, std::string_view description, std::span<const std::string> command_line)
    : name_(name), description_(description), command_line_(command_line) {}

Argument& Command::add_argument(Argument argument) { return arguments_.emplace_back(std::move(argument)); }

void Command::add_flag(std::string names, bool& value, std::string help) {
  add_argument({std::move(names), "", std::move(help), [&value](std::string_view) { value = true; }});
}

void Command::add_common_options() {
  add_option("--max-time", "SECONDS", common_options_.max_time, "Stop after this time, with exit status 3 (no limit)");
  // `bench` has a list of thread counts under the same name.
  if (std::ranges::count(arguments_, "--threads", &Argument::names) == 0) {
    add_option("--threads", "N", common_options_.threads, "Threads of each process (all cores, within the CPU quota)");
  }
  add_flag("--json", common_options_.json, "Print the result as JSON");
  add_flag("-q,--quiet", common_options_.quiet, "Print no progress and no notes, only the result, warnings and errors");
}

int Command::run(const std::function<int()>& work) {
  add_common_options();
  if (!parse_arguments()) return kExitSuccess;
  const auto& [json, quiet, max_time, threads] = common_options_;
  validate(SampleOptions{{.max_time = max_time, .threads = threads}});

  install_stop_handlers(max_time);
  core::CancellationPoller poller([this] {
    const std::chrono::duration<double> elapsed_time = std::chrono::steady_clock::now() - start_time_;
    return poll_stop_signal() || (common_options_.max_time && elapsed_time.count() >= *common_options_.max_time);
  });
  const core::CancellationScope scope(&poller);
  int exit_status = kExitError;
  try {
    parallel::run_in_arena(threads ? *threads : parallel::get_default_thread_count(), [&] { exit_status = work(); });
  } catch (const core::Cancelled&) {
    if (poll_stop_signal()) return get_signal_exit_status();
    print_error(kTimeLimitMessage);
    return kExitUntrusted;
  }
  return exit_status;
}

void Command::print_notes(std::span<const std::string> notes) const {
  if (!common_options_.quiet) std::ranges::for_each(notes, print_message);
}

}  // namespace lockstep::cli
