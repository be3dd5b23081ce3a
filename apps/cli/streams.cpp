// Checks the descriptors of the standard streams, and writes to them.
#include "streams.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "core/descriptors.hpp"
#include "lockstep/error.hpp"

namespace lockstep::cli {
namespace {

// The descriptor is usually write-only, so the file is opened again to read its signature.
bool is_hdf5_file(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  std::string start(kSignature.size(), '\0');
  std::ifstream(fmt::format("/proc/self/fd/{}", descriptor), std::ios::binary)
      .read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == kSignature;
}

}  // namespace

void protect_standard_streams() {
  // A write to a broken pipe, or beyond the limit on file size, then fails with an error that can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  core::reserve_standard_descriptors();

  const bool is_output_hdf5 = is_hdf5_file(STDOUT_FILENO);
  const bool is_error_hdf5 = is_hdf5_file(STDERR_FILENO);
  if (!is_output_hdf5 && !is_error_hdf5) return;
  // The error is reported on whichever stream is harmless.
  if (is_output_hdf5) close(STDOUT_FILENO);
  if (is_error_hdf5) is_output_hdf5 ? close(STDERR_FILENO) : dup2(STDOUT_FILENO, STDERR_FILENO);
  throw Error(fmt::format("standard {} is redirected to an HDF5 file, which writing to it would damage",
                          is_output_hdf5 ? "output" : "error"));
}

bool is_standard_stream(const std::filesystem::path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream {};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino) return true;
  }
  return false;
}

void print_result(std::string_view result) {
  std::fwrite(result.data(), 1, result.size(), stdout);
  if (!result.ends_with('\n')) std::fputc('\n', stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void print_message(std::string_view message) {
  std::fprintf(stderr, "%.*s\n", static_cast<int>(message.size()), message.data());
}

void print_warning(std::string_view warning) { print_message(fmt::format("warning: {}", warning)); }

void print_warnings(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) print_warning(warning);
}

// It allocates nothing, since the error may be a lack of memory.
void print_error(const char* message) { std::fprintf(stderr, "error: %s\n", message); }

}  // namespace lockstep::cli
