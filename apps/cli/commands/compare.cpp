// lockstep compare
#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/sample.hpp"

namespace lockstep::cli {

int run_compare_command(Command& command) {
  AnalysisOptions options;
  TableFormat format = TableFormat::kText;
  const RunListArguments runs(command, "Runs of Stan programs on the same observations");
  add_simulations_option(command, options);
  add_analysis_options(command, options);
  add_format_option(command, format);
  command.add_example("lockstep compare background.h5 peak.h5 --prior 0.9,0.1");

  return command.run([&] {
    std::vector<Candidate> candidates;
    for (const auto& run_file : runs.get_files()) {
      const Run run = Run::open(run_file);
      candidates.push_back({run_file.string(), load_model(run), run, runs.get_prior_probability(candidates.size())});
    }
    return print_analysis_result(command, compare(candidates, options), format);
  });
}

}  // namespace lockstep::cli
