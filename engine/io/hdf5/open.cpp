// Opens HDF5 files and objects, and rejects every feature through which one file can refer to another.
#include "io/hdf5/open.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "core/descriptors.hpp"
#include "lockstep/error.hpp"

namespace lockstep::hdf5 {
namespace {

[[noreturn]] void throw_outside_file(const std::string& path, std::string_view feature) {
  throw Error(
      fmt::format("'{}' {}; Lockstep accesses no other file on behalf of an HDF5 file, so store the values in "
                  "the file itself",
                  path, feature));
}

/// Follows hard and soft links one at a time, so that HDF5 never traverses a link of another type.
class PathResolver {
 public:
  explicit PathResolver(const std::string& full_path) : full_path_(full_path) {}

  Handle resolve(hid_t location, std::string_view path) {
    Handle object(H5Oopen(location, path.starts_with('/') ? "/" : ".", H5P_DEFAULT), action_);
    for (std::size_t start = 0; start < path.size();) {
      const std::size_t end = std::min(path.find('/', start), path.size());
      const std::string name(path.substr(start, end - start));
      if (!name.empty() && name != ".") object = follow_link(object, name);
      start = end + 1;
    }
    return object;
  }

 private:
  Handle follow_link(hid_t group, const std::string& name) {
    H5L_info_t link{};
    check(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT), action_);
    if (link.type == H5L_TYPE_HARD) return {H5Oopen(group, name.c_str(), H5P_DEFAULT), action_};
    if (link.type == H5L_TYPE_EXTERNAL) throw_outside_file(full_path_, "is behind an external link");
    if (link.type != H5L_TYPE_SOFT) throw_outside_file(full_path_, "is behind a user-defined link");

    constexpr std::size_t kMaxSoftLinkCount = 16;  // HDF5's own limit
    if (++soft_link_count_ > kMaxSoftLinkCount) throw Error(fmt::format("'{}' is a cycle of soft links", full_path_));
    std::string target(link.u.val_size, '\0');
    check(H5Lget_val(group, name.c_str(), target.data(), target.size(), H5P_DEFAULT), action_);
    return resolve(group, target.c_str());
  }

  const std::string& full_path_;
  const std::string action_ = fmt::format("open '{}'", full_path_);
  std::size_t soft_link_count_ = 0;
};

// Opening a dataset touches no other file. Reading its shape or its values would.
void check_storage(hid_t dataset, const std::string& path) {
  constexpr std::string_view kAction = "read a dataset's properties";
  const Handle creation(H5Dget_create_plist(dataset), kAction);
  if (check(H5Pget_layout(creation), kAction) == H5D_VIRTUAL) throw_outside_file(path, "is a virtual dataset");
  if (check(H5Pget_external_count(creation), kAction) > 0) throw_outside_file(path, "has external storage");
  for (int i = 0, count = check(H5Pget_nfilters(creation), kAction); i < count; ++i) {
    const H5Z_filter_t filter =
        check(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr), kAction);
    if (H5Zfilter_avail(filter) <= 0) {
      throw Error(
          fmt::format("'{}' needs the filter plugin {}, which Lockstep does not load; save it with gzip or "
                      "without compression",
                      path, filter));
    }
  }
}

}  // namespace

Handle open_for_reading(const std::filesystem::path& path) {
  core::reserve_standard_descriptors();
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), fmt::format("open {} as HDF5", path.string())};
}

bool contains(hid_t group, const std::string& name) {
  return name.find('/') == std::string::npos && H5Lexists(group, name.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> list_members(hid_t group) {
  const Handle opened(H5Gopen2(group, ".", H5P_DEFAULT), "open a group");
  const Handle creation(H5Gget_create_plist(opened), "read a group's properties");
  unsigned order = 0;
  check(H5Pget_link_creation_order(creation, &order), "read a group's properties");

  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  const H5_index_t index = (order & H5P_CRT_ORDER_TRACKED) != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
  check(H5Literate(opened, index, H5_ITER_INC, nullptr, collect, &names), "list a group");
  return names;
}

Handle open_object(hid_t location, const std::string& path) {
  Handle object = PathResolver(path).resolve(location, path);
  if (is_dataset(object)) check_storage(object, path);
  return object;
}

Handle open_dataset(hid_t location, const std::string& path, hid_t access) {
  Handle object = open_object(location, path);
  if (!is_dataset(object)) throw Error(fmt::format("'{}' is a group, not a dataset", path));
  if (access == H5P_DEFAULT) return object;
  // Access properties apply only to a dataset that is not open.
  object = {};
  return {H5Dopen2(location, path.c_str(), access), fmt::format("open '{}'", path)};
}

bool is_dataset(hid_t object) { return H5Iget_type(object) == H5I_DATASET; }

}  // namespace lockstep::hdf5
