// A run's metadata: the header, which is fixed at the start, and the checkpoint of each commit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage/layout.hpp"
#include "lockstep/model.hpp"
#include "lockstep/sampler.hpp"
#include "lockstep/summary.hpp"

namespace lockstep {
namespace serialisation {
class Archive;
}

void visit_fields(serialisation::Archive& archive, ChainStatistics& activity);

}  // namespace lockstep

namespace lockstep::storage {

/// The version of the format that docs/run-file.md specifies. A release reads every version up to its own.
inline constexpr int kFormatVersion = 1;

/// The options that determine the draws.
struct Settings {
  std::size_t chain_count = 0;
  std::uint64_t seed = 0;
  SamplerOptions sampler;
  bool has_custom_proposal = false;
  /// The effective sample size that warm-up tunes for.
  double tuning_ess = 0;
  /// Unconstrained initial points. A NaN coordinate is chosen by warm-up.
  std::vector<std::vector<double>> initial_points;
  /// The seed of `transformed data`. After `update`, it is that of the first run.
  std::uint64_t model_seed = 0;
  Split split;
};

/// The path of the dataset that stores one array of the data.
struct DataEntry {
  std::string name;
  std::string dataset;
};

struct Header {
  Settings settings;
  std::vector<Variable> variables;
  Chunking chunking;
  /// The names of the data that are observations.
  std::vector<std::string> observed;
  /// The path of each variable's dataset, and the arrays of each data set. The file store sets both.
  std::vector<std::string> datasets;
  std::vector<std::vector<DataEntry>> data;
};

struct Status {
  /// The number of draws in each chain.
  std::size_t draw_count = 0;
  /// Exactly one goal is set.
  std::optional<double> goal_ess;
  std::optional<std::size_t> goal_draw_count;
  /// Whether the stopping rule ended the run, with or without convergence. False after an interruption.
  bool is_finished = false;
  RunMetadata metadata;
  /// The warnings about the model.
  std::vector<std::string> warnings;
  /// Empty during warm-up.
  std::optional<SamplerReport> tuning;
  std::vector<ChainStatistics> chain_statistics;
  /// The number of proposals rejected after warm-up because their density was NaN.
  std::uint64_t nan_rejection_count = 0;
  /// The source location and the value behind the first such proposal.
  std::optional<std::string> nan_cause;
};

struct Checkpoint {
  Status status;
  std::vector<WarmupRound> history;
  /// The driver's serialised state, which is opaque to storage.
  std::vector<std::byte> state;
};

/// The result refers to both arguments.
RunRecord make_run_record(const Header& header, const Status& status);

std::string to_json(const Header& header);
/// Throws Error.
Header parse_header(std::string_view json);

/// The content of one of the file's two checkpoint slots. It omits the history, which has its own datasets.
struct Slot {
  /// The 1-based number of the commit.
  std::uint64_t number = 0;
  Checkpoint checkpoint;
};

std::vector<std::byte> encode_slot(std::uint64_t number, const Checkpoint& checkpoint);
/// Empty for a slot that was never written, or whose checksum is wrong.
std::optional<Slot> decode_slot(std::span<const std::byte> bytes);

}  // namespace lockstep::storage
