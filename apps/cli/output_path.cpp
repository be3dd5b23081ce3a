// The file extensions of our formats and of others.
#include "output_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include "lockstep/error.hpp"
#include "streams.hpp"

namespace lockstep::cli {
namespace {

/// In this file, a list of extensions has a space before and after each.
struct FormatDescription {
  std::string_view name;
  std::string_view usual_extension;
  std::string_view extensions;
  /// How to get this format from another command.
  std::string_view hint;
};

/// In the order of OutputFormat.
constexpr FormatDescription kOutputFormats[] = {
    {"an HDF5 run file", ".h5", " .h5 .hdf5 .hdf .he5 .nc .nc4 .netcdf ", "`lockstep sample` writes a run file"},
    {"a CSV table", ".csv", " .csv .txt ", "`lockstep export` writes a run's draws as CSV"},
    {"an HTML page", ".html", " .html .htm ", "`lockstep report` writes an HTML page"}};

/// Formats that no command writes.
constexpr std::string_view kForeignExtensions =
    " .tsv .tab .json .jsonl .yaml .yml .toml .xml .xls .xlsx .xlsm .ods .parquet .feather .arrow .zarr .npy .npz .pkl"
    " .pickle .rds .rda .rdata .r .mat .root .fits .sav .dta .db .sqlite .sql"
    " .pdf .ps .eps .svg .png .jpg .jpeg .gif .bmp .tif .tiff .webp .tex .md .rst .rtf .doc .docx .odt .ppt .pptx "
    ".ipynb"
    " .gz .bz2 .xz .zst .lz4 .zip .7z .tar .tgz .stan .py .c .cpp ";

}  // namespace

void check_output_path(const std::filesystem::path& path, OutputFormat format,
                       const std::vector<std::filesystem::path>& inputs) {
  std::error_code ignored;
  if (std::ranges::any_of(inputs, [&](const auto& input) { return std::filesystem::equivalent(path, input, ignored); }))
    return;
  if (is_standard_stream(path)) {
    throw UsageError(
        fmt::format("--output is {}, to which standard output or standard error is redirected", path.string()));
  }

  std::string extension = fmt::format(" {} ", path.extension().string());
  std::ranges::transform(extension, extension.begin(), [](unsigned char character) { return std::tolower(character); });
  const auto is_listed = [&](std::string_view extensions) {
    return extensions.find(extension) != std::string_view::npos;
  };
  const FormatDescription& written = kOutputFormats[static_cast<std::size_t>(format)];
  const auto* named = std::ranges::find_if(kOutputFormats, is_listed, &FormatDescription::extensions);
  const bool is_our_format = named != std::end(kOutputFormats);
  if (named == &written || (!is_our_format && !is_listed(kForeignExtensions))) return;
  throw UsageError(fmt::format("--output is {}, but this command writes {}: name it {}{}{}", path.string(),
                               written.name,
                               std::filesystem::path(path).replace_extension(written.usual_extension).string(),
                               is_our_format ? ". " : "", is_our_format ? named->hint : ""));
}

}  // namespace lockstep::cli
