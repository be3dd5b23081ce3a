// The keys are part of the run file's format.
#include "serialisation/sampler_fields.hpp"

namespace lockstep::serialisation {
namespace {

bool invalidates_run(WarmupIssueKind kind) { return get_severity(kind) == IssueSeverity::kInvalidatesRun; }

/// The format lists the issues' sentences under `key`, for readers that do not know the kinds. A file of release 0.1
/// has only these sentences, each of which is read as an issue of `kind`.
void visit_sentences(Archive& archive, std::string_view key, WarmupIssueKind kind, SamplerReport& report) {
  std::vector<std::string> sentences;
  for (const WarmupIssue& issue : report.issues) {
    if (invalidates_run(issue.kind) == invalidates_run(kind)) sentences.push_back(issue.recorded_text);
  }
  archive.field(key, sentences);
  if (!archive.is_reading() || archive.has_field("issues")) return;
  for (std::string& sentence : sentences) report.issues.push_back({.kind = kind, .recorded_text = std::move(sentence)});
}

}  // namespace

void visit_fields(Archive& archive, SamplerOptions& options) {
  archive.field("kind", options.kind);
  archive.field("proposal", options.proposal);
  archive.field("beta", options.beta);
  archive.field("target_acceptance", options.target_acceptance);
  archive.field("warmup", options.warmup);
  archive.field("thin", options.thin);
}

void visit_fields(Archive& archive, WarmupRound& round) {
  archive.field("steps", round.step_count);
  archive.field("beta", round.beta);
  archive.field("acceptance", round.acceptance);
  archive.field("log_density", round.log_density);
}

void visit_fields(Archive& archive, WarmupIssue& issue) {
  archive.field("kind", issue.kind);
  archive.field("coordinate", issue.coordinate);
  archive.field("parameter", issue.parameter);
  archive.field("measured_value", issue.measured_value);
  archive.field("recorded_text", issue.recorded_text);
}

void visit_fields(Archive& archive, SamplerReport& report) {
  archive.field("kind", report.kind);
  archive.field("reason", report.reason);
  archive.field("beta", report.beta);
  archive.field("thin", report.thin);
  archive.field("modes", report.mode_count);
  archive.field("warmup_evaluations", report.warmup_evaluation_count);
  archive.field("issues", report.issues);
  visit_sentences(archive, "doubts", WarmupIssueKind::kRecordedFailure, report);
  visit_sentences(archive, "warnings", WarmupIssueKind::kRecordedWarning, report);
}

}  // namespace lockstep::serialisation
