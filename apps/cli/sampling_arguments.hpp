// The options of `sample`, `resume` and `update`.
#pragma once

#include <filesystem>
#include <string_view>

#include "command.hpp"
#include "lockstep/sample.hpp"
#include "model_arguments.hpp"

namespace lockstep::cli {

/// `--ess`, `--draws` and `--commit-every`.
void add_run_options(Command& command, RunOptions& options);

/// The options of `add_run_options`, and those of a new run.
class SampleArguments {
 public:
  explicit SampleArguments(Command& command);

  /// Without `--output`, the output is the stem of `input_file` with `default_suffix`, numbered if that exists.
  /// Throws UsageError.
  SampleOptions make_options(const std::filesystem::path& input_file, std::string_view default_suffix,
                             const DataArguments& data) const;

 private:
  SampleOptions options_;
  InitArgument init_;
  bool force_ = false;
  bool no_output_ = false;
};

}  // namespace lockstep::cli
