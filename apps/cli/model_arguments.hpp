// The arguments that give a model its data, its initial values, and its split into prior and likelihood.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "lockstep/data.hpp"
#include "lockstep/model.hpp"

namespace lockstep::cli {

/// `--data` and `--set`.
class DataArguments {
 public:
  explicit DataArguments(Command& command);

  const std::vector<std::filesystem::path>& get_files() const { return files_; }
  Data read_data() const { return Data::read(files_, settings_); }
  /// The model of the Stan program in `program_file` on these data. Prints the notes on how they were read.
  Model read_model(const std::filesystem::path& program_file, std::uint64_t seed) const;

 private:
  const Command& command_;
  std::vector<std::filesystem::path> files_;
  std::vector<std::string> settings_;
};

/// The value of `--init`. As in CmdStan, a number is a radius, and anything else is the name of a file.
struct InitArgument {
  std::optional<double> radius;
  std::optional<std::filesystem::path> file;
};

void add_init_option(Command& command, InitArgument& init);

/// `--prior-line` and `--likelihood-line`.
void add_split_options(Command& command, Split& split);

}  // namespace lockstep::cli
