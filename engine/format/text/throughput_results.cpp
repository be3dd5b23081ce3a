// A throughput report as a table and as JSON.
#include <fmt/core.h>

#include <cmath>
#include <lockstep/throughput.hpp>

#include "format/text/json_writer.hpp"
#include "format/text/numbers.hpp"
#include "format/text/table.hpp"

namespace lockstep {

std::string to_table(const ThroughputReport& report) {
  using format::format_count;
  std::string text = fmt::format(
      "{} coordinates, {} chains, {}. Compiled in {:.3f} s.\nFor one chain, the density takes {} ns", report.dimension,
      report.chain_count, report.instruction_set, report.compile_seconds, format_count(report.density_nanoseconds));
  if (!std::isnan(report.gradient_nanoseconds))
    text += fmt::format(", and with its gradient {} ns", format_count(report.gradient_nanoseconds));

  format::Table table{{"sampler", "threads", "evaluations/s", "steps/s", "ESS/s", "warm-up s", "sampling s",
                       "diagnostics s", "converged"}};
  const auto format_seconds = [](double value) { return fmt::format("{:.3f}", value); };
  for (const Throughput& row : report.runs) {
    const RunMetadata& run = row.run;
    table.push_back({row.requested_sampler == SamplerKind::automatic ? "auto: " + run.sampler : run.sampler,
                     std::to_string(row.thread_count), format_count(row.evaluations_per_second),
                     format_count(row.steps_per_second), format_count(row.ess_per_second),
                     format_seconds(run.seconds.warmup), format_seconds(run.seconds.sampling),
                     format_seconds(run.seconds.diagnostics), row.converged ? "yes" : "no"});
  }
  return text + ".\n\n" + format::format_table(table, TableFormat::kText);
}

std::string to_json(const ThroughputReport& report) {
  format::JsonWriter json;
  json.key("instruction_set").text(report.instruction_set);
  json.key("dimension").count(report.dimension).key("chains").count(report.chain_count);
  json.key("compile_seconds").number(report.compile_seconds);
  json.key("density_nanoseconds").number(report.density_nanoseconds);
  json.key("gradient_nanoseconds").number(report.gradient_nanoseconds);
  json.key("runs").begin_list();
  for (const Throughput& row : report.runs) {
    json.begin_object();
    json.key("sampler").text(to_string(row.requested_sampler)).key("chosen").text(row.run.sampler);
    json.key("threads").count(row.thread_count).key("converged").boolean(row.converged);
    json.key("evaluations_per_second").number(row.evaluations_per_second);
    json.key("steps_per_second").number(row.steps_per_second);
    json.key("ess_per_second").number(row.ess_per_second);
    json.key("seconds").begin_object();
    json.key("warmup").number(row.run.seconds.warmup).key("sampling").number(row.run.seconds.sampling);
    json.key("diagnostics").number(row.run.seconds.diagnostics);
    json.end_object().end_object();
  }
  return json.end_list().finish();
}

}  // namespace lockstep
