// A summary as tables.
#include "format/text/summary_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "format/text/numbers.hpp"
#include "format/text/table.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace format {
namespace {

using Rows = std::vector<const ElementSummary*>;

std::string describe_run(const Summary& summary) {
  const RunMetadata& run = summary.run;
  std::string text = fmt::format("{} chain{} of {} draws", summary.chains, summary.chains == 1 ? "" : "s",
                                 format_count(static_cast<double>(summary.draws)));
  if (run.thin > 1) text += fmt::format(", thinned by {}", run.thin);
  if (!run.sampler.empty()) text += ", sampler " + run.sampler;
  if (std::isfinite(run.acceptance)) text += fmt::format(", acceptance {:.2f}", run.acceptance);
  if (run.seed) text += fmt::format(", seed {}", *run.seed);
  if (std::isfinite(run.seconds.total)) text += fmt::format(", {:.2f} s", run.seconds.total);
  return text;
}

std::string format_r_hat(double r_hat) {
  return r_hat < 100 ? fmt::format("{:.3f}", r_hat) : round_to_error(r_hat, 0, 3);
}

Table make_estimates_table(const Rows& rows) {
  // The central 90% of a normal distribution span about this many standard deviations.
  constexpr double kSdsPerQuantileRange = 3;
  Table table{{"", "mean", "mcse", "sd", "5%", "median", "95%", "ess_bulk", "ess_tail", "r_hat"}};
  for (const ElementSummary* e : rows) {
    // With heavy tails the error of the mean far exceeds that of the quantiles, so theirs follows from their range.
    const double quantile_error = (e->q95 - e->q05) / kSdsPerQuantileRange / std::sqrt(e->ess_tail);
    const auto format_quantile = [&](double value) { return round_to_error(value, quantile_error); };
    table.push_back({e->name, round_to_error(e->mean, e->mcse_mean), round_to_error(e->mcse_mean, e->mcse_mean),
                     round_to_error(e->sd, e->mcse_mean), format_quantile(e->q05), format_quantile(e->median),
                     format_quantile(e->q95), format_count(e->ess_bulk), format_count(e->ess_tail),
                     format_r_hat(e->r_hat)});
  }
  return table;
}

Table make_intervals_table(const Rows& rows, double level) {
  const std::string percent = fmt::format("{:.6g}%", 100 * level);
  Table table{{"", "mode", "central " + percent, "smallest " + percent, "lower limit", "upper limit"}};
  const auto format_value = [](const Estimate& estimate) { return round_to_error(estimate.value, estimate.error); };
  const auto format_interval = [&](const Interval& interval) {
    return fmt::format("[{}, {}]", format_value(interval.low), format_value(interval.high));
  };
  for (const ElementSummary* element : rows) {
    const Intervals intervals = element->intervals.value_or(Intervals());
    std::string smallest;
    for (std::size_t i = 0; i < intervals.smallest.size(); ++i) {
      smallest += (i == 0 ? "" : " ") + format_interval(intervals.smallest[i]);
    }
    table.push_back({element->name, format_value(intervals.mode), format_interval(intervals.central), smallest,
                     format_value(intervals.lower_limit), format_value(intervals.upper_limit)});
  }
  return table;
}

/// The whole matrix if it fits the width of a terminal, and otherwise the most strongly correlated pairs.
Table make_correlation_table(const Summary& summary) {
  constexpr std::size_t kMaxRowCount = 10;
  constexpr double kPrecision = 0.01;
  const std::vector<std::string>& names = summary.correlated_names;
  const auto format_cell = [&](std::size_t index) { return round_to_error(summary.correlation[index], kPrecision); };
  if (names.size() <= kMaxRowCount) {
    Table table{{"correlation"}};
    table[0].insert(table[0].end(), names.begin(), names.end());
    for (std::size_t i = 0; i < names.size(); ++i) {
      table.push_back({names[i]});
      for (std::size_t j = 0; j < names.size(); ++j) table.back().push_back(format_cell(i * names.size() + j));
    }
    return table;
  }
  std::vector<std::size_t> indexes(summary.correlation.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  std::erase_if(indexes, [&](std::size_t index) { return index / names.size() >= index % names.size(); });
  std::ranges::stable_sort(indexes, std::greater(), [&](std::size_t i) { return std::abs(summary.correlation[i]); });
  Table table{{fmt::format("strongest pairs among {}", names.size()), "correlation"}};
  for (const std::size_t index : std::span(indexes).first(kMaxRowCount)) {
    table.push_back({names[index / names.size()] + ", " + names[index % names.size()], format_cell(index)});
  }
  return table;
}

}  // namespace

Rows select_elements(const Summary& summary, std::size_t max_count) {
  std::vector<std::pair<std::size_t, const ElementSummary*>> by_priority;
  std::map<std::string, std::size_t> count_by_variable;
  for (const ElementSummary& element : summary.variables) {
    const std::size_t ordinal = ++count_by_variable[element.name.substr(0, element.name.find('['))];
    by_priority.emplace_back(element.name == summary.slowest_parameter ? 0 : ordinal, &element);
  }
  std::ranges::sort(by_priority);
  Rows rows;
  for (std::size_t i = 0; i < std::min(max_count, by_priority.size()); ++i) rows.push_back(by_priority[i].second);
  std::ranges::sort(rows);
  return rows;
}

std::string describe_verdict(const Summary& summary) {
  if (!summary.converged) return "Not converged: do not trust these estimates.";
  if (std::isnan(summary.min_ess)) return "Converged.";
  return fmt::format("Converged: R-hat is at most {}, and ESS at least {} ({}).", format_r_hat(summary.max_r_hat),
                     format_count(summary.min_ess), summary.slowest_parameter);
}

std::string format_summary_tables(const Summary& summary, TableFormat format, std::size_t max_row_count) {
  const Rows rows = select_elements(summary, max_row_count);
  std::string text = format_paragraph(describe_run(summary), format) + "\n";
  const auto append_table = [&](const Table& table) { text += format_table(table, format) + "\n"; };
  append_table(make_estimates_table(rows));
  if (summary.level) append_table(make_intervals_table(rows, *summary.level));
  if (!summary.correlated_names.empty()) append_table(make_correlation_table(summary));
  if (rows.size() < summary.variables.size()) {
    text += format_paragraph(fmt::format("{} of {} elements are shown; {} with {}, or JSON output, gives the rest.",
                                         rows.size(), format_count(static_cast<double>(summary.variables.size())),
                                         spell_operation("summary"), spell_option("all")),
                             format);
  }
  return text;
}

}  // namespace format

std::string to_table(const Summary& summary, TableFormat format, std::size_t max_row_count) {
  return format::format_summary_tables(summary, format, max_row_count) +
         format::format_paragraph(format::describe_verdict(summary), format);
}

}  // namespace lockstep
