// Declares the arguments of a model, and reads it.
#include "model_arguments.hpp"

#include "lockstep/stan.hpp"
#include "model/model_core.hpp"

namespace lockstep::cli {

DataArguments::DataArguments(Command& command) : command_(command) {
  command.add_option("-d,--data", "FILE", files_, "Data: a table, Stan's JSON, an R dump or HDF5. May be repeated");
  command.add_option("--set", "NAME=VALUE", settings_, "One data variable, which overrides the files. May be repeated");
}

Model DataArguments::read_model(const std::filesystem::path& program_file, std::uint64_t seed) const {
  const StanProgram program = StanProgram::read(program_file);
  Model model = program.model(read_data(), seed);
  for (const Data& data_set : model.get_core().get_data_sets()) command_.print_notes(data_set.notes());
  return model;
}

void add_init_option(Command& command, InitArgument& init) {
  const auto parse_init = [&init](std::string_view text) {
    init.radius = try_parse_number(text);
    if (!init.radius) parse_value(text, init.file);
  };
  command.add_argument({"--init", "FILE|R",
                        "Initial values of some or all parameters, or a radius R >= 0: unconstrained values within ±R",
                        parse_init});
}

void add_split_options(Command& command, Split& split) {
  command.add_option("--prior-line", "N,...", split.prior_lines, "Ambiguous lines of the program to count as prior");
  command.add_option("--likelihood-line", "N,...", split.likelihood_lines, "Ambiguous lines to count as likelihood");
}

}  // namespace lockstep::cli
