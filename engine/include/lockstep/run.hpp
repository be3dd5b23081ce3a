// The draws of a run and its metadata, in memory or in a run file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/data.hpp"
#include "lockstep/draws.hpp"
#include "lockstep/model.hpp"
#include "lockstep/sampler.hpp"
#include "lockstep/summary.hpp"

namespace lockstep {

namespace storage {
class Reader;
}

/// The inputs from which a run's model was built.
struct ModelSource {
  /// Empty for a C++ model, and for another program's file.
  Source program;
  /// The declared variables of each data set: one set, and one more for each `update`.
  std::vector<Data> data;
  /// The seed of `transformed data`.
  std::uint64_t seed = 0;
  /// The split into prior and likelihood that was passed to `update`.
  Split split;
};

/// The action to take if an output path exists.
enum class IfExists : std::uint8_t {
  kRefuse,
  kReplace,  ///< replace it once the new file is valid, unless it is an input
  kNumber,   ///< use the first unused name of `run-2.h5`, `run-3.h5`, ...
};

/// The sampler's statistics that are stored with each draw.
enum class SampleStat : std::uint8_t { kAcceptanceRate, kDiverging };

/// Cheap to copy, and safe to read from several threads. Only `view` loads a whole file.
/// The elements are those of `variables()` in order, and last `lp` if the run has it.
class Run final : public Draws {
 public:
  /// Opens a run file, or any ArviZ file with a `posterior` group. For a running campaign it has the draws
  /// committed so far. Throws Error for anything else.
  static Run open(const std::filesystem::path& file);
  explicit Run(std::shared_ptr<const storage::Reader> reader);

  /// Empty for a run in memory.
  const std::filesystem::path& file() const;

  std::size_t chains() const override;
  std::size_t draws() const override;
  const std::vector<Element>& elements() const override;
  void read(const DrawRange& range, double* out) const override;

  /// Parameters first, then derived quantities. In another program's file all count as parameters.
  const std::vector<Variable>& variables() const;
  /// The index in `elements()` of `c[2]`, or of the first element of the variable `c`. Throws Error if none.
  std::size_t find_element_index(std::string_view name) const;
  /// All draws of one element, as [chain][draw].
  std::vector<double> values(std::string_view element) const;
  /// As [chain][draw]; empty if the run does not have it.
  std::vector<double> values(SampleStat stat) const;

  /// All draws as [element][chain][draw], valid while a copy of this run exists. A run in memory is not copied; a file
  /// is read whole, once. <lockstep/views.hpp> maps them as matrices.
  std::span<const double> view() const;

  /// One for each chain, or none if that is unknown.
  const std::vector<ChainStatistics>& get_chain_statistics() const;
  const RunMetadata& get_metadata() const;
  /// The tuning and its history. Empty during warm-up, and for another program's file.
  const std::optional<SamplerReport>& get_sampler_report() const;
  /// Reads the data from the file on each call.
  ModelSource read_model_source() const;

  /// Valid while a copy of this run exists.
  RunRecord make_record() const;
  Summary summary(const SummaryOptions& options = {}) const { return summarise(*this, make_record(), options); }

  /// Writes `chain,draw,` and a column for each element, at full precision. Chains and draws are 1-based.
  void export_csv(const std::filesystem::path& file, IfExists if_exists = IfExists::kRefuse) const;

  const storage::Reader& get_reader() const { return *reader_; }

 private:
  std::shared_ptr<const storage::Reader> reader_;
};

}  // namespace lockstep
