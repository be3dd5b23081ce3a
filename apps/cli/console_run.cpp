// The hooks of a run on the console, and its final report.
#include "console_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <string>

#include "core/cancellation.hpp"
#include "progress_display.hpp"
#include "signals.hpp"

namespace lockstep::cli {
namespace {

/// `text`, in quotes if a shell would otherwise split or expand it.
std::string quote_for_shell(std::string_view text) {
  const auto is_literal = [](unsigned char character) {
    return std::isalnum(character) != 0 ||
           std::string_view("._-/+").find(static_cast<char>(character)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_literal)) return std::string(text);
  std::string quoted = "'";
  for (const char character : text) quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

void print_resume_hint(const Run& run) {
  if (run.file().empty()) return print_message("Stopped. Nothing was written.");
  const std::string position =
      run.get_sampler_report() ? fmt::format("after {} draws of each chain", run.draws()) : "in warm-up";
  print_message(
      fmt::format("Stopped {}. To continue: lockstep resume {}", position, quote_for_shell(run.file().string())));
}

}  // namespace

int run_on_console(const Command& command, RunOptions& options, const std::function<Result()>& run) {
  const CommonOptions& common_options = command.get_common_options();
  options.max_time = common_options.max_time;
  options.threads = common_options.threads;
  options.start_time = command.get_start_time();
  options.across_ranks = true;

  ProgressDisplay display;
  std::set<std::string> printed_warnings;
  const auto print_new_warning = [&](std::string_view warning) {
    display.erase_bar();
    if (printed_warnings.emplace(warning).second) print_warning(warning);
  };
  options.hooks.cancelled = poll_stop_signal;
  options.hooks.warning = print_new_warning;
  options.hooks.progress = [&](const Progress& progress) {
    disable_watchdog();
    if (!common_options.quiet) display.show_progress(progress);
  };
  options.hooks.message = [&](std::string_view message) {
    display.erase_bar();
    if (!common_options.quiet) print_message(message);
  };
  const Result result = run();
  // The result of a run that has reached its time limit is still printed.
  const core::CancellationScope no_cancellation(nullptr);
  disable_watchdog();
  display.erase_bar();
  if (!result.is_root_rank) return kExitSuccess;

  if (result.stop_reason == StopReason::kCancelled) {
    print_resume_hint(result.run);
    return get_signal_exit_status();
  }
  print_result(common_options.json ? to_json(result.summary) : to_table(result.summary));
  std::ranges::for_each(result.summary.warnings, print_new_warning);
  if (result.stop_reason == StopReason::kTimeLimit) print_resume_hint(result.run);
  return result.summary.converged ? kExitSuccess : kExitUntrusted;
}

}  // namespace lockstep::cli
