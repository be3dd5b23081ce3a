// lockstep sample
#include "commands.hpp"
#include "console_run.hpp"
#include "lockstep/stan.hpp"
#include "sampling_arguments.hpp"

namespace lockstep::cli {

int run_sample_command(Command& command) {
  std::filesystem::path program_file;
  std::vector<std::filesystem::path> include_directories;
  command.add_positional("MODEL", program_file, "A Stan program");
  const DataArguments data(command);
  const SampleArguments arguments(command);
  command.add_option("-I,--include", "DIRECTORY", include_directories,
                     "A further search path for #include. May be repeated");
  command.add_example("lockstep sample polynomial.stan --data polynomial.csv --set order=4 -o run.h5");
  command.add_example("lockstep sample model.stan --data data.json --ess 1e5 --seed 1 --json");
  command.add_example("mpirun -n 4 lockstep sample model.stan --data data.json --chains 256 -o run.h5");

  return command.run([&] {
    SampleOptions options = arguments.make_options(program_file, ".h5", data);
    const StanProgram program = StanProgram::read(program_file, include_directories);
    const Data values = data.read_data();
    return run_on_console(command, options, [&] { return sample(program, values, options); });
  });
}

}  // namespace lockstep::cli
