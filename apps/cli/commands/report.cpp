// lockstep report
#include "lockstep/report.hpp"

#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/sample.hpp"
#include "output_path.hpp"

namespace lockstep::cli {

int run_report_command(Command& command) {
  ReportOptions options;
  std::filesystem::path output;
  bool force = false;
  const RunListArguments run_list(command, "Run files, or any ArviZ files");
  command.add_option("-o,--output", "FILE", output, "The HTML page to write").is_required = true;
  command.add_flag("--force", force, "Overwrite the output");
  command.add_option("--x", "NAME", options.x, "The data to plot the observations against (the only candidate)");
  command.add_option("--y", "NAME", options.y, "The observations to plot (the first)");
  command.add_option("--variables", "NAME,...", options.variables,
                     "The variables to plot (the first elements of each)");
  command.add_option("--level", "P", options.level, "The probability of the intervals and the band (0.9)");
  add_simulations_option(command, options);
  add_analysis_options(command, options);
  command.add_example("lockstep report run.h5 --x energy -o report.html");
  command.add_example("lockstep report order2.h5 order3.h5 order4.h5 -o orders.html");

  return command.run([&] {
    check_output_path(output, OutputFormat::kHtml, run_list.get_files());
    std::vector<ReportedRun> runs;
    for (const auto& run_file : run_list.get_files()) {
      const Run run = Run::open(run_file);
      const bool has_program = !run.read_model_source().program.text.empty();
      runs.push_back({run_file.string(), run, has_program ? std::optional(load_model(run)) : std::nullopt,
                      run_list.get_prior_probability(runs.size())});
    }
    const Report report = make_report(runs, options);
    report.save(output, force ? IfExists::kReplace : IfExists::kRefuse, run_list.get_files());
    print_result(command.get_common_options().json ? to_json(report) : "Wrote " + output.string());
    print_warnings(report.warnings);
    return report.trusted ? kExitSuccess : kExitUntrusted;
  });
}

}  // namespace lockstep::cli
