// One reader for each data format. `text` is UTF-8 without a byte-order mark, and `source` names it in messages.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/data/entry.hpp"

namespace lockstep::data {

/// Selects the reader from the file's contents and extension.
ParsedSource read_file(const std::filesystem::path& path);

/// Reads an object of variables, or a list of records.
ParsedSource read_json(std::string_view text, const std::string& source);
ParsedSource read_table(std::string_view text, const std::string& source);
ParsedSource read_r_dump(std::string_view text, const std::string& source);
ParsedSource read_hdf5(const std::filesystem::path& path);

/// The operator of the R assignment that `text` starts with: "<-", "=", or empty if it starts with none.
std::string_view find_first_r_assignment(std::string_view text);

}  // namespace lockstep::data
