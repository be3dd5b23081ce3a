// The observations against a predictor, with the curve at the mode and its credible band.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/mode.hpp"
#include "diagnostics/ranks.hpp"
#include "format/report/figures.hpp"
#include "format/text/names.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep::report {
namespace {

/// One plotted value of the observations.
struct PlottedValue {
  /// Its index in Observations::values.
  std::size_t index = 0;
  std::size_t data_set = 0;
  /// Its row in `data_set`.
  std::size_t row = 0;
  double x = 0;
};

/// The observations of the array `name`. Without one, those computed from the data, assumed to be in row order.
std::vector<PlottedValue> select_observations(const model::Observations& observations,
                                              const std::optional<std::string>& name) {
  std::vector<PlottedValue> data;
  for (const model::Observation& o : observations.list) {
    if (o.array != nullptr ? o.array->name != name : name.has_value()) continue;
    for (std::size_t k = 0; k < o.value_count; ++k) {
      const std::size_t next_row = !data.empty() && data.back().data_set == o.data_set ? data.back().row + 1 : 0;
      data.push_back({o.first_value + k, o.data_set, o.array != nullptr ? o.element + k : next_row});
    }
  }
  return data;
}

/// The arrays that have a value for each of the observations, and are not observed themselves.
std::vector<std::string> find_predictors(const model::ModelCore& core, const std::optional<std::string>& y,
                                         const std::vector<PlottedValue>& data) {
  const Data& first = core.get_data_sets()[data[0].data_set];
  const auto is_in_first_set = [&](const PlottedValue& value) { return value.data_set == data[0].data_set; };
  const std::size_t row_count = y ? first.at(*y).values.size() : std::ranges::count_if(data, is_in_first_set);
  std::vector<std::string> names;
  for (const auto& array : first.arrays()) {
    if (array->name != y && !array->shape.empty() && array->values.size() == row_count) names.push_back(array->name);
  }
  return names;
}

void add_curves(const model::ModelCore& core, const model::Map& mean, const analysis::Sample& posterior,
                const std::vector<PlottedValue>& data, const ReportOptions& options, Fit& fit) {
  // In the units of target::CostModel: about a third of a second.
  constexpr double kWorkBudget = 1e10;
  const analysis::UnconstrainedMode mode = analysis::find_unconstrained_mode(core, posterior, options.seed);
  fit.is_at_mode = !mode.issue;
  std::vector<std::size_t> indexes(data.size());
  std::ranges::transform(data, indexes.begin(), &PlottedValue::index);
  const analysis::Points at_mode = analysis::apply_map(mean, analysis::Points(mode.position), indexes);
  const auto affordable_count = static_cast<std::size_t>(std::clamp(kWorkBudget / mean.get_cost(), 256.0, 1e6));
  const analysis::Points at_draws = analysis::apply_map(mean, posterior.points.thin(affordable_count), indexes);
  for (std::size_t k = 0; k < data.size(); ++k) {
    std::vector<double> sorted = at_draws.get_column(k);
    if (!analysis::are_all_finite(sorted)) continue;
    diagnostics::sort_values(sorted);
    fit.best.add(data[k].x, fit.is_at_mode ? at_mode[0][k] : diagnostics::compute_quantile(sorted, 0.5));
    fit.lower.add(data[k].x, diagnostics::compute_quantile(sorted, (1 - options.level) / 2));
    fit.upper.add(data[k].x, diagnostics::compute_quantile(sorted, (1 + options.level) / 2));
  }
}

template <class T>
std::vector<T> thin_evenly(const std::vector<T>& all, std::size_t max_count) {
  if (all.size() <= max_count) return all;
  std::vector<T> selected;
  for (std::size_t i = 0; i < max_count; ++i) selected.push_back(all[i * (all.size() - 1) / (max_count - 1)]);
  return selected;
}

}  // namespace

std::optional<Fit> compute_fit(const ReportedRun& run, const analysis::Sample& posterior,
                               const ReportOptions& options) {
  constexpr std::size_t kMaxPointCount = 2000;
  constexpr std::size_t kMaxCurvePointCount = 400;
  const model::ModelCore& core = run.model->get_core();
  const model::Observations observations = core.make_observations(options.split);
  std::optional<std::string> y;
  if (!options.y.empty()) {
    y = options.y;
  } else if (!observations.list.empty() && observations.list[0].array != nullptr) {
    y = observations.list[0].array->name;
  }
  std::vector<PlottedValue> data = select_observations(observations, y);
  if (data.empty() && options.x.empty() && options.y.empty()) return std::nullopt;
  if (data.empty()) {
    throw UsageError(fmt::format("{}: no distribution has {} as its variate, so there is no curve to plot", run.name,
                                 y ? "'" + *y + "'" : "data"));
  }

  const std::vector<std::string> candidates = find_predictors(core, y, data);
  if (options.x.empty() && candidates.size() != 1) return std::nullopt;
  Fit fit{run.name, options.x.empty() ? candidates[0] : options.x, y.value_or("observed")};
  if (std::count(candidates.begin(), candidates.end(), fit.x_name) == 0) {
    throw UsageError(fmt::format(
        "{}: {} has no such data with a value for each observation{}", spell_option("x", options.x), run.name,
        candidates.empty() ? "" : "; try " + format::format_name_list(candidates, candidates.size())));
  }
  std::vector<const DataArray*> x_arrays;
  for (const Data& set : core.get_data_sets()) x_arrays.push_back(&set.at(fit.x_name));
  for (PlottedValue& value : data) {
    const std::vector<double>& x = x_arrays[value.data_set]->values;
    value.x = value.row < x.size() ? x[value.row] : kUndefined;
  }
  std::erase_if(data, [](const PlottedValue& value) { return !std::isfinite(value.x); });
  std::stable_sort(data.begin(), data.end(), [](const PlottedValue& a, const PlottedValue& b) { return a.x < b.x; });
  for (const PlottedValue& value : thin_evenly(data, kMaxPointCount))
    fit.data.add(value.x, observations.values[value.index]);
  add_curves(core, *observations.mean_map, posterior, thin_evenly(data, kMaxCurvePointCount), options, fit);
  return fit;
}

std::string plot_fits(std::span<const Fit> fits, double level) {
  Curve all;
  for (const Fit& fit : fits) {
    for (const Curve* curve : {&fit.data, &fit.lower, &fit.upper}) {
      for (std::size_t i = 0; i < curve->x.size(); ++i) all.add(curve->x[i], curve->y[i]);
    }
  }
  Plot plot({.width = 680, .height = 360}, Axis::make_enclosing(fits[0].x_name, all.x, 0.02),
            Axis::make_enclosing(fits[0].y_name, all.y));
  const bool has_several_fits = fits.size() > 1;
  const Stroke data_stroke{kTextColour, fits[0].data.x.size() > 300 ? 2.5 : 5, fits[0].data.x.size() > 300 ? 0.4 : 1};
  plot.add_legend_entry("data", {kTextColour, 5}, true);
  for (std::size_t i = 0; i < fits.size(); ++i)
    plot.fill_band(fits[i].lower, fits[i].upper, get_colour(i), has_several_fits ? 0.13 : 0.25);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    // Alternate curves are dashed, so that two that coincide are both visible.
    const Stroke stroke{get_colour(i), 1.8, 1, i > 0 && (fits.size() - i) % 2 == 1};
    plot.draw_line(fits[i].best, stroke);
    plot.add_legend_entry(has_several_fits ? fits[i].name : fits[i].is_at_mode ? "at the mode" : "median", stroke);
  }
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (i == 0 || fits[i].data.y != fits[i - 1].data.y) plot.draw_points(fits[i].data, data_stroke);
  }
  if (!has_several_fits)
    plot.add_legend_entry(fmt::format("{:.4g}% credible band", 100 * level), {get_colour(0), 9, 0.25});
  return plot.to_svg(fmt::format("{} against {}, with the fit", fits[0].y_name, fits[0].x_name));
}

}  // namespace lockstep::report
