// lockstep gof
#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::cli {

int run_gof_command(Command& command) {
  std::filesystem::path run_file;
  AnalysisOptions options;
  TableFormat format = TableFormat::kText;
  command.add_positional("RUN", run_file, "A run of a Stan program");
  add_simulations_option(command, options);
  add_analysis_options(command, options);
  add_format_option(command, format);
  command.add_example("lockstep gof background.h5 --simulations 100000");

  return command.run([&] {
    const Run run = Run::open(run_file);
    return print_analysis_result(command, goodness_of_fit(load_model(run), run, options), format);
  });
}

}  // namespace lockstep::cli
