// Reads a data file, and selects the reader for its format.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "core/cancellation.hpp"
#include "core/descriptors.hpp"
#include "io/data/readers.hpp"
#include "io/data/text.hpp"
#include "io/hdf5/signature.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

std::string read_bytes(const std::filesystem::path& path) {
  constexpr std::size_t kBlockSize = 1 << 16;
  // No Unicode text contains this, so the rest of a large binary file or of a device need not be read.
  constexpr std::string_view kNullRun("\0\0\0\0\0\0\0\0", 8);
  core::reserve_standard_descriptors();
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  while (stream) {
    core::check_cancellation();
    const std::size_t offset = bytes.size();
    bytes.resize(offset + kBlockSize);
    bytes.resize(offset + stream.read(bytes.data() + offset, kBlockSize).gcount());
    if (bytes.find(kNullRun, offset) != std::string::npos) return bytes;
  }
  if (!stream.eof()) throw Error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return bytes;
}

}  // namespace

ParsedSource read_file(const std::filesystem::path& path) {
  if (hdf5::has_signature(path)) return read_hdf5(path);
  const std::string source = path.string();
  const std::string text = decode_text(read_bytes(path), source);
  constexpr std::string_view kWhitespace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string::npos) throw Error(source + ": the file is empty");
  const std::size_t second = std::min(text.find_first_not_of(kWhitespace, first + 1), text.size());

  const std::string extension = to_lower_case(path.extension().string());
  if (text[first] == '{' || (text[first] == '[' && text[second] == '{') || extension == ".json") {
    return read_json(text, source);
  }
  // `name = value` is also a common title line of a table.
  const std::string_view assignment = find_first_r_assignment(text);
  if (assignment == "<-" || (assignment == "=" && extension == ".r")) return read_r_dump(text, source);
  return read_table(text, source);
}

}  // namespace lockstep::data
