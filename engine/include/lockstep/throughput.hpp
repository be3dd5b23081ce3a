// The throughput of a model on this machine, by sampler and thread count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lockstep/model.hpp>
#include <lockstep/sampler.hpp>
#include <lockstep/summary.hpp>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

struct ThroughputOptions {
  /// The default is all that apply to the model.
  std::vector<SamplerKind> samplers;
  /// The default is one thread, and then all cores.
  std::vector<std::size_t> thread_counts;
  /// The default is 32, or a block of 16 for each thread if that is more.
  std::optional<std::size_t> chain_count;
  /// The approximate sampling time of each run.
  double seconds = 0.2;
  std::uint64_t seed = 1;
};

/// One run, written to a temporary file. Rates are per second of sampling, storage included, over all chains.
struct Throughput {
  SamplerKind requested_sampler;
  std::size_t thread_count = 0;
  /// The sampler that ran, and the duration of each phase.
  RunMetadata run;
  double evaluations_per_second = kUndefined;
  double steps_per_second = kUndefined;
  /// From the smallest bulk or tail ESS of any parameter. It is unreliable unless the run `converged`.
  double ess_per_second = kUndefined;
  bool converged = false;
};

struct ThroughputReport {
  std::string instruction_set;
  std::size_t dimension = 0;
  std::size_t chain_count = 0;
  /// The time from the model's definition to its compiled density.
  double compile_seconds = 0;
  /// The time of one evaluation for one chain, on one thread.
  double density_nanoseconds = kUndefined;
  double gradient_nanoseconds = kUndefined;
  std::vector<Throughput> runs;
};

/// Calls `make_model` once, as part of `compile_seconds`. Throws UsageError for invalid options.
ThroughputReport measure_throughput(const std::function<Model()>& make_model, const ThroughputOptions& options = {});

std::string to_table(const ThroughputReport& report);
std::string to_json(const ThroughputReport& report);

}  // namespace lockstep
