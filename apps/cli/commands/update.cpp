// lockstep update
#include "commands.hpp"
#include "console_run.hpp"
#include "lockstep/error.hpp"
#include "sampling_arguments.hpp"

namespace lockstep::cli {

int run_update_command(Command& command) {
  std::filesystem::path run_file;
  Split split;
  command.add_positional("RUN", run_file, "The run whose posterior is the prior");
  const DataArguments data(command);
  const SampleArguments arguments(command);
  add_split_options(command, split);
  command.add_example("lockstep update monday.h5 --data tuesday.csv -o tuesday.h5");

  return command.run([&] {
    SampleOptions options = arguments.make_options(run_file, "-updated.h5", data);
    const Data new_data = data.read_data();
    if (new_data.empty()) throw UsageError("there are no new data: give them with --data or --set");
    const Run earlier = Run::open(run_file);
    return run_on_console(command, options, [&] { return update(earlier, new_data, options, split); });
  });
}

}  // namespace lockstep::cli
