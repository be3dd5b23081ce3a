// Where a new run's model comes from: the user, or an earlier run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "lockstep/sample.hpp"

namespace lockstep::driver {

struct RunOrigin {
  /// Takes the seed of `transformed data`.
  std::function<Model(std::uint64_t)> make_model;
  /// Files that the output must not replace, besides `SampleOptions::inputs`.
  std::vector<std::filesystem::path> input_files;
  /// The run whose chains and tuning the warm-up starts from, or null.
  const Run* earlier_run = nullptr;
  Split split;
  /// Passed to the `message` hook at the start.
  std::vector<std::string> notes;
  /// Stored with the run.
  std::vector<std::string> warnings;
};

Result start_run(const RunOrigin& origin, const SampleOptions& options);

}  // namespace lockstep::driver
