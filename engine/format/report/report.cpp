// Assembles the report from its sections.
#include "lockstep/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "analysis/options.hpp"
#include "core/cancellation.hpp"
#include "diagnostics/ranks.hpp"
#include "format/report/figures.hpp"
#include "format/report/html.hpp"
#include "format/text/json_writer.hpp"
#include "format/text/summary_tables.hpp"
#include "io/storage/destination.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace report {
namespace {

// These limits keep the page readable, and at a few hundred kilobytes.
constexpr std::size_t kMaxTableRowCount = 60;
constexpr std::size_t kMaxCornerElementCount = 6;
/// Over all runs, unless the options name the variables.
constexpr std::size_t kDefaultPlottedElementCount = 16;
constexpr std::size_t kMaxPlottedElementCount = 100;
constexpr std::size_t kMaxPlottedDrawCount = 1 << 16;
/// The draws for the credible band and for the ranges of the priors.
constexpr std::size_t kModelDrawCount = 2048;

/// Whether `name` is that of the element, or of its variable.
bool matches_name(const std::string& element_name, const std::string& name) {
  return element_name == name || element_name.starts_with(name + "[");
}

std::vector<PlottedElement> read_plotted_elements(const Run& run, const Summary& summary,
                                                  const std::vector<std::string>& names, std::size_t max_count) {
  Summary plottable{.slowest_parameter = summary.slowest_parameter};
  std::vector<std::size_t> plottable_indexes;
  for (std::size_t i = 0; i < summary.variables.size(); ++i) {
    const ElementSummary& element = summary.variables[i];
    const auto matches = [&](const std::string& name) { return matches_name(element.name, name); };
    const bool is_requested = names.empty() || std::ranges::any_of(names, matches);
    if (!(is_requested && element.sd > 0 && std::isfinite(element.ess_bulk))) continue;
    plottable.variables.push_back(element);
    plottable_indexes.push_back(i);
  }
  std::vector<std::size_t> element_indexes;
  for (const ElementSummary* selected : format::select_elements(plottable, max_count)) {
    element_indexes.push_back(plottable_indexes[selected - plottable.variables.data()]);
  }
  const analysis::Points points = analysis::read_points(run, element_indexes, kMaxPlottedDrawCount);
  std::vector<PlottedElement> elements;
  for (const std::size_t index : element_indexes) {
    PlottedElement element{&summary.variables[index], index, points.get_column(elements.size())};
    element.sorted = element.draws;
    diagnostics::sort_values(element.sorted);
    element.axis = make_marginal_axis(*element.summary, element.sorted);
    elements.push_back(std::move(element));
  }
  return elements;
}

std::string make_variables_section(const Run& run, std::span<const PlottedElement> elements, std::size_t total_count,
                                   double level) {
  std::string html = make_html_element(
      "h3", elements.size() < total_count ? fmt::format("Variables: {} of {} elements", elements.size(), total_count)
                                          : "Variables");
  html += make_caption(
      "From left to right: the marginal posterior, with a dot at its median; the traces of the first chains; the "
      "difference between each chain's empirical distribution function and that of all chains, with a grey 95% band "
      "for converged chains; and the autocorrelation.");
  for (const PlottedElement& element : elements) {
    core::check_cancellation();
    html += make_figure(plot_marginal(element, level) + plot_traces(element, run) + plot_ranks(element, run) +
                        plot_autocorrelation(element, run));
  }
  if (elements.size() < 2) return html;
  return html + make_html_element("h3", "Pairs") + make_caption("The highest-density regions of 68% and 95%.") +
         make_figure(plot_corner(elements.first(std::min(elements.size(), kMaxCornerElementCount))));
}

/// Builds the page section by section, and collects the warnings.
class ReportBuilder {
 public:
  ReportBuilder(std::span<const ReportedRun> runs, const ReportOptions& options) : runs_(runs), options_(options) {
    for (const ReportedRun& run : runs) {
      if (run.model) candidates_.push_back({run.name, *run.model, run.run, run.prior});
    }
    resolved_options_ = analysis::resolve_options(options, candidates_);
  }

  Report build() && {
    std::string sections;
    auto next_options = resolved_options_.begin();
    for (const ReportedRun& run : runs_) sections += make_run_section(run, run.model ? &*next_options++ : nullptr);
    report_.html = runs_.size() == 1
                       ? make_page(runs_[0].name, sections)
                       : make_page(fmt::format("{} runs compared", runs_.size()), make_comparison_section() + sections);
    return std::move(report_);
  }

 private:
  std::string omit_section(const std::string& description, std::string_view cause) {
    report_.warnings.push_back(fmt::format("The report has no {}: {}", description, cause));
    return make_caption(report_.warnings.back());
  }

  /// Replaces a section that the model does not allow by the cause. An invalid option remains an error.
  std::string try_section(const std::string& description, const std::function<std::string()>& make_section) {
    try {
      return make_section();
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      return omit_section(description, error.what());
    }
  }

  std::string make_model_section(const ReportedRun& run, const AnalysisOptions& resolved,
                                 std::span<PlottedElement> elements) {
    ReportOptions options = options_;
    static_cast<AnalysisOptions&>(options) = resolved;
    const analysis::Sample posterior = analysis::read_sample(*run.model, run.run, kModelDrawCount);
    const std::string html = try_section("priors for " + run.name, [&] {
      add_priors(*run.model, posterior, options, elements);
      return std::string();
    });
    return html + try_section("fitted curve for " + run.name, [&]() -> std::string {
             std::optional<Fit> fit = compute_fit(run, posterior, options);
             if (!fit) return "";
             fits_.push_back(std::move(*fit));
             return make_html_element("h3", "Fit") + make_figure(plot_fits({&fits_.back(), 1}, options.level));
           });
  }

  /// `resolved` is null if `run` has no model.
  std::string make_run_section(const ReportedRun& run, const AnalysisOptions* resolved) {
    const Summary summary = run.run.summary({.level = options_.level, .include_correlation = true});
    report_.trusted = report_.trusted && summary.converged;
    std::vector<std::string> verdict{format::describe_verdict(summary)};
    for (const std::string& warning : summary.warnings) {
      verdict.push_back(warning);
      report_.warnings.push_back(run.name + ": " + warning);
    }
    const std::size_t max_count = options_.variables.empty()
                                      ? std::max(kMaxCornerElementCount, kDefaultPlottedElementCount / runs_.size())
                                      : kMaxPlottedElementCount;
    std::vector<PlottedElement> elements = read_plotted_elements(run.run, summary, options_.variables, max_count);

    std::string html = runs_.size() > 1 ? make_html_element("h2", run.name) : "";
    html += make_notice(summary.converged, verdict);
    if (resolved != nullptr && !elements.empty()) html += make_model_section(run, *resolved, elements);
    html += make_html_element("h3", "Summary") +
            format::format_summary_tables(summary, TableFormat::kHtml, kMaxTableRowCount);
    if (!elements.empty()) html += make_variables_section(run.run, elements, summary.variables.size(), options_.level);
    if (const auto& tuning = run.run.get_sampler_report(); tuning && !tuning->history.empty()) {
      html += make_html_element("h3", "Warm-up") + make_caption(tuning->reason) + make_figure(plot_warmup(*tuning));
    }
    if (run.model && !run.model->get_core().get_source().text.empty()) {
      html += make_html_element("h3", "Model") + make_listing(run.model->get_core().get_source().text);
    }
    return html;
  }

  std::string make_comparison_table() {
    const auto without_model = std::ranges::find_if(runs_, [](const ReportedRun& run) { return !run.model; });
    if (without_model != runs_.end())
      return omit_section("comparison", without_model->name + " holds no Stan program.");
    return try_section("comparison", [&] {
      const Comparison comparison = compare(candidates_, options_);
      std::string table = to_table(comparison, TableFormat::kHtml);
      if (comparison.issues.empty()) return table;
      report_.trusted = false;
      const std::vector<std::string> warnings = format_issues(comparison.issues);
      std::ranges::copy(warnings, std::back_inserter(report_.warnings));
      return make_notice(false, warnings) + table;
    });
  }

  std::string make_comparison_section() {
    std::string html = make_comparison_table();
    const auto has_same_axes = [&](const Fit& fit) {
      return fit.x_name == fits_[0].x_name && fit.y_name == fits_[0].y_name;
    };
    if (fits_.size() < 2 || !std::ranges::all_of(fits_, has_same_axes)) return html;
    return html + make_figure(plot_fits(fits_, options_.level)) +
           make_caption(
               fmt::format("The curves at the modes, with their {:.4g}% credible bands.", 100 * options_.level));
  }

  std::span<const ReportedRun> runs_;
  const ReportOptions& options_;
  /// The runs that have a model, and the options for each.
  std::vector<Candidate> candidates_;
  std::vector<AnalysisOptions> resolved_options_;
  std::vector<Fit> fits_;
  Report report_;
};

}  // namespace
}  // namespace report

Report make_report(std::span<const ReportedRun> runs, const ReportOptions& options) {
  if (runs.empty()) throw UsageError("a report needs at least one run");
  for (const std::string& name : options.variables) {
    const auto has_name = [&](const ReportedRun& run) {
      return std::ranges::any_of(run.run.elements(),
                                 [&](const Element& e) { return report::matches_name(e.name, name); });
    };
    if (std::ranges::none_of(runs, has_name)) {
      throw InvalidOptionError("variables", "'" + name + "'", "name a variable or an element of a run");
    }
  }
  const auto has_model = [](const ReportedRun& run) { return run.model.has_value(); };
  if (!options.x.empty() && std::ranges::none_of(runs, has_model)) {
    throw UsageError(spell_option("x") + " needs the model, and no run holds a Stan program");
  }
  return report::ReportBuilder(runs, options).build();
}

void Report::save(const std::filesystem::path& file, IfExists if_exists,
                  std::span<const std::filesystem::path> inputs) const {
  storage::Destination destination(file, if_exists, inputs);
  destination.file()->write(0, std::as_bytes(std::span(html)));
  destination.publish();
}

std::string to_json(const Report& report) {
  return format::JsonWriter().key("trusted").boolean(report.trusted).key("warnings").texts(report.warnings).finish();
}

}  // namespace lockstep
