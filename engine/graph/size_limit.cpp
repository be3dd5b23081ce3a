// The node limit follows the memory that the process may use.
#include "graph/size_limit.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include "core/cgroup.hpp"
#include "graph/graph.hpp"

namespace lockstep::graph {
namespace {

/// The memory that recording and compiling take for each node. A sum of simple terms has a peak of 42 resident bytes,
/// in 57 bytes of address space.
constexpr std::uint64_t kBytesPerNode = 48;

/// A loop is extrapolated only from two intervals whose rates of growth differ by less than this fraction,
constexpr double kMaxRateChange = 0.005;
/// and only once the later interval has added this many nodes, so that a short expensive prefix does not count.
constexpr std::size_t kMinExtrapolatedGrowth = 2 * kNodeCheckInterval;

/// In bytes.
std::uint64_t get_memory_limit() {
  struct sysinfo machine {};
  std::uint64_t limit = sysinfo(&machine) == 0 ? (machine.totalram + machine.totalswap) * machine.mem_unit : UINT64_MAX;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit bounds{};
    if (getrlimit(resource, &bounds) == 0) limit = std::min<std::uint64_t>(limit, bounds.rlim_cur);
  }
  const core::CgroupPath cgroup = core::find_cgroup_path("memory");
  for (const std::filesystem::path& directory : cgroup.directories) {
    std::ifstream file(directory / (cgroup.is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
    if (std::uint64_t bytes = 0; file >> bytes) limit = std::min(limit, bytes);
  }
  return limit;
}

/// The message starts with `subject`, which states `node_count`.
void check_against_limit(double node_count, const std::string& subject) {
  const std::uint64_t memory_limit = get_memory_limit();
  const std::uint64_t node_limit = std::min<std::uint64_t>(kMaxNodeCount, memory_limit / kBytesPerNode);
  if (node_count <= static_cast<double>(node_limit)) return;
  std::string message = fmt::format("{} operations on parameters, and the limit is {}", subject, node_limit);
  if (node_limit < kMaxNodeCount) {
    message += fmt::format(" in the {:.1f} GB of memory that this process may use ({} with more memory)",
                           1e-9 * static_cast<double>(memory_limit), kMaxNodeCount);
  }
  throw SizeLimitError(message);
}

std::size_t get_recorded_node_count() { return Recording::is_active() ? Recording::get_graph().size() : 0; }

}  // namespace

void check_node_count(std::size_t node_count) {
  check_against_limit(static_cast<double>(node_count), fmt::format("the model has at least {}", node_count));
}

void check_coefficient_count(std::size_t coefficient_count) {
  if (coefficient_count <= kMaxCoefficientCount) return;
  throw SizeLimitError(fmt::format("the model's matrix products have more than {} coefficients, which is the limit",
                                   kMaxCoefficientCount));
}

LoopGrowthMonitor::LoopGrowthMonitor(std::size_t iteration_count)
    : iteration_count_(iteration_count), checkpoint_node_count_(get_recorded_node_count()) {}

void LoopGrowthMonitor::check_projection() {
  next_checkpoint_ *= 2;
  const std::size_t node_count = get_recorded_node_count();
  const std::size_t growth = node_count - std::exchange(checkpoint_node_count_, node_count);
  const std::size_t previous_growth = std::exchange(previous_growth_, growth);
  if (growth < kMinExtrapolatedGrowth || completed_count_ < 4 || completed_count_ >= iteration_count_) return;

  // The latest interval is half of the completed iterations, and the one before it a quarter.
  const double rate = 2.0 * growth / completed_count_;
  const double previous_rate = 4.0 * previous_growth / completed_count_;
  if (std::abs(rate - previous_rate) > kMaxRateChange * rate) return;
  const double projected_count = node_count + rate * (iteration_count_ - completed_count_);
  check_against_limit(projected_count, fmt::format("with this loop of {} iterations the model would have about {:.0f}",
                                                   iteration_count_, projected_count));
}

}  // namespace lockstep::graph
