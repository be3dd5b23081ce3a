// The reader of HDF5 and netCDF-4 data. It lists the shapes at once, and loads a dataset's values on demand.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/cancellation.hpp"
#include "io/data/column_major.hpp"
#include "io/data/readers.hpp"
#include "io/hdf5/open.hpp"
#include "io/hdf5/packing.hpp"
#include "io/hdf5/read.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

/// netCDF gives this prefix to a variable that has the name of a dimension but is not its coordinate.
constexpr std::string_view kNonCoordinatePrefix = "_nc4_non_coord_";

/// Loads one dataset. The file is closed in the meantime, so that other programs can write to it during a run.
struct DatasetLoader {
  std::filesystem::path path;
  std::filesystem::file_time_type modification_time;
  std::string dataset_name;
  std::vector<std::size_t> stored_shape;
  bool is_column_major = false;
  /// The variable without its values.
  DataArray variable;

  std::vector<double> read_values(std::optional<hdf5::Packing>& packing) const {
    const hdf5::Lock lock;
    std::error_code ignored;
    const char* const changed = "the file has changed since it was opened";
    if (std::filesystem::last_write_time(path, ignored) != modification_time) throw Error(changed);
    const hdf5::Handle file = hdf5::open_for_reading(path);
    const hdf5::Handle dataset = hdf5::open_dataset(file, dataset_name);
    if (hdf5::get_shape(dataset) != stored_shape) throw Error(changed);
    hdf5::check_stored_size(dataset);
    std::vector<double> values = hdf5::read_numbers(dataset);
    packing.emplace(dataset);
    return is_column_major ? convert_to_row_major(std::move(values), variable.shape) : std::move(values);
  }

  std::vector<double> operator()() const {
    std::optional<hdf5::Packing> packing;
    std::vector<double> values;
    try {
      values = read_values(packing);
    } catch (const Error& error) {
      throw Error(variable.format_location() + ": " + error.what());
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::optional<double> value = packing->unpack(values[i]);
      if (!value) {
        throw Error(fmt::format("{}: the value is missing: {} is a fill value or outside the valid range",
                                variable.format_location(i), values[i]));
      }
      values[i] = *value;
    }
    return values;
  }
};

/// MATLAB stores an array column-major with its axes reversed, and a scalar or a vector as a matrix.
std::vector<std::size_t> convert_matlab_shape(hid_t dataset, const std::string& matlab_class,
                                              std::vector<std::size_t> shape) {
  if (matlab_class == "char" || !hdf5::read_numeric_attribute(dataset, "MATLAB_empty").empty() ||
      !hdf5::read_numeric_attribute(dataset, "MATLAB_object_decode").empty()) {
    throw Error("it is a MATLAB text, object or empty array");
  }
  std::ranges::reverse(shape);
  if (shape.size() == 2) std::erase(shape, 1);
  return shape;
}

/// Fills in the shape of `loader.variable`. Returns false if it has also set the values, so that nothing is to load.
bool describe_dataset(hid_t file, DatasetLoader& loader) {
  const hdf5::Handle dataset = hdf5::open_object(file, loader.dataset_name);
  if (!hdf5::is_dataset(dataset)) throw Error("it is a group; each variable must be a dataset in the root group");
  if (!hdf5::is_numeric(dataset)) throw Error("it does not hold numbers");
  DataArray& variable = loader.variable;
  loader.stored_shape = hdf5::get_shape(dataset);
  // A netCDF dimension without coordinates has a length but no values.
  if (loader.stored_shape.size() == 1 &&
      hdf5::read_text_attribute(dataset, "NAME").value_or("").starts_with(hdf5::kBareDimensionLabel)) {
    variable.values = {static_cast<double>(loader.stored_shape[0])};
    return false;
  }
  const auto matlab_class = hdf5::read_text_attribute(dataset, "MATLAB_class");
  loader.is_column_major = matlab_class.has_value();
  variable.shape =
      matlab_class ? convert_matlab_shape(dataset, *matlab_class, loader.stored_shape) : loader.stored_shape;
  return true;
}

}  // namespace

ParsedSource read_hdf5(const std::filesystem::path& path) {
  const hdf5::Lock lock;
  std::error_code ignored;
  const auto modification_time = std::filesystem::last_write_time(path, ignored);
  const hdf5::Handle file = hdf5::open_for_reading(path);
  std::vector<std::string> names;
  try {
    names = hdf5::list_members(file);
  } catch (const Error& error) {
    throw Error(path.string() + ": " + error.what());
  }
  // Such a variable comes last, so that it replaces the dimension of the same name.
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return !name.starts_with(kNonCoordinatePrefix); });

  ParsedSource parsed;
  for (const std::string& name : names) {
    core::check_cancellation();
    DatasetLoader loader{std::filesystem::absolute(path), modification_time, name};
    DataArray& variable = loader.variable;
    variable.name = name.substr(name.starts_with(kNonCoordinatePrefix) ? kNonCoordinatePrefix.size() : 0);
    variable.source = path.string();
    bool needs_loading = false;
    try {
      needs_loading = describe_dataset(file, loader);
    } catch (const Error& error) {
      variable.error_message = variable.format_location() + ": " + error.what();
    }
    parsed.add(variable, needs_loading ? Entry::Loader(loader) : nullptr);
  }
  return parsed;
}

}  // namespace lockstep::data
