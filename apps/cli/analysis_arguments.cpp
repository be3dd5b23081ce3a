// Declares the options of the commands that analyse runs.
#include "analysis_arguments.hpp"

#include <fmt/core.h>

#include <utility>

#include "lockstep/error.hpp"
#include "model_arguments.hpp"

namespace lockstep::cli {

void add_format_option(Command& command, TableFormat& format) {
  const auto parse_format = [&format](std::string_view name) {
    if (name != "text" && name != "markdown" && name != "latex") throw UsageError("it must be text, markdown or latex");
    format = name == "text" ? TableFormat::kText : name == "latex" ? TableFormat::kLatex : TableFormat::kMarkdown;
  };
  command.add_argument({"--format", "NAME", "The format of tables: text, markdown or latex (text)", parse_format});
}

void add_analysis_options(Command& command, AnalysisOptions& options) {
  command.add_option("--seed", "N", options.seed, "The seed of the analysis's own Monte Carlo draws (0)");
  add_split_options(command, options.split);
}

void add_simulations_option(Command& command, AnalysisOptions& options) {
  command.add_option("--simulations", "N", options.simulations,
                     "Simulated data sets for each p-value (chosen by their cost)");
}

RunListArguments::RunListArguments(Command& command, std::string help) {
  command.add_positional("RUN", files_, std::move(help));
  command.add_option("--prior", "P,...", prior_probabilities_, "The prior probabilities of the models (equal)");
}

double RunListArguments::get_prior_probability(std::size_t run_index) const {
  if (prior_probabilities_.empty()) return 1;
  if (prior_probabilities_.size() != files_.size()) {
    throw UsageError(fmt::format("--prior has {} values for {} runs", prior_probabilities_.size(), files_.size()));
  }
  return prior_probabilities_[run_index];
}

}  // namespace lockstep::cli
