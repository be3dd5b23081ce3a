// The markup of the report's page.
#include "format/report/html.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "format/text/table.hpp"

namespace lockstep::report {
namespace {

// The content security policy forbids scripts and external resources, whatever a name contains.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 Helvetica, Arial, "Liberation Sans", sans-serif; color: #222; background: #fff;
       max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.7em } h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc } h3 { margin: 1.6em 0 0.3em }
table { border-collapse: collapse; margin: 1em 0; font-size: 14px; display: block; overflow-x: auto }
th, td { padding: 2px 10px; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
th { border-top: 1.5px solid; border-bottom: 1px solid } tr:last-child td { border-bottom: 1.5px solid }
th:first-child, td:first-child { text-align: left }
figure { margin: 0.4em 0; break-inside: avoid } figure > svg { max-width: 100%; vertical-align: bottom }
.caption { color: #555; font-size: 14px; margin: 0.3em 0 }
.good, .bad { padding: 0.1em 1em; border-left: 5px solid #009e73; background: #eef8f4 }
.bad { border-color: #d55e00; background: #fdf1e8 } .good p, .bad p { margin: 0.5em 0 }
pre { background: #f6f6f6; padding: 1em; font-size: 13px; overflow-x: auto }
</style>
)";

}  // namespace

std::string make_html_element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, format::escape_text(text, TableFormat::kHtml));
}

std::string make_caption(std::string_view text) {
  return fmt::format("<p class=\"caption\">{}</p>\n", format::escape_text(text, TableFormat::kHtml));
}

std::string make_figure(std::string_view svg) { return fmt::format("<figure>{}</figure>\n", svg); }

std::string make_notice(bool is_good, std::span<const std::string> texts) {
  std::string html = is_good ? R"(<div class="good">)" : R"(<div class="bad">)";
  for (const std::string& text : texts) html += make_html_element("p", text);
  return html + "</div>\n";
}

std::string make_listing(std::string_view text) {
  std::string html = "<pre>";
  while (!text.empty()) {
    const std::size_t line_end = std::min(text.find('\n'), text.size());
    html += format::escape_text(text.substr(0, line_end), TableFormat::kHtml) + "\n";
    text.remove_prefix(std::min(line_end + 1, text.size()));
  }
  return html + "</pre>\n";
}

std::string make_page(std::string_view title_text, std::string_view body_html) {
  return fmt::format("{}{}</head><body>\n{}{}{}</body></html>\n", kHead, make_html_element("title", title_text),
                     make_html_element("h1", title_text), body_html,
                     make_caption("Made by Lockstep " LOCKSTEP_VERSION "."));
}

}  // namespace lockstep::report
