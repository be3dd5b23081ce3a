// Plots and tables of one or more runs, as one self-contained HTML file.
#pragma once

#include <filesystem>
#include <lockstep/analysis.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep {

struct ReportedRun {
  std::string name;
  Run run;
  /// Without a model, the report has no priors, no fitted curve and no comparison.
  std::optional<Model> model;
  /// See Candidate::prior.
  double prior = 1;
};

struct ReportOptions : AnalysisOptions {
  /// The probability of the intervals and of the credible band.
  double level = 0.9;
  /// The data array to plot the observations against. If empty, the only other array of their length, if there is one.
  std::string x;
  /// The array of observations to plot. If empty, the first.
  std::string y;
  /// The variables or elements to plot. If empty, the slowest element and the first elements of each variable.
  std::vector<std::string> variables;
};

struct Report {
  std::string html;
  /// Whether all runs have converged, and the comparison has no issues.
  bool trusted = true;
  /// The warnings of the runs and of the comparison, and the reason for each omitted section.
  std::vector<std::string> warnings;

  /// Writes `html` atomically. It never replaces one of `inputs`.
  void save(const std::filesystem::path& file, IfExists if_exists = IfExists::kRefuse,
            std::span<const std::filesystem::path> inputs = {}) const;
};

Report make_report(std::span<const ReportedRun> runs, const ReportOptions& options = {});

/// The verdict and the warnings.
std::string to_json(const Report& report);

}  // namespace lockstep
