// The corner plot: each pair's regions of highest density, and the marginals on the diagonal.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "core/cancellation.hpp"
#include "format/report/figures.hpp"

namespace lockstep::report {
namespace {

/// A smoothed histogram whose outermost cells are empty, so that every contour closes.
class DensityGrid {
 public:
  static constexpr int kSize = 64;

  /// Points outside the unit square are omitted. `ess` sets the bandwidth.
  DensityGrid(const Curve& points, double ess) {
    for (std::size_t k = 0; k < points.x.size(); ++k) {
      if (!(points.x[k] >= 0 && points.x[k] < 1 && points.y[k] >= 0 && points.y[k] < 1)) continue;
      cells_[get_index(1 + static_cast<int>(points.x[k] * (kSize - 2)),
                       1 + static_cast<int>(points.y[k] * (kSize - 2)))] += 1 / static_cast<double>(points.x.size());
    }
    const double bandwidth = std::clamp(10 * std::pow(ess, -1.0 / 6), 0.8, 3.0);
    blur(bandwidth, 1, 0);
    blur(bandwidth, 0, 1);
  }

  /// The outlines, in the unit square, of the highest-density region that holds `mass`, by marching squares.
  std::vector<Curve> find_contours(double mass) const {
    const double level = find_level(mass);
    // Along a cell's boundary, a contour links the edge that enters the region to the next edge that leaves it.
    std::map<Edge, Edge> next;
    for (int i = 0; i + 1 < kSize; ++i) {
      for (int j = 0; j + 1 < kSize; ++j) {
        const std::array corners{get_index(i, j), get_index(i + 1, j), get_index(i + 1, j + 1), get_index(i, j + 1)};
        const auto is_inside = [&](int k) { return cells_[corners[k % 4]] > level; };
        const auto get_edge = [&](int k) { return Edge(std::minmax(corners[k % 4], corners[(k + 1) % 4])); };
        for (int k = 0; k < 4; ++k) {
          if (is_inside(k) || !is_inside(k + 1)) continue;
          int last = k + 1;
          while (is_inside(last + 1)) ++last;
          next[get_edge(k)] = get_edge(last);
        }
      }
    }
    std::vector<Curve> outlines;
    while (!next.empty()) {
      Curve& outline = outlines.emplace_back();
      for (auto link = next.extract(next.begin()); link; link = next.extract(link.mapped())) {
        const auto [a, b] = link.key();
        const double fraction = (level - cells_[a]) / (cells_[b] - cells_[a]);
        const auto interpolate = [&](int from, int to) { return (from + fraction * (to - from) - 0.5) / (kSize - 2); };
        outline.add(interpolate(a / kSize, b / kSize), interpolate(a % kSize, b % kSize));
      }
    }
    return outlines;
  }

 private:
  using Edge = std::pair<int, int>;
  static int get_index(int i, int j) { return i * kSize + j; }

  /// Smooths in the direction (di, dj). Normalising by the kernel's mass inside the square removes the bias at a bound.
  void blur(double bandwidth, int di, int dj) {
    constexpr int kKernelRadius = 8;
    std::array<double, kKernelRadius + 1> kernel{};
    for (int u = 0; u <= kKernelRadius; ++u) kernel[u] = std::exp(-0.5 * std::pow(u / bandwidth, 2));
    const auto is_interior = [](int i) { return i > 0 && i + 1 < kSize; };
    std::vector<double> blurred(cells_.size());
    for (int i = 1; is_interior(i); ++i) {
      for (int j = 1; is_interior(j); ++j) {
        double weights = 0;
        for (int u = -kKernelRadius; u <= kKernelRadius; ++u) {
          if (!is_interior(i + u * di) || !is_interior(j + u * dj)) continue;
          weights += kernel[std::abs(u)];
          blurred[get_index(i, j)] += kernel[std::abs(u)] * cells_[get_index(i + u * di, j + u * dj)];
        }
        blurred[get_index(i, j)] /= weights;
      }
    }
    cells_ = std::move(blurred);
  }

  double find_level(double mass) const {
    std::vector<double> heights = cells_;
    std::sort(heights.rbegin(), heights.rend());
    for (const double height : heights) {
      if ((mass -= height) <= 0) return height;
    }
    return 0;
  }

  std::vector<double> cells_ = std::vector<double>(std::size_t{kSize} * kSize);
};

/// A shear removes a strong correlation before smoothing and restores it afterwards, so the regions are not widened.
void draw_pair(Plot& plot, const PlottedElement& x_element, const PlottedElement& y_element) {
  const ElementSummary& a = *x_element.summary;
  const ElementSummary& b = *y_element.summary;
  const std::size_t count = x_element.draws.size();
  double correlation = 0;
  for (std::size_t i = 0; i < count; ++i)
    correlation += (x_element.draws[i] - a.mean) / a.sd * ((y_element.draws[i] - b.mean) / b.sd);
  correlation /= static_cast<double>(count);
  const double slope = std::abs(correlation) > 0.7 ? correlation * b.sd / a.sd : 0;

  Curve points{x_element.draws, y_element.draws};
  for (std::size_t i = 0; i < count; ++i) points.y[i] -= slope * (points.x[i] - a.mean);
  const auto get_support = [](const PlottedElement& s) {
    return std::pair(std::max(s.axis.low, s.sorted.front()), std::min(s.axis.high, s.sorted.back()));
  };
  const auto [left, right] = get_support(x_element);
  auto [bottom, top] = get_support(y_element);
  if (slope != 0) {
    std::vector<double> residuals = points.y;
    const auto get_order_statistic = [&](std::size_t k) {
      std::nth_element(residuals.begin(), residuals.begin() + static_cast<std::ptrdiff_t>(k), residuals.end());
      return residuals[k];
    };
    const Axis range = Axis::make_enclosing(
        "", std::array{get_order_statistic(count / 1000), get_order_statistic(count - 1 - count / 1000)});
    bottom = range.low, top = range.high;
  }
  constexpr double kInside = 1 - 1e-9;
  for (double& x : points.x) x = (x - left) / (right - left) * kInside;
  for (double& y : points.y) y = (y - bottom) / (top - bottom) * kInside;

  const DensityGrid grid(points, std::fmin(std::fmin(a.ess_bulk, b.ess_bulk), static_cast<double>(count)));
  for (const auto& [mass, opacity] : {std::pair(0.9545, 0.25), std::pair(0.6827, 0.55)}) {
    std::vector<Curve> outlines = grid.find_contours(mass);
    for (Curve& outline : outlines) {
      for (std::size_t i = 0; i < outline.x.size(); ++i) {
        outline.x[i] = std::lerp(left, right, std::clamp(outline.x[i], 0.0, 1.0));
        outline.y[i] = std::lerp(bottom, top, std::clamp(outline.y[i], 0.0, 1.0)) + slope * (outline.x[i] - a.mean);
      }
    }
    plot.fill_outlines(outlines, get_colour(0), opacity);
  }
}

void draw_diagonal(const Frame& frame, const PlottedElement& element, std::string& content) {
  Curve density = estimate_density_curve(element.sorted, element.summary->ess_bulk, element.axis);
  Plot plot(frame, element.axis, {"", 0, Axis::make_enclosing("", density.y, 0.1).high});
  plot.draw_line(density, {get_colour(0)});
  content += plot.to_svg_group();
}

}  // namespace

std::string plot_corner(std::span<const PlottedElement> elements) {
  constexpr double kGap = 10;
  constexpr double kLeft = 62;
  const auto count = static_cast<double>(elements.size());
  const double side = std::min(220.0, std::floor(960 / count) - kGap);
  std::vector<std::string> rows(elements.size());
  analysis::for_each_range(elements.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t column = 0; column <= row; ++column) {
        const Frame frame{kLeft + static_cast<double>(column) * (side + kGap),
                          kGap + static_cast<double>(row) * (side + kGap),
                          side,
                          side,
                          row + 1 == elements.size(),
                          column == 0,
                          true};
        core::check_cancellation();
        if (column == row) {
          draw_diagonal(frame, elements[row], rows[row]);
          continue;
        }
        Plot plot(frame, elements[column].axis, elements[row].axis);
        draw_pair(plot, elements[column], elements[row]);
        rows[row] += plot.to_svg_group();
      }
    }
  });
  return make_svg(kLeft + count * (side + kGap), 42 + count * (side + kGap), "Corner plot",
                  std::accumulate(rows.begin(), rows.end(), std::string()));
}

}  // namespace lockstep::report
