// A framed plot with two axes, written as SVG.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/report/axis.hpp"

namespace lockstep::report {

/// Cycles through Okabe and Ito's palette, which is safe for colour-blind readers.
std::string_view get_colour(std::size_t index);
inline constexpr std::string_view kTextColour = "#222";
inline constexpr std::string_view kGrey = "#888";

struct Stroke {
  std::string_view colour = kTextColour;
  double width = 1.5;
  double opacity = 1;
  bool is_dashed = false;
};

struct Curve {
  std::vector<double> x;
  std::vector<double> y;

  void add(double new_x, double new_y) { x.push_back(new_x), y.push_back(new_y); }
};

/// The frame within its SVG, in pixels.
struct Frame {
  double left = 62;
  double top = 22;
  double width = 0;
  double height = 0;
  bool has_x_labels = true;
  bool has_y_labels = true;
  /// Whether the y title has a fixed offset, whatever the tick labels, so that it aligns with those of other plots.
  bool is_y_title_aligned = false;
};

class Plot {
 public:
  Plot(Frame frame, Axis x, Axis y) : frame_(frame), x_(std::move(x)), y_(std::move(y)) {}

  /// A point that is not finite breaks the line.
  void draw_line(const Curve& curve, const Stroke& stroke);
  void draw_points(const Curve& points, const Stroke& stroke);
  /// Closed outlines. One inside another is a hole.
  void fill_outlines(std::span<const Curve> outlines, std::string_view colour, double opacity);
  /// `lower` and `upper` must have the same x.
  void fill_band(const Curve& lower, const Curve& upper, std::string_view colour, double opacity);
  /// The legend is above the frame. The entry's symbol is a short line or a point of `stroke`.
  void add_legend_entry(std::string text, const Stroke& stroke, bool is_point = false);

  /// A <g> element, for an SVG of several plots.
  std::string to_svg_group() const;
  /// An <svg> element, with margins for the labels.
  std::string to_svg(std::string_view description) const;

 private:
  struct LegendEntry {
    std::string text;
    Stroke stroke;
    bool is_point;
  };

  double to_x_pixel(double x) const;
  double to_y_pixel(double y) const;
  std::string make_path(const Curve& curve) const;
  std::string make_axes() const;
  /// Sets `extra_height` to the height of the rows after the first.
  std::string make_legend(double& extra_height) const;

  Frame frame_;
  Axis x_;
  Axis y_;
  std::string marks_;
  std::vector<LegendEntry> legend_entries_;
};

/// Wraps `content` in an <svg> element of this size in pixels, which scales down with the page.
std::string make_svg(double width, double height, std::string_view description, const std::string& content,
                     double top = 0);

}  // namespace lockstep::report
