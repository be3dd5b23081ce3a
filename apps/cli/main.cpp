// Dispatches to a command, and converts its exceptions to exit statuses.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "commands.hpp"
#include "lockstep/error.hpp"
#include "lockstep/version.hpp"
#include "spelling.hpp"
#include "startup.hpp"
#include "suggestion.hpp"

namespace lockstep::cli {
namespace {

std::string format_overview() {
  std::string text =
      "Lockstep: MCMC with one chain in each SIMD lane\n\nUsage: lockstep COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry& entry : kCommands) text += fmt::format("  {:<10}{}\n", entry.name, entry.description);
  return text +
         "\nExamples:\n"
         "  lockstep sample polynomial.stan --data polynomial.csv --set order=4 -o run.h5\n"
         "  lockstep summary run.h5 --level 0.95\n"
         "  lockstep sample --help\n"
         "  lockstep --version\n"
         "\nExit status: 0 success; 1 invalid input or an I/O error; 2 invalid usage; 3 the result is not to be\n"
         "trusted, or the time limit left none; 128 + the signal after a clean stop.";
}

int dispatch_command(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    print_message(format_overview());
    return kExitUsage;
  }
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& name = arguments[0];
  if (name == "--help" || name == "-h" || name == "help") {
    print_result(format_overview());
    return kExitSuccess;
  }
  if (name == "--version") {
    print_result(fmt::format("lockstep {} ({})", get_version(), get_instruction_set()));
    return kExitSuccess;
  }
  std::vector<std::string> known_names = {"--help", "--version"};
  for (const CommandEntry& entry : kCommands) {
    known_names.emplace_back(entry.name);
    if (entry.name != name) continue;
    Command command(entry.name, entry.description, std::span(arguments).subspan(1));
    return entry.run(command);
  }
  throw UsageError(fmt::format("unknown command '{}'{}", name,
                               format_suggestion(name, known_names).value_or("; lockstep --help lists them")));
}

/// Prints the exception that is being handled, and returns its exit status.
int report_current_exception() {
  try {
    throw;
  } catch (const UsageError& error) {
    print_error(error.what());
    return kExitUsage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  } catch (...) {
    print_error("an exception of unknown type");
  }
  return kExitError;
}

/// When memory or threads run out, oneTBB and LLVM throw where nothing can catch it. That is an error, not a crash.
[[noreturn]] void handle_termination() {
  if (std::current_exception() == nullptr) std::abort();
  _exit(report_current_exception());
}

int run_program(int argc, char** argv) {
  try {
    protect_standard_streams();
    return dispatch_command({argv + 1, argv + argc});
  } catch (...) {
    return report_current_exception();
  }
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  lockstep::cli::prepare_heap();
  lockstep::cli::install_command_line_spelling();
  std::set_terminate(lockstep::cli::handle_termination);
  const int exit_status = lockstep::cli::run_program(argc, argv);
  // All files are closed by now, and the destructors of LLVM and HDF5 would only cost time.
  std::fflush(nullptr);
  std::quick_exit(exit_status);
}
