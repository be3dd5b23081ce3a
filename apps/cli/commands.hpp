// The table of commands. Each is a function with a file of its own in commands/, and returns the exit status.
#pragma once

#include <string_view>

#include "command.hpp"

namespace lockstep::cli {

struct CommandEntry {
  std::string_view name;
  int (*run)(Command&);
  std::string_view description;
};

int run_bench_command(Command& command);
int run_compare_command(Command& command);
int run_density_command(Command& command);
int run_evidence_command(Command& command);
int run_export_command(Command& command);
int run_gof_command(Command& command);
int run_mode_command(Command& command);
int run_report_command(Command& command);
int run_resume_command(Command& command);
int run_sample_command(Command& command);
int run_summary_command(Command& command);
int run_update_command(Command& command);

/// In the order of the help.
inline constexpr CommandEntry kCommands[] = {
    {"sample", run_sample_command, "Warm up, sample until converged, and summarise"},
    {"resume", run_resume_command, "Continue an interrupted run, or extend a finished one"},
    {"update", run_update_command, "Sample with further data, with a run's posterior as the prior"},
    {"summary", run_summary_command, "Print the estimates, intervals, limits and diagnostics of a run"},
    {"report", run_report_command, "Write plots and tables of runs as one HTML file"},
    {"export", run_export_command, "Write a run's draws as a CSV table"},
    {"mode", run_mode_command, "Find the global mode of the posterior density"},
    {"gof", run_gof_command, "Test the goodness of fit by a p-value"},
    {"evidence", run_evidence_command, "Estimate the marginal likelihood"},
    {"compare", run_compare_command, "Compare models of the same observations"},
    {"density", run_density_command, "Evaluate the log density and its gradient at one point"},
    {"bench", run_bench_command, "Time a model on this machine, by sampler and thread count"},
};

}  // namespace lockstep::cli
