// Reads a program, splices in its includes, and formats positions in it.
#include "stan/syntax/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace lockstep::stan {
namespace {

namespace fs = std::filesystem;

std::string read_text(const fs::path& file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) throw Error(fmt::format("{} is a directory, not a Stan program", file.string()));
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  std::string text;
  std::string buffer(1U << 16, '\0');
  while (text.size() <= Text::kMaxBytes && stream) {
    stream.read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    text.append(buffer, 0, static_cast<std::size_t>(stream.gcount()));
  }
  return text;
}

/// Drops a byte-order mark, and ends every line with '\n'.
std::string normalise_line_endings(std::string_view text, const std::string& file) {
  if (text.size() > Text::kMaxBytes) {
    throw Error(fmt::format("{} is larger than the limit of {} MB for a program", file, Text::kMaxBytes >> 20));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{} is UTF-16 or not text; a Stan program must be saved as UTF-8", file));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

/// The next `#include` at or after `from` that is in no comment or string.
std::size_t find_include(std::string_view text, std::size_t from) {
  for (std::size_t i = from; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("#include")) return i;
    if (rest.starts_with("//")) i = text.find('\n', i);
    if (rest.starts_with('"')) i = text.find_first_of("\"\n", i + 1);
    if (rest.starts_with("/*")) i = std::min(text.find("*/", i + 2), text.size()) + 1;
    if (i >= text.size()) break;
  }
  return std::string_view::npos;
}

/// The length of `#include name`, `#include "name"` or `#include <name>` at the start of `text`.
std::size_t get_directive_length(std::string_view text) {
  const std::size_t name = std::min(text.find_first_not_of(" \t", std::strlen("#include")), text.size());
  const bool quoted = name < text.size() && std::strchr("\"'<", text[name]) != nullptr;
  const std::size_t end = quoted ? text.find_first_of("\"'>\n", name + 1) : text.find_first_of(" \t\n", name);
  if (end == std::string_view::npos) return text.size();
  return quoted && text[end] != '\n' ? end + 1 : end;
}

}  // namespace

Text Text::read(const fs::path& file, std::vector<fs::path> include_paths) {
  include_paths.insert(include_paths.begin(), file.parent_path());
  Text source(read_text(file), file.string(), std::move(include_paths));
  source.files_.insert(source.files_.begin(), file);
  return source;
}

Text::Text(std::string text, std::string name, std::vector<fs::path> include_paths)
    : name_(std::move(name)), include_paths_(std::move(include_paths)) {
  std::vector<fs::path> open_files;
  text = normalise_line_endings(text, name_);
  splice(text, name_, open_files);
}

void Text::splice(std::string_view text, const std::string& file, std::vector<fs::path>& open_files) {
  std::size_t line = 1;
  const auto append = [&](std::string_view part) {
    for (const char c : part) {
      text_ += c;
      if (c != '\n') continue;
      line_starts_.push_back(static_cast<Location>(text_.size()));
      ++line;
    }
  };
  for (std::size_t at = 0;;) {
    segments_.push_back({static_cast<Location>(text_.size()), file, line});
    const std::size_t start = find_include(text, at);
    append(text.substr(at, start == std::string_view::npos ? start : start - at));
    if (start == std::string_view::npos) return;
    const std::string_view directive = text.substr(start, get_directive_length(text.substr(start)));
    // The directive stays as a comment, so that a message can show it.
    append("// ");
    const auto location = static_cast<Location>(text_.size());
    append(directive);
    const std::size_t directive_line = line;
    append("\n");
    include(directive, location, open_files);
    append("\n");
    line = directive_line;
    at = start + directive.size();
  }
}

void Text::include(std::string_view directive, Location location, std::vector<fs::path>& open_files) {
  directive.remove_prefix(std::strlen("#include"));
  // Like stanc, take "/a/b.stan" as relative to the include paths, which is how R packages write it.
  const std::size_t first = directive.find_first_not_of(" \t\"'<");
  const std::size_t last = directive.find_last_not_of(" \t\"'>");
  if (first == std::string_view::npos || last == std::string_view::npos || last < first) {
    fail(location, "#include needs the name of a file");
  }
  const fs::path name = fs::path(directive.substr(first, last - first + 1)).relative_path();
  if (files_.size() >= kMaxIncludes || open_files.size() >= kMaxIncludeDepth || text_.size() > kMaxBytes) {
    fail(location, fmt::format("past the limit of {} includes, {} deep and {} MB", kMaxIncludes, kMaxIncludeDepth,
                               kMaxBytes >> 20));
  }

  std::vector<fs::path> directories = include_paths_;
  if (!open_files.empty()) directories.insert(directories.begin(), open_files.back().parent_path());
  for (const fs::path& directory : directories) {
    const fs::path file = (directory / name).lexically_normal();
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) continue;
    if (std::find(open_files.begin(), open_files.end(), file) != open_files.end()) {
      fail(location, fmt::format("{} includes itself", file.string()));
    }
    files_.push_back(file);
    open_files.push_back(file);
    splice(normalise_line_endings(read_text(file), file.string()), file.string(), open_files);
    open_files.pop_back();
    return;
  }
  fail(location, fmt::format("cannot find the included file '{}'", name.string()));
}

SourceLocation Text::get_source_location(Location location) const {
  const auto find_next_line = [&](Location at) {
    return std::upper_bound(line_starts_.begin(), line_starts_.end(), at);
  };
  const Segment& segment = *std::prev(std::upper_bound(segments_.begin(), segments_.end(), location,
                                                       [](Location at, const Segment& s) { return at < s.begin; }));
  return {segment.file, segment.first_line + (find_next_line(location) - find_next_line(segment.begin)),
          location - *std::prev(find_next_line(location)) + 1};
}

std::string Text::describe(Location location, std::string_view message) const {
  constexpr std::size_t kContextLength = 100;
  const std::size_t begin = *std::prev(std::upper_bound(line_starts_.begin(), line_starts_.end(), location));
  const std::size_t end = std::min({text_.find('\n', begin), text_.size(), location + kContextLength});
  const std::size_t shown = std::max<std::size_t>(begin + kContextLength, location) - kContextLength;
  std::string line;
  std::size_t caret = 0;
  for (std::size_t i = shown; i < end; ++i) {
    const auto byte = static_cast<unsigned char>(text_[i]);
    line += byte < ' ' || byte == 0x7F ? ' ' : text_[i];
    const bool is_continuation_byte = (byte & 0xC0U) == 0x80;
    if (i < location && !is_continuation_byte) ++caret;
  }
  const SourceLocation source = get_source_location(location);
  return fmt::format("{}:{}:{}: {}\n  {}\n  {}^", source.file, source.line, source.column, message, line,
                     std::string(caret, ' '));
}

void Text::fail(Location location, std::string_view message) const { throw Error(describe(location, message)); }

}  // namespace lockstep::stan
