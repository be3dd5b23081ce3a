// Reads the launchers' environment variables, and loads the MPI module.
#include "driver/launcher.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "lockstep/error.hpp"

namespace lockstep::driver {
namespace {

/// The variables in which a launcher tells a process its rank and the number of ranks.
struct LauncherVariables {
  const char* rank;
  /// Null if the environment does not hold the number.
  const char* rank_count;
};

/// In order of precedence: an MPI launcher inside a Slurm job passes on Slurm's variables, which describe its daemons.
/// SLURM_NTASKS is not among them, since it is also set for the single process of a batch script.
constexpr LauncherVariables kLaunchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                            {"PMI_RANK", "PMI_SIZE"},
                                            {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                            {"PMIX_RANK", nullptr},
                                            {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

struct Launch {
  std::optional<std::size_t> rank;
  std::optional<std::size_t> rank_count;
  /// The variables that were read, as "NAME=VALUE" for messages.
  std::string description;
};

std::optional<std::size_t> read_launch_variable(const char* name, std::string& description) {
  const char* value = name != nullptr ? std::getenv(name) : nullptr;
  if (value == nullptr || *value == '\0') return {};
  description += fmt::format("{}{}={}", description.empty() ? "" : ", ", name, value);
  return std::strtoull(value, nullptr, 10);
}

/// Under `srun --mpi=pmix`, Slurm's own variables give the number of ranks that PMIx's do not.
bool is_slurm_pmix_launch() {
  const char* pmix_namespace = std::getenv("PMIX_NAMESPACE");
  return pmix_namespace != nullptr && std::string_view(pmix_namespace).starts_with("slurm.pmix.") &&
         std::getenv("SLURM_STEP_NUM_TASKS") != nullptr;
}

/// Empty if the process is known to be the only one.
std::optional<Launch> detect_parallel_launch() {
  for (const LauncherVariables& variables : kLaunchers) {
    const bool is_pmix = variables.rank_count == nullptr;
    if (is_pmix && is_slurm_pmix_launch()) continue;
    Launch launch;
    launch.rank = read_launch_variable(variables.rank, launch.description);
    launch.rank_count = read_launch_variable(variables.rank_count, launch.description);
    if (!launch.rank && !launch.rank_count) continue;
    if (is_pmix || launch.rank > 0U || launch.rank_count > 1U) return launch;
    break;
  }
  return {};
}

[[noreturn]] void throw_launch_error(const Launch& launch, std::string_view cause) {
  throw Error(
      fmt::format("a parallel launcher started this process ({}), but {}. To make a separate run in each "
                  "process, unset those variables",
                  launch.description, cause));
}

}  // namespace

ProcessGroup* join_launched_processes() {
  const std::optional<Launch> launch = detect_parallel_launch();
  if (!launch) return nullptr;

  // Open MPI's plug-ins need its symbols to be global.
  void* module = dlopen("liblockstep_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* entry_point = module != nullptr ? dlsym(module, "lockstep_get_process_group") : nullptr;
  if (entry_point == nullptr) {
    throw_launch_error(*launch, fmt::format("MPI support is missing: build with -DLOCKSTEP_MPI=ON ({})", dlerror()));
  }
  ProcessGroup* group = reinterpret_cast<decltype(&lockstep_get_process_group)>(entry_point)();

  // An MPI library that does not understand the launcher initialises each process as a group of one.
  const std::size_t rank = group->get_rank();
  const std::size_t rank_count = group->get_rank_count();
  if (launch->rank.value_or(rank) != rank || launch->rank_count.value_or(rank_count) != rank_count) {
    if (rank_count > 1) group->abandon();
    throw_launch_error(*launch, fmt::format("MPI reports rank {} of {}: use the launcher of the MPI library that "
                                            "Lockstep was built with",
                                            rank, rank_count));
  }
  return rank_count > 1 ? group : nullptr;
}

}  // namespace lockstep::driver
