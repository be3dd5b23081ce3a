// The text of a program with its includes resolved, and the mapping from an offset in it to a file and line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <lockstep/builder.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::stan {

/// An offset into `Text::text()`.
using Location = std::uint32_t;

class Text {
 public:
  static constexpr std::size_t kMaxBytes = 64U << 20;
  static constexpr std::size_t kMaxIncludes = 10'000;
  static constexpr std::size_t kMaxIncludeDepth = 100;

  static Text read(const std::filesystem::path& file, std::vector<std::filesystem::path> include_paths);
  Text(std::string text, std::string name, std::vector<std::filesystem::path> include_paths);

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  const std::vector<std::filesystem::path>& files() const { return files_; }

  SourceLocation get_source_location(Location location) const;
  /// "model.stan:12:5: message", the source line, and a caret under the column.
  std::string describe(Location location, std::string_view message) const;
  [[noreturn]] void fail(Location location, std::string_view message) const;

 private:
  /// A range of `text_` that comes from one file.
  struct Segment {
    Location begin;
    std::string file;
    std::size_t first_line;
  };

  void splice(std::string_view text, const std::string& file, std::vector<std::filesystem::path>& open_files);
  void include(std::string_view directive, Location location, std::vector<std::filesystem::path>& open_files);

  std::string name_;
  std::string text_;
  std::vector<std::filesystem::path> include_paths_;
  std::vector<std::filesystem::path> files_;
  std::vector<Segment> segments_;
  std::vector<Location> line_starts_{0};
};

}  // namespace lockstep::stan
