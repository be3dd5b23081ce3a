// lockstep resume
#include "commands.hpp"
#include "console_run.hpp"
#include "sampling_arguments.hpp"

namespace lockstep::cli {

int run_resume_command(Command& command) {
  std::filesystem::path run_file;
  RunOptions options;
  command.add_positional("RUN", run_file, "A run file. Without --ess or --draws, it continues to its stored goal");
  add_run_options(command, options);
  command.add_example("lockstep resume run.h5");
  command.add_example("lockstep resume run.h5 --ess 100000");

  return command.run([&] { return run_on_console(command, options, [&] { return resume(run_file, options); }); });
}

}  // namespace lockstep::cli
