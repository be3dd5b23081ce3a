// The JSON form of a run's header and status, and the binary form of a checkpoint slot.
#include "io/storage/record.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "io/storage/bytes.hpp"
#include "lockstep/error.hpp"
#include "serialisation/sampler_fields.hpp"

namespace lockstep {

std::span<const std::string_view> get_enumerator_names(Variable::Role /*role*/) {
  static constexpr std::array<std::string_view, 3> kNames = {"parameter", "transformed", "generated"};
  return kNames;
}

void visit_fields(serialisation::Archive& archive, Variable& variable) {
  archive.field("name", variable.name);
  archive.field("shape", variable.shape);
  archive.field("role", variable.role);
  archive.field("integer", variable.is_integer);
  archive.field("lower", variable.lower);
  archive.field("upper", variable.upper);
  archive.field("fixed_elements", variable.fixed_elements);
}

void visit_fields(serialisation::Archive& archive, RunMetadata::Seconds& seconds) {
  archive.field("setup", seconds.setup);
  archive.field("warmup", seconds.warmup);
  archive.field("sampling", seconds.sampling);
  archive.field("diagnostics", seconds.diagnostics);
  archive.field("total", seconds.total);
}

void visit_fields(serialisation::Archive& archive, ChainStatistics& activity) {
  archive.field("steps", activity.step_count);
  archive.field("acceptance", activity.acceptance_rate);
  archive.field("longest_rejection_run", activity.longest_rejection_run);
  archive.field("divergences", activity.divergence_count);
}

namespace storage {

void visit_fields(serialisation::Archive& archive, Settings& settings) {
  archive.field("chains", settings.chain_count);
  archive.field("seed", settings.seed);
  archive.field("sampler", settings.sampler);
  archive.field("custom_proposal", settings.has_custom_proposal);
  archive.field("tuning_ess", settings.tuning_ess);
  archive.field("starts", settings.initial_points);
  archive.field("model_seed", settings.model_seed);
  archive.field("prior_lines", settings.split.prior_lines);
  archive.field("likelihood_lines", settings.split.likelihood_lines);
}

void visit_fields(serialisation::Archive& archive, DataEntry& entry) {
  archive.field("name", entry.name);
  archive.field("dataset", entry.dataset);
}

void visit_fields(serialisation::Archive& archive, Header& header) {
  archive.field("options", header.settings);
  archive.field("variables", header.variables);
  archive.field("datasets", header.datasets);
  archive.field("data", header.data);
  archive.field("observed", header.observed);
  archive.field("chunk_draws", header.chunking.draw_count);
  archive.field("chunk_elements", header.chunking.max_element_count);
}

void visit_fields(serialisation::Archive& archive, Status& status) {
  archive.field("draws", status.draw_count);
  archive.field("goal_ess", status.goal_ess);
  archive.field("goal_draws", status.goal_draw_count);
  archive.field("finished", status.is_finished);
  archive.field("warnings", status.warnings);
  archive.field("sampler", status.metadata.sampler);
  archive.field("seed", status.metadata.seed);
  archive.field("thin", status.metadata.thin);
  archive.field("acceptance", status.metadata.acceptance);
  archive.field("beta", status.metadata.beta);
  archive.field("evaluations", status.metadata.evaluations);
  archive.field("seconds", status.metadata.seconds);
  archive.field("nans", status.nan_rejection_count);
  archive.field("nan_cause", status.nan_cause);
  archive.field("tuning", status.tuning);
  archive.field("chains", status.chain_statistics);
}

RunRecord make_run_record(const Header& header, const Status& status) {
  return {.metadata = status.metadata,
          .variables = header.variables,
          .chain_statistics = status.chain_statistics,
          .warmup_issues = status.tuning ? std::span(status.tuning->issues) : std::span<const WarmupIssue>(),
          .model_warnings = status.warnings,
          .nan_rejection_count = status.nan_rejection_count,
          .nan_cause = status.nan_cause};
}

namespace {

/// The checksum covers everything after it: the other fields, the status as JSON, and the state.
struct SlotPrefix {
  std::uint64_t checksum = 0;
  std::uint64_t number = 0;
  std::uint64_t status_size = 0;
  std::uint64_t state_size = 0;
};

}  // namespace

std::string to_json(const Header& header) { return serialisation::encode_json(header); }

Header parse_header(std::string_view json) {
  Header header;
  serialisation::decode_json(json, header);
  const auto is_consistent = [](const Variable& variable) {
    return variable.lower.size() == variable.upper.size() &&
           (variable.lower.empty() || variable.lower.size() == variable.size()) &&
           (!variable.fixed_elements ||
            std::ranges::all_of(*variable.fixed_elements, [&](std::size_t index) { return index < variable.size(); }));
  };
  if (header.datasets.size() != header.variables.size() || header.settings.chain_count == 0 ||
      header.chunking.draw_count == 0 || header.chunking.max_element_count == 0 ||
      !std::ranges::all_of(header.variables, is_consistent)) {
    throw Error("its record of the variables is damaged");
  }
  return header;
}

Bytes encode_slot(std::uint64_t number, const Checkpoint& checkpoint) {
  const std::string status = serialisation::encode_json(checkpoint.status);
  SlotPrefix prefix{0, number, status.size(), checkpoint.state.size()};
  Bytes bytes(sizeof prefix);
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  append(bytes, std::as_bytes(std::span(status)));
  append(bytes, checkpoint.state);
  prefix.checksum = checksum(std::span(bytes).subspan(sizeof prefix.checksum));
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  return bytes;
}

std::optional<Slot> decode_slot(std::span<const std::byte> bytes) {
  SlotPrefix prefix;
  if (bytes.size() < sizeof prefix) return {};
  std::memcpy(static_cast<void*>(&prefix), bytes.data(), sizeof prefix);
  const auto body = bytes.subspan(sizeof prefix);
  if (prefix.status_size > body.size() || prefix.state_size > body.size() - prefix.status_size) return {};
  const auto used = bytes.first(sizeof prefix + prefix.status_size + prefix.state_size);
  if (checksum(used.subspan(sizeof prefix.checksum)) != prefix.checksum) return {};

  const auto state = used.last(prefix.state_size);
  const std::string_view status(reinterpret_cast<const char*>(body.data()), prefix.status_size);
  Slot slot{prefix.number, {.state = {state.begin(), state.end()}}};
  serialisation::decode_json(status, slot.checkpoint.status);
  return slot;
}

}  // namespace storage
}  // namespace lockstep
