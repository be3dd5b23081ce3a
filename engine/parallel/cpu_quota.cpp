// Reads the CPU bandwidth limits of the process's cgroup and its ancestors.
#include "parallel/cpu_quota.hpp"

#include <algorithm>
#include <fstream>

#include "core/cgroup.hpp"

namespace lockstep::parallel {
namespace {

namespace fs = std::filesystem;

// Without a limit, the quota is "-1" in v1 and "max" in v2.
std::optional<double> read_cgroup_quota(const fs::path& directory, bool is_version_1) {
  double quota = 0;
  double period = 0;
  if (is_version_1) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    if (quota > 0) std::ifstream(directory / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(directory / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> read_cpu_quota(const fs::path& proc_directory) {
  const core::CgroupPath cgroup = core::find_cgroup_path("cpu", proc_directory);
  std::optional<double> smallest_quota;
  for (const fs::path& directory : cgroup.directories) {
    const std::optional<double> quota = read_cgroup_quota(directory, cgroup.is_version_1);
    if (quota) smallest_quota = std::min(*quota, smallest_quota.value_or(*quota));
  }
  return smallest_quota;
}

}  // namespace lockstep::parallel
