// The standard streams: their protection, and the results, notes and warnings that are written to them.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::cli {

/// Makes it impossible for a write to a standard stream to damage a run file or to kill the process.
/// Throws Error if standard output or standard error is redirected to an HDF5 file. Call it before any output.
void protect_standard_streams();

/// Whether `path` is the regular file to which standard output or standard error is redirected.
bool is_standard_stream(const std::filesystem::path& path);

/// Writes `result` to standard output, with a final newline. Throws Error if that fails.
void print_result(std::string_view result);

/// These write a line to standard error. A failure to do so does not end a command.
void print_message(std::string_view message);
void print_warning(std::string_view warning);
void print_warnings(std::span<const std::string> warnings);
void print_error(const char* message);

}  // namespace lockstep::cli
