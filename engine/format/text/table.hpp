// Tables and paragraphs as plain text, Markdown, LaTeX or HTML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lockstep/summary.hpp"

namespace lockstep::format {

/// `text` as valid UTF-8 on one line, in which no character is markup of `format`.
std::string escape_text(std::string_view text, TableFormat format);
/// `text` is plain text.
std::string format_paragraph(std::string_view text, TableFormat format);

/// Rows of plain text. The first row is the header, and the first column holds names.
using Table = std::vector<std::vector<std::string>>;
std::string format_table(const Table& table, TableFormat format);

}  // namespace lockstep::format
