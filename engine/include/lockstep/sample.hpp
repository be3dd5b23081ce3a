// Running a model: warm-up, then sampling until the draws have converged.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/data.hpp"
#include "lockstep/model.hpp"
#include "lockstep/run.hpp"
#include "lockstep/sampler.hpp"
#include "lockstep/summary.hpp"

namespace lockstep {

class StanProgram;

struct Progress {
  /// "sampling", "checking", or the name of the warm-up phase.
  std::string_view phase;
  bool is_warming_up = true;
  /// The number of steps of each chain during warm-up, and of stored draws of each chain after it.
  std::uint64_t completed_count = 0;
  /// The number of draws of each chain that the run expects to need, or 0 if there is no estimate yet.
  std::uint64_t expected_draw_count = 0;
  double acceptance = kUndefined;
  /// The largest R-hat and the smallest ESS of any parameter at the latest convergence check.
  double r_hat = kUndefined;
  double ess = kUndefined;
  double elapsed_seconds = 0;
  double remaining_seconds = kUndefined;
};

/// Callbacks of a run. Any may be empty. They are called by one thread at a time, not always the same one.
struct Hooks {
  /// Called about ten times a second, and so never in a shorter run.
  std::function<void(const Progress&)> progress;
  /// Receives notes for the user: the seed, the selected sampler, the size of the file.
  std::function<void(std::string_view)> message;
  /// Polled about ten times a second, also while chains advance on other threads. Once it has returned true, the run
  /// commits its checkpoint and returns with `StopReason::kCancelled`.
  std::function<bool()> cancelled;
  /// Receives each warning about the model or the warm-up before sampling starts. The summary has them too.
  std::function<void(std::string_view)> warning;
};

/// The stopping criteria and the resources of a run. None of these changes a draw, so `resume` may change them all.
struct RunOptions {
  /// Stop when every parameter has R-hat < 1.01 and this bulk and tail ESS. The default is 10,000.
  std::optional<double> ess;
  /// Store exactly this many draws of each chain instead.
  std::optional<std::size_t> draws;
  /// The time limit in seconds. The summary of the stored draws is computed after it.
  std::optional<double> max_time;
  /// The default is the number of cores, or the CPU quota of the process's cgroup if that is smaller.
  std::optional<std::size_t> threads;
  /// Under an MPI launcher, whether the ranks share this run's chains. All must then make the same call, and a rank
  /// that gets an exception must exit.
  bool across_ranks = false;
  /// The interval between commits to the run file, which bounds the work that a kill can lose.
  double commit_seconds = 2;
  /// The start of the set-up, if that was before the call. `max_time` and the reported seconds count from it.
  std::optional<std::chrono::steady_clock::time_point> start_time;
  Hooks hooks;
};

struct SampleOptions : RunOptions {
  SamplerOptions sampler;
  /// The default is 32, and more for a larger `ess`.
  std::optional<std::size_t> chains;
  /// The default is random.
  std::optional<std::uint64_t> seed;
  /// Initial values of some or all of the parameters.
  Data init;
  /// In place of `init`: initial points whose unconstrained coordinates are uniform on ±`init_radius`, which may be 0.
  std::optional<double> init_radius;
  /// The names of the derived quantities to store. The default is all.
  std::optional<std::vector<std::string>> keep;
  /// The path of the run file. If it is empty, the run is kept in memory.
  std::filesystem::path output;
  IfExists if_exists = IfExists::kRefuse;
  /// Files that `output` must never replace.
  std::vector<std::filesystem::path> inputs;
};

enum class StopReason : std::uint8_t {
  kGoalReached,    ///< the run has the requested `ess` or `draws`
  kNotConverging,  ///< more draws would not help, or the work budget is exhausted
  kTimeLimit,      ///< `max_time` has passed
  kCancelled,      ///< `Hooks::cancelled` returned true; the summary holds no variables
};

struct Result {
  Run run;
  /// `summary.converged` is the verdict.
  Summary summary;
  StopReason stop_reason = StopReason::kGoalReached;
  /// False on all ranks but rank 0 of a run `across_ranks`. Their `run` and `summary` are empty.
  bool is_root_rank = true;
};

/// Throws UsageError, which names the option, its value and its constraint.
void validate(const SampleOptions& options);

/// An exception from the model reaches the caller, and leaves the run file valid.
Result sample(const Model& model, const SampleOptions& options = {});
/// The run also stores the program and its data.
Result sample(const StanProgram& program, const Data& data, const SampleOptions& options = {});

/// Continues an interrupted run of a Stan program, or extends a finished one, with the draws of an uninterrupted run.
/// With neither `ess` nor `draws`, the goal is the stored one. If the checkpoint is of another release, the stored
/// draws are kept, and a new warm-up starts from the last of them.
Result resume(const std::filesystem::path& file, const RunOptions& options = {});
/// The same for a C++ model. `model` and `proposal` must be those of the original run.
Result resume(const Model& model, const std::filesystem::path& file, const RunOptions& options = {},
              const std::shared_ptr<const Proposal>& proposal = {});

/// Samples prior × earlier likelihoods × the likelihood of `more`, starting from the earlier run's chains and tuning.
/// A scalar that `more` lacks keeps its value, unless it is an observation or the size of an array that has changed.
Result update(const Run& earlier, const Data& more, const SampleOptions& options = {}, const Split& split = {});
/// The same for a C++ model, which must hold all the data, old and new.
Result update(const Run& earlier, const Model& model, const SampleOptions& options = {});

/// The model of a run of a Stan program, with all its data sets. Throws Error if the run holds no program.
Model load_model(const Run& run);

/// Values of all parameters, with a finite density, whose unconstrained coordinates are uniform on ±`radius`.
/// Throws Error if 100 attempts find none.
Data draw_initial_values(const Model& model, double radius, std::uint64_t seed);

}  // namespace lockstep
