// A summary as JSON.
#include <array>
#include <span>

#include "format/text/json_writer.hpp"
#include "lockstep/summary.hpp"

namespace lockstep {
namespace {

using format::JsonWriter;

/// Writes `member` of each estimate, so that values and errors have the same keys.
void write_intervals(JsonWriter& json, const Intervals& intervals, double Estimate::*member) {
  const auto get_ends = [&](const Interval& interval) {
    return std::array{interval.low.*member, interval.high.*member};
  };
  json.key("mode").number(intervals.mode.*member);
  json.key("central").numbers(get_ends(intervals.central));
  json.key("smallest").begin_list();
  for (const Interval& interval : intervals.smallest) json.numbers(get_ends(interval));
  json.end_list();
  json.key("lower_limit").number(intervals.lower_limit.*member);
  json.key("upper_limit").number(intervals.upper_limit.*member);
}

void write_element(JsonWriter& json, const ElementSummary& element, bool has_intervals) {
  json.key(element.name).begin_object();
  json.key("mean").number(element.mean).key("sd").number(element.sd).key("median").number(element.median);
  json.key("q05").number(element.q05).key("q95").number(element.q95).key("mcse_mean").number(element.mcse_mean);
  json.key("ess_bulk").number(element.ess_bulk).key("ess_tail").number(element.ess_tail);
  json.key("r_hat").number(element.r_hat);
  if (has_intervals) {
    const Intervals intervals = element.intervals.value_or(Intervals());
    write_intervals(json, intervals, &Estimate::value);
    json.key("mcse").begin_object();
    json.key("mean").number(element.mcse_mean).key("sd").number(element.mcse_sd);
    json.key("median").number(element.mcse_median);
    write_intervals(json, intervals, &Estimate::error);
    json.end_object();
  }
  json.end_object();
}

}  // namespace

std::string to_json(const Summary& summary) {
  const RunMetadata& run = summary.run;
  JsonWriter json;
  json.key("converged").boolean(summary.converged).key("sampler").text_or_null(run.sampler).key("seed").count(run.seed);
  json.key("chains").count(summary.chains).key("draws").count(summary.draws).key("thin").count(run.thin);
  json.key("acceptance").number(run.acceptance).key("beta").number(run.beta).key("evaluations").count(run.evaluations);
  json.key("warnings").texts(summary.warnings);
  json.key("seconds").begin_object();
  json.key("setup").number(run.seconds.setup).key("warmup").number(run.seconds.warmup);
  json.key("sampling").number(run.seconds.sampling).key("diagnostics").number(run.seconds.diagnostics);
  json.key("total").number(run.seconds.total).end_object();
  if (summary.level) json.key("level").number(*summary.level);

  json.key("variables").begin_object();
  for (const ElementSummary& element : summary.variables) write_element(json, element, summary.level.has_value());
  json.end_object();

  if (const std::size_t size = summary.correlated_names.size(); size > 0) {
    json.key("correlation").begin_object().key("names").texts(summary.correlated_names).key("matrix").begin_list();
    for (std::size_t row = 0; row < size; ++row) json.numbers(std::span(summary.correlation).subspan(row * size, size));
    json.end_list().end_object();
  }
  return json.finish();
}

}  // namespace lockstep
