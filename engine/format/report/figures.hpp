// The figures of a report. Each `plot_` function returns SVG.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/prior.hpp"
#include "format/report/plot.hpp"
#include "lockstep/report.hpp"

namespace lockstep::report {

/// An element whose draws are finite and not constant.
struct PlottedElement {
  const ElementSummary* summary = nullptr;
  /// Its index among the elements of the run.
  std::size_t index = 0;
  /// Evenly thinned, and indexed [chain][draw].
  std::vector<double> draws;
  std::vector<double> sorted;
  /// Covers all but the extreme tails.
  Axis axis;
  std::optional<analysis::PriorCurve> prior;
};

Axis make_marginal_axis(const ElementSummary& summary, std::span<const double> sorted);
/// A kernel density estimate over `axis`. Empty for a discrete quantity.
Curve estimate_density_curve(std::span<const double> sorted, double ess, const Axis& axis);

std::string plot_marginal(const PlottedElement& element, double level);
std::string plot_traces(const PlottedElement& element, const Run& run);
std::string plot_ranks(const PlottedElement& element, const Run& run);
std::string plot_autocorrelation(const PlottedElement& element, const Run& run);
std::string plot_corner(std::span<const PlottedElement> elements);
std::string plot_warmup(const SamplerReport& tuning);

/// Observations against a predictor, with their expectation.
struct Fit {
  std::string name;
  std::string x_name;
  std::string y_name;
  /// Sorted by x.
  Curve data;
  /// The expectation at the mode, or its posterior median if there is no mode.
  Curve best;
  bool is_at_mode = true;
  /// The limits of the credible band.
  Curve lower;
  Curve upper;
};

/// Empty if there is no unique predictor. Throws UsageError if `options` names data that the model does not have.
std::optional<Fit> compute_fit(const ReportedRun& run, const analysis::Sample& posterior, const ReportOptions& options);
std::string plot_fits(std::span<const Fit> fits, double level);

/// Sets the marginal prior of each parameter among `elements`, where it can be computed.
void add_priors(const Model& model, const analysis::Sample& posterior, const AnalysisOptions& options,
                std::span<PlottedElement> elements);

}  // namespace lockstep::report
