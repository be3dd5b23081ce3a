// The markup of the report's page. Every argument named `text` is plain text, and is escaped.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lockstep::report {

std::string make_html_element(std::string_view tag, std::string_view text);
std::string make_caption(std::string_view text);
std::string make_figure(std::string_view svg);
/// A box with a paragraph for each of `texts`, coloured by `is_good`.
std::string make_notice(bool is_good, std::span<const std::string> texts);
/// Keeps the lines of `text`.
std::string make_listing(std::string_view text);
/// The whole document, with `title_text` as its title and its first heading.
std::string make_page(std::string_view title_text, std::string_view body_html);

}  // namespace lockstep::report
