// Checks that an output's name does not promise another format than the command writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace lockstep::cli {

enum class OutputFormat : std::uint8_t { kRunFile, kCsv, kHtml };

/// Throws UsageError if the extension of `path` is that of a well-known format other than `format`, or if a standard
/// stream is redirected to `path`. An unknown extension is accepted, and so is none. A `path` that is one of
/// `inputs` is left to the engine, which refuses it with that more important reason.
void check_output_path(const std::filesystem::path& path, OutputFormat format,
                       const std::vector<std::filesystem::path>& inputs);

}  // namespace lockstep::cli
