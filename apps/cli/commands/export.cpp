// lockstep export
#include "commands.hpp"
#include "lockstep/run.hpp"
#include "output_path.hpp"

namespace lockstep::cli {

int run_export_command(Command& command) {
  std::filesystem::path run_file;
  std::filesystem::path output;
  bool force = false;
  command.add_positional("RUN", run_file, "A run file, or any ArviZ file");
  command.add_option("-o,--output", "FILE", output, "The CSV table to write").is_required = true;
  command.add_flag("--force", force, "Overwrite the output");
  command.add_example("lockstep export run.h5 -o draws.csv");

  return command.run([&] {
    check_output_path(output, OutputFormat::kCsv, {run_file});
    Run::open(run_file).export_csv(output, force ? IfExists::kReplace : IfExists::kRefuse);
    return kExitSuccess;
  });
}

}  // namespace lockstep::cli
