// lockstep mode
#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/sample.hpp"
#include "model_arguments.hpp"

namespace lockstep::cli {

int run_mode_command(Command& command) {
  std::filesystem::path program_file;
  InitArgument init;
  ModeOptions options;
  TableFormat format = TableFormat::kText;
  command.add_positional("MODEL", program_file, "A Stan program");
  const DataArguments data(command);
  add_init_option(command, init);
  command.add_option("--seed", "N", options.seed, "The seed of the search (0)");
  add_format_option(command, format);
  command.add_example("lockstep mode polynomial.stan --data polynomial.csv --set order=4");

  return command.run([&] {
    const Model model = data.read_model(program_file, options.seed);
    if (init.file) options.init = Data::read(*init.file);
    if (init.radius) options.init = draw_initial_values(model, *init.radius, options.seed);
    return print_analysis_result(command, find_mode(model, options), format);
  });
}

}  // namespace lockstep::cli
