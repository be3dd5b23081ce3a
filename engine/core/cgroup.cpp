// Finds the process's cgroup in the file system.
#include "core/cgroup.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

namespace lockstep::core {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_fields(const std::string& text, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

bool lists_controller(const std::string& controllers, const std::string& controller) {
  return std::ranges::count(split_fields(controllers, ','), controller) > 0;
}

/// mountinfo writes a space, a tab, a newline or a backslash in a path as a backslash and three octal digits.
fs::path unescape_mount_path(std::string text) {
  for (std::size_t index = text.find('\\'); index < text.size(); index = text.find('\\', index + 1)) {
    text.replace(index, 4, 1, static_cast<char>(std::strtol(text.substr(index + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

/// The cgroup that a controller applies to the process.
struct Membership {
  fs::path cgroup;
  bool is_version_1 = false;
};

// Each line is "id:controllers:path". A controller that is bound to a v1 hierarchy is not available in v2.
std::optional<Membership> read_membership(const fs::path& cgroup_file, const std::string& controller) {
  std::optional<Membership> membership;
  std::ifstream file(cgroup_file);
  for (std::string id, controllers, cgroup;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, cgroup);) {
    if (lists_controller(controllers, controller)) return Membership{cgroup, true};
    if (id == "0") membership = {cgroup, false};
  }
  return membership;
}

std::vector<fs::path> list_cgroup_directories(const fs::path& mountinfo_file, const Membership& membership,
                                              const std::string& controller) {
  std::vector<fs::path> directories;
  std::ifstream file(mountinfo_file);
  for (std::string line; std::getline(file, line);) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    // "id parent device root mount_point options [optional fields] - type source super_options"
    const std::vector<std::string> fields = split_fields(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (membership.is_version_1 ? type != "cgroup" || !lists_controller(fields.back(), controller) : type != "cgroup2")
      continue;
    const fs::path relative_path = membership.cgroup.lexically_relative(unescape_mount_path(fields[3]));
    if (relative_path.empty() || *relative_path.begin() == "..") continue;
    directories.push_back(unescape_mount_path(fields[4]));
    for (const fs::path& component : relative_path) {
      if (component != ".") directories.push_back(directories.back() / component);
    }
  }
  return directories;
}

}  // namespace

CgroupPath find_cgroup_path(const std::string& controller, const fs::path& proc_directory) {
  const std::optional<Membership> membership = read_membership(proc_directory / "cgroup", controller);
  if (!membership) return {};
  return {list_cgroup_directories(proc_directory / "mountinfo", *membership, controller), membership->is_version_1};
}

}  // namespace lockstep::core
