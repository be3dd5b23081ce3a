// lockstep evidence
#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::cli {

int run_evidence_command(Command& command) {
  std::filesystem::path run_file;
  AnalysisOptions options;
  command.add_positional("RUN", run_file, "A run of a Stan program");
  add_analysis_options(command, options);
  command.add_example("lockstep evidence run.h5");

  return command.run([&] {
    const Run run = Run::open(run_file);
    return print_analysis_result(command, evidence(load_model(run), run, options), TableFormat::kText);
  });
}

}  // namespace lockstep::cli
