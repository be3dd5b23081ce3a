// The limit that cgroups put on the CPU time of a process, as a container's `--cpus` does.
#pragma once

#include <filesystem>
#include <optional>

namespace lockstep::parallel {

/// The smallest quota, in CPUs, of the process's cgroup and its ancestors, under cgroup v1 or v2; empty without one.
/// `proc_directory` holds the files `cgroup` and `mountinfo` of the process.
std::optional<double> read_cpu_quota(const std::filesystem::path& proc_directory = "/proc/self");

}  // namespace lockstep::parallel
