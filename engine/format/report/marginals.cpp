// An element's marginal distribution, with its intervals and its prior.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "diagnostics/kernel_density.hpp"
#include "diagnostics/marginal.hpp"
#include "diagnostics/ranks.hpp"
#include "format/report/figures.hpp"

namespace lockstep::report {
namespace {

/// The distinct values and their relative frequencies. Empty for a continuous quantity.
Curve compute_discrete_probabilities(std::span<const double> sorted) {
  Curve probabilities;
  const auto ties = diagnostics::group_discrete_values(sorted);
  if (!ties) return probabilities;
  for (const auto tie : *ties)
    probabilities.add(tie[0], static_cast<double>(tie.size()) / static_cast<double>(sorted.size()));
  return probabilities;
}

double get_max_y(const Curve& curve) { return curve.y.empty() ? 1 : *std::max_element(curve.y.begin(), curve.y.end()); }

/// Linear between the points of `curve`, and constant beyond its ends.
double interpolate_curve(const Curve& curve, double x) {
  const std::size_t after = std::lower_bound(curve.x.begin() + 1, curve.x.end() - 1, x) - curve.x.begin();
  const double fraction = (x - curve.x[after - 1]) / (curve.x[after] - curve.x[after - 1]);
  return std::lerp(curve.y[after - 1], curve.y[after], std::clamp(fraction, 0.0, 1.0));
}

/// The outline of the area under `curve` over [low, high].
Curve make_area_outline(const Curve& curve, double low, double high) {
  Curve area{{low, low}, {0, interpolate_curve(curve, low)}};
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    if (curve.x[i] > low && curve.x[i] < high) area.add(curve.x[i], curve.y[i]);
  }
  area.add(high, interpolate_curve(curve, high));
  area.add(high, 0);
  return area;
}

/// A prior far below the posterior is scaled by a power of ten, so that its shape is visible.
void draw_prior(Plot& plot, const analysis::PriorCurve& prior, const Axis& axis, double peak) {
  std::vector<double> visible;
  for (std::size_t i = 0; i < prior.values.size(); ++i) {
    const bool is_inside = prior.values[i] >= axis.low && prior.values[i] <= axis.high;
    if (is_inside && std::isfinite(prior.log_densities[i])) visible.push_back(prior.log_densities[i]);
  }
  if (visible.empty()) return;
  std::sort(visible.begin(), visible.end());
  const double log_deficit = std::log(0.6 * peak) - diagnostics::compute_quantile(visible, 0.8);
  const double decades = std::max(0.0, std::floor(log_deficit / std::log(10.0)));
  const double log_scale = prior.is_proper ? decades * std::log(10.0) : log_deficit - std::log(2.0);
  Curve curve{prior.values};
  for (const double log_density : prior.log_densities) curve.y.push_back(std::exp(log_density + log_scale));
  const Stroke stroke{get_colour(1), 1.4, 1, true};
  plot.draw_line(curve, stroke);
  plot.add_legend_entry(!prior.is_proper ? "improper prior"
                        : decades > 0    ? fmt::format("prior × {:g}", std::pow(10, decades))
                                         : "prior",
                        stroke);
}

}  // namespace

Axis make_marginal_axis(const ElementSummary& summary, std::span<const double> sorted) {
  if (!compute_discrete_probabilities(sorted).x.empty()) return Axis::make_enclosing(summary.name, sorted, 0.08);
  const double width = summary.q95 - summary.q05;
  std::vector<double> ends{std::max(diagnostics::compute_quantile(sorted, 0.0005), summary.q05 - width),
                           std::min(diagnostics::compute_quantile(sorted, 0.9995), summary.q95 + width)};
  const Intervals intervals = summary.intervals.value_or(Intervals());
  ends.insert(ends.end(), {intervals.central.low.value, intervals.central.high.value});
  for (const Interval& interval : intervals.smallest)
    ends.insert(ends.end(), {interval.low.value, interval.high.value});
  return Axis::make_enclosing(summary.name, ends, 0.02);
}

Curve estimate_density_curve(std::span<const double> sorted, double ess, const Axis& axis) {
  if (!compute_discrete_probabilities(sorted).x.empty()) return {};
  const double range = axis.high - axis.low;
  const double effective_count = std::fmin(ess, static_cast<double>(sorted.size()));
  const double bandwidth =
      std::max(1.2 * diagnostics::find_peak(sorted).scale * std::pow(effective_count, -0.2), range / 200);
  const auto kde = diagnostics::estimate_density(sorted, bandwidth, axis.low - range / 4, axis.high + range / 4);
  Curve curve;
  // If the draws end inside the axis, the density drops to zero there.
  if (kde.low > axis.low) curve.add(kde.low, 0), curve.add(kde.low + kde.bin_width / 100, kde.density.front());
  for (std::size_t bin = 0; bin < kde.density.size(); ++bin) curve.add(kde.get_bin_centre(bin), kde.density[bin]);
  const double end = kde.get_bin_centre(kde.density.size()) - kde.bin_width / 2;
  if (end < axis.high) curve.add(end - kde.bin_width / 100, kde.density.back()), curve.add(end, 0);
  return curve;
}

std::string plot_marginal(const PlottedElement& element, double level) {
  const ElementSummary& summary = *element.summary;
  const Intervals intervals = summary.intervals.value_or(Intervals());
  const Curve probabilities = compute_discrete_probabilities(element.sorted);
  const Curve density = estimate_density_curve(element.sorted, summary.ess_bulk, element.axis);
  const double peak = get_max_y(probabilities.x.empty() ? density : probabilities);
  Plot plot({.width = 320, .height = 150}, element.axis,
            {probabilities.x.empty() ? "density" : "probability", 0, 1.2 * peak});

  for (std::size_t i = 0; i < probabilities.x.size(); ++i) {
    const auto contains_value = [&](const Interval& interval) {
      return interval.low.value <= probabilities.x[i] && probabilities.x[i] <= interval.high.value;
    };
    const bool is_inside = std::any_of(intervals.smallest.begin(), intervals.smallest.end(), contains_value);
    plot.draw_line(
        {{probabilities.x[i], probabilities.x[i]}, {0, probabilities.y[i]}},
        {is_inside ? get_colour(0) : kGrey, std::min(12.0, 200.0 / static_cast<double>(probabilities.x.size())), 0.45});
  }
  if (probabilities.x.empty()) {
    std::vector<Curve> areas;
    for (const Interval& interval : intervals.smallest)
      areas.push_back(make_area_outline(density, interval.low.value, interval.high.value));
    plot.fill_outlines(areas, get_colour(0), 0.25);
    plot.draw_line(density, {get_colour(0)});
  }
  plot.add_legend_entry(fmt::format("smallest {:.4g}%", 100 * level), {get_colour(0), 9, 0.25});
  plot.draw_line({{intervals.central.low.value, intervals.central.high.value}, {1.1 * peak, 1.1 * peak}}, {});
  plot.draw_points({{summary.median}, {1.1 * peak}}, {.width = 6});
  plot.add_legend_entry("central", {});
  if (element.prior) draw_prior(plot, *element.prior, element.axis, peak);
  return plot.to_svg("Marginal distribution of " + summary.name);
}

void add_priors(const Model& model, const analysis::Sample& posterior, const AnalysisOptions& options,
                std::span<PlottedElement> elements) {
  const model::ModelCore& core = model.get_core();
  const analysis::Prior prior(model, posterior.points, options);
  std::vector<PlottedElement*> coupled;
  for (PlottedElement& element : elements) {
    if (element.summary->role != Element::Role::kParameter) continue;
    for (std::size_t j = 0; j < model.dimension() && !element.prior; ++j) {
      if (core.get_target().get_coordinate_name(j) != element.summary->name) continue;
      const Axis range = Axis::make_enclosing("", posterior.points.get_column(j), 0.3);
      element.prior = prior.compute_marginal(j, range.low, range.high);
    }
    if (!element.prior) coupled.push_back(&element);
  }
  if (coupled.empty()) return;

  std::vector<std::size_t> element_indexes;
  element_indexes.reserve(coupled.size());
  for (const PlottedElement* element : coupled) element_indexes.push_back(element->index);
  const analysis::Points values = prior.draw_elements(element_indexes);
  for (std::size_t k = 0; k < coupled.size() && values.count > 0; ++k) {
    PlottedElement* element = coupled[k];
    std::vector<double> sorted = values.get_column(k);
    if (!analysis::are_all_finite(sorted)) continue;
    diagnostics::sort_values(sorted);
    const Axis range = Axis::make_enclosing(
        "", std::array{diagnostics::compute_quantile(sorted, 0.02), diagnostics::compute_quantile(sorted, 0.98)});
    const Curve curve = estimate_density_curve(sorted, static_cast<double>(sorted.size()) / 8, range);
    // The prior may be far wider than the posterior, so it is interpolated on the posterior's axis.
    element->prior.emplace();
    for (int i = 0; i <= 64 && !curve.x.empty(); ++i) {
      const double x = std::lerp(element->axis.low, element->axis.high, i / 64.0);
      element->prior->values.push_back(x);
      element->prior->log_densities.push_back(std::log(interpolate_curve(curve, x)));
    }
  }
}

}  // namespace lockstep::report
