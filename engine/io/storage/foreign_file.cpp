// Finds the draws in an ArviZ file that another program wrote.
#include "io/storage/foreign_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/hdf5/open.hpp"
#include "io/hdf5/read.hpp"
#include "io/storage/schema.hpp"
#include "lockstep/error.hpp"

namespace lockstep::storage {
namespace {

/// The shape of a numeric dataset with the axes (chain, draw, ...), or empty for any other object.
Shape get_draws_shape(hid_t object) {
  if (!hdf5::is_dataset(object) || !hdf5::is_numeric(object)) return {};
  Shape shape = hdf5::get_shape(object);
  return shape.size() >= 2 ? shape : Shape();
}

/// The length of the coordinate `name`, or `default_length` if `group` has none.
std::size_t get_coordinate_length(hid_t group, const std::string& name, std::size_t default_length) {
  if (!hdf5::contains(group, name)) return default_length;
  const Shape shape = hdf5::get_shape(hdf5::open_dataset(group, name));
  // netCDF does not update the length of an unlimited dimension that has no coordinates.
  return shape.size() == 1 && shape[0] > 0 ? shape[0] : default_length;
}

}  // namespace

std::vector<std::string> find_foreign_columns(hid_t file, Contents& contents) {
  if (!hdf5::contains(file, "posterior")) throw Error("it is not a run file: it has no group 'posterior'");
  const hdf5::Handle posterior = hdf5::open_object(file, "posterior");
  std::vector<std::string> paths;
  Shape leading_shape;
  for (const std::string& name : hdf5::list_members(posterior)) {
    const std::string path = "posterior/" + name;
    const hdf5::Handle member = hdf5::open_object(file, path);
    const Shape shape = get_draws_shape(member);
    if (shape.empty() || element_count(shape) == 0) continue;
    if (paths.empty()) {
      leading_shape = {get_coordinate_length(posterior, "chain", shape[0]),
                       get_coordinate_length(posterior, "draw", shape[1])};
    }
    if (!std::equal(leading_shape.begin(), leading_shape.end(), shape.begin())) {
      throw Error(fmt::format("'{}' has the shape ({}), but its first axes must be (chain, draw) = ({})", path,
                              fmt::join(shape, ", "), fmt::join(leading_shape, ", ")));
    }
    contents.header.variables.push_back({.name = name, .shape = {shape.begin() + 2, shape.end()}});
    paths.push_back(path);
  }
  if (paths.empty()) {
    throw Error(
        "its group 'posterior' holds no draws: no variable has the axes (chain, draw) and at least one element");
  }
  contents.header.settings.chain_count = leading_shape[0];

  const hdf5::Handle statistics =
      hdf5::contains(file, "sample_stats") ? hdf5::open_object(file, "sample_stats") : hdf5::Handle();
  for (std::size_t row = 0; row < kStatRowCount; ++row) {
    const std::string path = fmt::format("sample_stats/{}", kStatNames[row]);
    contents.has_stat[row] = statistics.is_valid() && hdf5::contains(statistics, kStatNames[row]) &&
                             get_draws_shape(hdf5::open_object(file, path)) == leading_shape;
    paths.push_back(contents.has_stat[row] ? path : "");
  }
  return paths;
}

}  // namespace lockstep::storage
