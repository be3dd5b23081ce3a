// The control groups whose limits apply to this process.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::core {

struct CgroupPath {
  /// The directories of the process's cgroup and of those of its ancestors that are mounted.
  std::vector<std::filesystem::path> directories;
  bool is_version_1 = false;
};

/// Finds the hierarchy of `controller`, such as "cpu" or "memory". `proc_directory` holds the files `cgroup` and
/// `mountinfo` of the process.
CgroupPath find_cgroup_path(const std::string& controller, const std::filesystem::path& proc_directory = "/proc/self");

}  // namespace lockstep::core
