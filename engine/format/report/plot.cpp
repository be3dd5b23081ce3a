// A framed plot with two axes, written as SVG.
#include "format/report/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "format/text/table.hpp"
#include "format/text/utf8.hpp"

namespace lockstep::report {
namespace {

/// The width in pixels of an average character at the plots' font size.
constexpr double kCharacterWidth = 6.4;

std::string format_stroke(const Stroke& stroke) {
  return fmt::format(R"(fill="none" stroke="{}" stroke-width="{}"{}{})", stroke.colour, stroke.width,
                     stroke.opacity < 1 ? fmt::format(R"( stroke-opacity="{}")", stroke.opacity) : "",
                     stroke.is_dashed ? R"( stroke-dasharray="5 3")" : "");
}

/// Shortens `text` to `max_count` characters by omitting its middle, since its end may hold an index or a power of ten.
std::string elide(std::string_view text, std::size_t max_count) {
  if (format::count_characters(text) <= max_count) return std::string(text);
  std::size_t head = 0;
  std::size_t tail = text.size();
  while (format::count_characters(text.substr(0, head + 1)) <= max_count / 2) ++head;
  while (format::count_characters(text.substr(tail)) < max_count / 2) --tail;
  return fmt::format("{}…{}", text.substr(0, head), text.substr(tail));
}

/// Text wider than `max_width` pixels is compressed by up to a fifth, and elided beyond that.
std::string make_label(double x, double y, std::string_view anchor, std::string_view text, double max_width = 1e9,
                       bool is_vertical = false) {
  const bool is_too_wide = static_cast<double>(format::count_characters(text)) * kCharacterWidth > max_width;
  return fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}){}" text-anchor="{}"{}>{}</text>)svg", x, y,
      is_vertical ? " rotate(-90)" : "", anchor,
      is_too_wide ? fmt::format(R"( textLength="{:.0f}" lengthAdjust="spacingAndGlyphs")", max_width) : "",
      format::escape_text(elide(text, static_cast<std::size_t>(1.25 * max_width / kCharacterWidth)),
                          TableFormat::kHtml));
}

/// As many ticks as leave a gap between their labels.
Ticks select_x_ticks(const Axis& axis, double width) {
  for (int max_count = std::clamp(static_cast<int>(width / 36), 3, 9);; --max_count) {
    Ticks ticks = select_ticks(axis, max_count);
    std::size_t max_length = 0;
    for (const std::string& text : ticks.labels) max_length = std::max(max_length, format::count_characters(text));
    if (max_count == 2 || ticks.values.size() < 2) return ticks;
    const double spacing = (ticks.values[1] - ticks.values[0]) / (axis.high - axis.low) * width;
    if (spacing > static_cast<double>(max_length) * kCharacterWidth + 6) return ticks;
  }
}

}  // namespace

std::string_view get_colour(std::size_t index) {
  constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
  return kColours[index % kColours.size()];
}

// Distant points are clamped to a finite distance outside the frame.
double Plot::to_x_pixel(double x) const {
  return std::clamp((x - x_.low) / (x_.high - x_.low), -20.0, 20.0) * frame_.width;
}
double Plot::to_y_pixel(double y) const {
  return std::clamp((y_.high - y) / (y_.high - y_.low), -20.0, 20.0) * frame_.height;
}

std::string Plot::make_path(const Curve& curve) const {
  std::string text;
  bool is_connected = false;
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    const bool is_finite = std::isfinite(curve.x[i]) && std::isfinite(curve.y[i]);
    if (is_finite)
      text += fmt::format("{}{:.1f} {:.1f}", is_connected ? ' ' : 'M', to_x_pixel(curve.x[i]), to_y_pixel(curve.y[i]));
    is_connected = is_finite;
  }
  return text;
}

void Plot::draw_line(const Curve& curve, const Stroke& stroke) {
  marks_ += fmt::format(R"(<path {} stroke-linejoin="round" d="{}"/>)", format_stroke(stroke), make_path(curve));
}

void Plot::draw_points(const Curve& points, const Stroke& stroke) {
  std::string text;
  for (std::size_t i = 0; i < points.x.size(); ++i) {
    if (const std::string move = make_path({{points.x[i]}, {points.y[i]}}); !move.empty()) text += move + "h0";
  }
  marks_ += fmt::format(R"(<path {} stroke-linecap="round" d="{}"/>)", format_stroke(stroke), text);
}

void Plot::fill_outlines(std::span<const Curve> outlines, std::string_view colour, double opacity) {
  std::string text;
  for (const Curve& outline : outlines) text += make_path(outline);
  marks_ += fmt::format(R"(<path fill="{}" fill-opacity="{}" fill-rule="evenodd" d="{}"/>)", colour, opacity, text);
}

void Plot::fill_band(const Curve& lower, const Curve& upper, std::string_view colour, double opacity) {
  Curve outline = lower;
  outline.x.insert(outline.x.end(), upper.x.rbegin(), upper.x.rend());
  outline.y.insert(outline.y.end(), upper.y.rbegin(), upper.y.rend());
  fill_outlines({&outline, 1}, colour, opacity);
}

void Plot::add_legend_entry(std::string text, const Stroke& stroke, bool is_point) {
  legend_entries_.push_back({std::move(text), stroke, is_point});
}

std::string Plot::make_axes() const {
  const double width = frame_.width;
  const double height = frame_.height;
  std::string marks = fmt::format("M0 0H{0}V{1}H0Z", width, height);
  std::string text;
  const Ticks x_ticks = select_x_ticks(x_, width);
  for (std::size_t i = 0; i < x_ticks.values.size(); ++i) {
    const double x = to_x_pixel(x_ticks.values[i]);
    marks += fmt::format("M{:.1f} {}v4", x, height);
    // A label at an end of the axis is shifted inwards, so that it does not overlap the adjacent plot's.
    const double half_width =
        static_cast<double>(format::count_characters(x_ticks.labels[i])) * kCharacterWidth / 2 - 2;
    if (frame_.has_x_labels)
      text += make_label(std::clamp(x, half_width, width - half_width), height + 17, "middle", x_ticks.labels[i]);
  }
  if (frame_.has_x_labels) text += make_label(width / 2, height + 35, "middle", x_ticks.title, width);

  std::size_t max_length = 0;
  const Ticks y_ticks = select_ticks(y_, std::clamp(static_cast<int>(height / 26), 3, 8));
  for (std::size_t i = 0; i < y_ticks.values.size() && !y_.label.empty(); ++i) {
    const double y = to_y_pixel(y_ticks.values[i]);
    marks += fmt::format("M0 {:.1f}h-4", y);
    max_length = std::max(max_length, format::count_characters(y_ticks.labels[i]));
    if (frame_.has_y_labels) text += make_label(-7, std::clamp(y, 4.0, height - 4) + 4, "end", y_ticks.labels[i]);
  }
  const double indent =
      frame_.is_y_title_aligned ? 51 : std::min(51.0, 17 + static_cast<double>(max_length) * kCharacterWidth);
  if (frame_.has_y_labels && !y_.label.empty())
    text += make_label(-indent, height / 2, "middle", y_ticks.title, height, true);
  return fmt::format(R"(<path {} d="{}"/>{})", format_stroke({.width = 0.8}), marks, text);
}

std::string Plot::make_legend(double& extra_height) const {
  constexpr double kSymbolWidth = 21;
  constexpr double kRowHeight = 16;
  std::string text;
  double x = 0;
  extra_height = 0;
  for (const LegendEntry& entry : legend_entries_) {
    const double width = kSymbolWidth + static_cast<double>(format::count_characters(entry.text)) * kCharacterWidth;
    if (x > 0 && x + width > frame_.width) x = 0, extra_height += kRowHeight;
    const char* symbol = entry.is_point ? R"(m8 0h0" stroke-linecap="round)" : "h16";
    text += fmt::format(R"(<path {} d="M{:.0f} {}{}"/>)", format_stroke(entry.stroke), x, extra_height - 4, symbol);
    text += make_label(x + kSymbolWidth, extra_height, "start", entry.text, frame_.width - kSymbolWidth);
    x += width + 8;
  }
  return fmt::format(R"svg(<g transform="translate(0 {})">{}</g>)svg", -extra_height - 8, text);
}

std::string Plot::to_svg_group() const {
  double extra_height = 0;
  return fmt::format(R"svg(<g transform="translate({} {})"><svg width="{}" height="{}">{}</svg>{}{}</g>)svg",
                     frame_.left, frame_.top, frame_.width, frame_.height, marks_, make_axes(),
                     legend_entries_.empty() ? "" : make_legend(extra_height));
}

std::string Plot::to_svg(std::string_view description) const {
  double extra_height = 0;
  make_legend(extra_height);
  return report::make_svg(frame_.left + frame_.width + 8, frame_.top + frame_.height + 42, description, to_svg_group(),
                          -extra_height);
}

std::string make_svg(double width, double height, std::string_view description, const std::string& content,
                     double top) {
  return fmt::format(
      R"(<svg width="{0}" viewBox="0 {4} {0} {1}" role="img" aria-label="{2}" font-size="12" fill="{5}">{3}</svg>)"
      "\n",
      width, height - top, format::escape_text(description, TableFormat::kHtml), content, top, kTextColour);
}

}  // namespace lockstep::report
