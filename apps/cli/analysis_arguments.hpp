// The options of the commands that analyse runs, and the output of their results.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "command.hpp"
#include "lockstep/analysis.hpp"

namespace lockstep::cli {

/// `--format`.
void add_format_option(Command& command, TableFormat& format);
/// `--seed`, `--prior-line` and `--likelihood-line`.
void add_analysis_options(Command& command, AnalysisOptions& options);
/// `--simulations`.
void add_simulations_option(Command& command, AnalysisOptions& options);

/// The runs to compare, and `--prior`.
class RunListArguments {
 public:
  RunListArguments(Command& command, std::string help);

  const std::vector<std::filesystem::path>& get_files() const { return files_; }
  /// Not normalised. Throws UsageError unless `--prior` is absent or has a value for each run.
  double get_prior_probability(std::size_t run_index) const;

 private:
  std::vector<std::filesystem::path> files_;
  std::vector<double> prior_probabilities_;
};

/// Prints `result` and its warnings, and returns the exit status.
template <class AnalysisResult>
int print_analysis_result(const Command& command, const AnalysisResult& result, TableFormat format) {
  print_result(command.get_common_options().json ? to_json(result) : to_table(result, format));
  print_warnings(format_issues(result.issues));
  return result.issues.empty() ? kExitSuccess : kExitUntrusted;
}

}  // namespace lockstep::cli
