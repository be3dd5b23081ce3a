// lockstep summary
#include <limits>

#include "analysis_arguments.hpp"
#include "commands.hpp"
#include "lockstep/run.hpp"

namespace lockstep::cli {

int run_summary_command(Command& command) {
  std::filesystem::path run_file;
  SummaryOptions options{.level = 0.9, .include_correlation = true};
  TableFormat format = TableFormat::kText;
  bool shows_all = false;
  command.add_positional("RUN", run_file, "A run file, finished or not, or any ArviZ file");
  command.add_option("--level", "P", options.level, "The probability of the intervals and limits (0.9)");
  command.add_option("--ess", "N", options.min_ess, "The bulk and tail ESS that convergence requires (400)");
  command.add_flag("--all", shows_all, "Show every element, however many there are");
  add_format_option(command, format);
  command.add_example("lockstep summary run.h5 --level 0.95");
  command.add_example("lockstep summary run.h5 --format latex > table.tex");

  return command.run([&] {
    const Summary summary = Run::open(run_file).summary(options);
    if (command.get_common_options().json) {
      print_result(to_json(summary));
    } else {
      constexpr std::size_t kUnlimitedRowCount = std::numeric_limits<std::size_t>::max();
      print_result(shows_all ? to_table(summary, format, kUnlimitedRowCount) : to_table(summary, format));
    }
    print_warnings(summary.warnings);
    return summary.converged ? kExitSuccess : kExitUntrusted;
  });
}

}  // namespace lockstep::cli
