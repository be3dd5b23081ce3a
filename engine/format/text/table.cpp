// Tables and paragraphs as plain text, Markdown, LaTeX or HTML.
#include "format/text/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "format/text/utf8.hpp"

namespace lockstep::format {
namespace {

std::string escape_latex(char c) {
  switch (c) {
    case '\\': return "\\textbackslash{}";
    case '^': return "\\textasciicircum{}";
    case '~': return "\\textasciitilde{}";
    case '<':
    case '>':
    case '|': return fmt::format("${}$", c);
    case '[':
    case '*': return fmt::format("{{{}}}", c);  // unbraced, they are arguments of the previous row's \\ command
    default: return (std::string_view("#$%&_{}").find(c) != std::string_view::npos ? "\\" : "") + std::string(1, c);
  }
}

/// The markup before, between and after the cells of a row.
struct RowSyntax {
  std::string_view prefix;
  std::string_view separator;
  std::string_view suffix;
};

RowSyntax get_row_syntax(TableFormat format, bool is_header) {
  switch (format) {
    case TableFormat::kMarkdown: return {"| ", " | ", " |"};
    case TableFormat::kLatex: return {"", " & ", is_header ? R"( \\ \hline)" : R"( \\)"};
    case TableFormat::kHtml:
      return is_header ? RowSyntax{"<tr><th>", "</th><th>", "</th></tr>"}
                       : RowSyntax{"<tr><td>", "</td><td>", "</td></tr>"};
    case TableFormat::kText: break;
  }
  return {"", "  ", ""};
}

}  // namespace

std::string escape_text(std::string_view text, TableFormat format) {
  std::string escaped;
  for (const char byte : to_valid_utf8(text)) {
    const char c = static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
    const auto is_one_of = [c](std::string_view special) { return special.find(c) != std::string_view::npos; };
    const bool opens_link = c == '(' && escaped.ends_with(']');
    if (format == TableFormat::kLatex) {
      escaped += escape_latex(c);
    } else if (format == TableFormat::kHtml && is_one_of("<>&\"'")) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (format == TableFormat::kMarkdown && (is_one_of("\\`*_|<>&$~") || opens_link)) {
      escaped += {'\\', c};
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string format_paragraph(std::string_view text, TableFormat format) {
  return format == TableFormat::kHtml ? "<p>" + escape_text(text, format) + "</p>\n" : escape_text(text, format) + "\n";
}

std::string format_table(const Table& table, TableFormat format) {
  const std::size_t column_count = table.front().size();
  constexpr std::size_t kMinWidth = 2;  // of "-:" in Markdown
  std::vector<std::size_t> widths(column_count, kMinWidth);
  Table cells = table;
  for (auto& row : cells) {
    for (std::size_t c = 0; c < column_count; ++c) {
      row[c] = escape_text(row[c], format);
      if (format == TableFormat::kLatex && c > 0 && row[c].starts_with('-')) row[c].replace(0, 1, "$-$");
      widths[c] = std::max(widths[c], count_characters(row[c]));
    }
  }
  if (format == TableFormat::kMarkdown) {
    std::vector<std::string> delimiter_row{std::string(widths[0], '-')};
    for (std::size_t c = 1; c < column_count; ++c) delimiter_row.push_back(std::string(widths[c] - 1, '-') + ':');
    cells.insert(cells.begin() + 1, delimiter_row);
  }

  std::string text;
  for (std::size_t r = 0; r < cells.size(); ++r) {
    const RowSyntax syntax = get_row_syntax(format, r == 0);
    for (std::size_t c = 0; c < column_count; ++c) {
      const std::string padding(format == TableFormat::kHtml ? 0 : widths[c] - count_characters(cells[r][c]), ' ');
      text += c == 0 ? syntax.prefix : syntax.separator;
      text += c == 0 ? cells[r][c] + padding : padding + cells[r][c];
    }
    text += syntax.suffix;
    text += '\n';
  }
  if (format == TableFormat::kHtml) return "<table>\n" + text + "</table>\n";
  if (format != TableFormat::kLatex) return text;
  return fmt::format("\\begin{{tabular}}{{l{}}}\n{}\\end{{tabular}}\n", std::string(column_count - 1, 'r'), text);
}

}  // namespace lockstep::format
