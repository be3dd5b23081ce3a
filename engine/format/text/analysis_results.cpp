// The results of the analyses as tables and as JSON.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "format/text/json_writer.hpp"
#include "format/text/names.hpp"
#include "format/text/numbers.hpp"
#include "format/text/table.hpp"
#include "lockstep/analysis.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

using format::format_estimate;
using format::format_paragraph;
using format::format_table;
using format::JsonWriter;
using format::round_to_error;

/// Log densities and probabilities are printed to no more than this precision.
constexpr double kPrintedPrecision = 1e-4;
/// The conventional significance levels.
constexpr double kBadFitLevel = 0.01;
constexpr double kDoubtfulFitLevel = 0.05;

/// If no simulated data set was as improbable as the observed one, this prints the 95% upper limit 3 / N.
std::string format_p_value(const Estimate& p, std::size_t simulation_count) {
  // The observed data set counts as 1, and a tie as at least 0.5.
  constexpr double kMaxCountWithoutReplicates = 1.25;
  const auto count = static_cast<double>(simulation_count);
  return p.value * (count + 1) < kMaxCountWithoutReplicates ? fmt::format("< {:.1g}", 3 / count) : format_estimate(p);
}

std::string format_probability(const Estimate& p) {
  if (p.value < 1e-300) return "< 1e-300";
  if (p.value < 10 * kPrintedPrecision) return fmt::format("{:.1e}", p.value);
  return round_to_error(p.value, std::max(p.error, kPrintedPrecision));
}

std::string format_odds(double log_odds) {
  const double exponent = log_odds / std::numbers::ln10;
  if (exponent >= 5) return fmt::format("10^{:.0f} to 1", exponent);
  return fmt::format("{:.{}f} to 1", std::pow(10, exponent), exponent < 2 ? 1 : 0);
}

std::string_view describe_fit(double p_value) {
  if (p_value < kBadFitLevel) return "The model fits badly: its data are seldom as improbable as these.";
  if (p_value < kDoubtfulFitLevel) return "The fit is doubtful.";
  if (p_value > 1 - kBadFitLevel) return "The fit is too good: the errors may be overstated.";
  return "The data are consistent with the model.";
}

std::string describe_improper_prior(const Evidence& evidence) {
  return fmt::format(
      "The prior of {} is improper, so the evidence has no absolute value. Give it a proper prior, or use {} on models "
      "that share it.",
      format::format_name_list(evidence.improper_parameters), spell_operation("compare"));
}

std::string describe_preference(const Comparison& comparison) {
  using Strength = Comparison::Strength;
  const Comparison::Row& best = comparison.models.at(comparison.most_probable_index);
  const Comparison::Row& rival = comparison.models.at(comparison.rival_index);
  const auto describe_odds = [&](std::string_view adverb) {
    return fmt::format("{} is {} preferred: the odds against the next, {}, are {}.", best.name, adverb, rival.name,
                       format_odds(comparison.log_odds));
  };
  switch (comparison.strength) {
    case Strength::kVeryStrong: return describe_odds("very strongly");
    case Strength::kStrong: return describe_odds("strongly");
    case Strength::kModerate: return describe_odds("moderately");
    case Strength::kInconclusive: break;
  }
  std::string text = fmt::format("The data cannot tell {} from {}: the odds are {}.", best.name, rival.name,
                                 format_odds(comparison.log_odds));
  if (best.dimension == rival.dimension) return text;
  return fmt::format("{} Prefer {}, the simpler.", text, comparison.models.at(comparison.preferred_index).name);
}

std::string describe_conclusion(const Comparison& comparison) {
  const Comparison::Row& preferred = comparison.models.at(comparison.preferred_index);
  std::string text = describe_preference(comparison);
  if (preferred.fit.p_value_corrected.value < kBadFitLevel) {
    text += fmt::format(" But {} itself fits badly, so look for a better model.", preferred.name);
  }
  return text;
}

std::string format_notes(std::span<const AnalysisIssue> notes, TableFormat format) {
  std::string text;
  for (const AnalysisIssue& note : notes) text += format_paragraph(format_issue(note), format);
  return text;
}

void write_p_values(JsonWriter& json, const GoodnessOfFit& fit) {
  json.key("p_value").number(fit.p_value.value).key("p_value_error").number(fit.p_value.error);
  json.key("p_value_corrected").number(fit.p_value_corrected.value);
  json.key("p_value_corrected_error").number(fit.p_value_corrected.error).key("reason");
  fit.untestable_cause ? json.text(format_issue(*fit.untestable_cause)) : json.null();
}

std::string finish_with_warnings(JsonWriter& json, std::span<const AnalysisIssue> issues) {
  return json.key("warnings").texts(format_issues(issues)).finish();
}

}  // namespace

std::string to_table(const Mode& mode, TableFormat format) {
  constexpr double kPrecisionPerSd = 0.01;
  format::Table table{{"", "mode", "sd"}};
  for (const auto& [name, value, sd] : mode.parameters) {
    table.push_back({name, round_to_error(value, kPrecisionPerSd * sd), round_to_error(sd, kPrecisionPerSd * sd)});
  }
  return format_table(table, format) + "\n" +
         format_paragraph("Log density " + round_to_error(mode.log_density, kPrintedPrecision), format);
}

std::string to_json(const Mode& mode) {
  JsonWriter json;
  json.key("log_density").number(mode.log_density).key("parameters").begin_object();
  for (const Mode::Parameter& parameter : mode.parameters) json.key(parameter.name).number(parameter.value);
  json.end_object().key("sd").begin_object();
  for (const Mode::Parameter& parameter : mode.parameters) json.key(parameter.name).number(parameter.sd);
  return finish_with_warnings(json.end_object(), mode.issues);
}

std::string to_table(const GoodnessOfFit& fit, TableFormat format) {
  if (fit.untestable_cause)
    return format_paragraph("There is no p-value. " + format_issue(*fit.untestable_cause), format);
  const auto make_row = [](const std::string& name, const Estimate& p_value, std::size_t count) {
    return std::vector{name, format_p_value(p_value, count), format::format_count(static_cast<double>(count))};
  };
  const format::Table table{{"", "p-value", "simulated data sets"},
                            make_row("at the mode", fit.p_value, fit.simulation_count),
                            make_row("corrected for the fit", fit.p_value_corrected, fit.refit_count)};
  return format_table(table, format) + "\n" + format_paragraph(describe_fit(fit.p_value_corrected.value), format);
}

std::string to_json(const GoodnessOfFit& fit) {
  JsonWriter json;
  write_p_values(json, fit);
  json.key("simulations").count(fit.simulation_count).key("refits").count(fit.refit_count);
  return finish_with_warnings(json, fit.issues);
}

std::string to_table(const Evidence& evidence, TableFormat format) {
  // In standard errors: a smaller difference from a normalised prior is Monte Carlo noise.
  constexpr double kMinSignificance = 4;
  if (!evidence.improper_parameters.empty()) return format_paragraph(describe_improper_prior(evidence), format);
  std::string text = format_paragraph("Log evidence " + format_estimate(evidence.log_evidence), format);
  const Estimate& prior = evidence.log_prior_integral;
  if (std::abs(prior.value) > kPrintedPrecision + kMinSignificance * prior.error) {
    text += format_paragraph(fmt::format("The prior as written integrates to exp({}), and was normalised.",
                                         round_to_error(prior.value, std::max(prior.error, kPrintedPrecision))),
                             format);
  }
  return text + format_notes(evidence.notes, format);
}

std::string to_json(const Evidence& evidence) {
  JsonWriter json;
  json.key("log_evidence").number(evidence.log_evidence.value).key("error").number(evidence.log_evidence.error);
  json.key("log_prior_integral").number(evidence.log_prior_integral.value).key("reason");
  evidence.improper_parameters.empty() ? json.null() : json.text(describe_improper_prior(evidence));
  return finish_with_warnings(json.key("notes").texts(format_issues(evidence.notes)), evidence.issues);
}

std::string to_table(const Comparison& comparison, TableFormat format) {
  format::Table table{{"", "parameters", "log evidence", "log Bayes factor", "prior", "probability", "p-value"}};
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const Comparison::Row& row : comparison.models) {
    table.push_back({row.name, std::to_string(row.dimension), format_estimate(row.log_evidence),
                     format_estimate(row.log_bayes_factor), fmt::format("{:.3g}", row.prior),
                     format_probability(row.probability),
                     format_p_value(row.fit.p_value_corrected, row.fit.refit_count)});
    if (row.fit.untestable_cause) names_by_cause[format_issue(*row.fit.untestable_cause)].push_back(row.name);
  }
  std::string text = format_table(table, format) + "\n" + format_paragraph(describe_conclusion(comparison), format) +
                     format_notes(comparison.notes, format);
  for (const auto& [cause, names] : names_by_cause) {
    const std::string subject =
        names.size() < comparison.models.size() ? " for " + format::format_name_list(names, names.size()) : "";
    text += format_paragraph(fmt::format("There is no p-value{}. {}", subject, cause), format);
  }
  return text;
}

std::string to_json(const Comparison& comparison) {
  JsonWriter json;
  json.key("models").begin_list();
  for (const Comparison::Row& row : comparison.models) {
    json.begin_object().key("file").text(row.name).key("parameters").count(row.dimension);
    json.key("log_evidence").number(row.log_evidence.value);
    json.key("log_bayes_factor").number(row.log_bayes_factor.value);
    json.key("log_bayes_factor_error").number(row.log_bayes_factor.error).key("prior").number(row.prior);
    json.key("probability").number(row.probability.value).key("probability_error").number(row.probability.error);
    write_p_values(json, row.fit);
    json.end_object();
  }
  json.end_list().key("preferred").text(comparison.models.at(comparison.preferred_index).name);
  json.key("conclusion").text(describe_conclusion(comparison)).key("notes").texts(format_issues(comparison.notes));
  return finish_with_warnings(json, comparison.issues);
}

}  // namespace lockstep
