// Creates the groups, datasets and attributes of a new run file.
#include "io/storage/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <functional>

#include "io/storage/netcdf.hpp"

namespace lockstep::storage {
namespace {

enum DrawGroup : std::uint8_t { kPosterior, kSampleStats, kLogLikelihood };

/// ArviZ's `loo` looks for the pointwise log likelihood in a separate group.
DrawGroup select_group(const Variable& variable) {
  return variable.name == "log_lik" && variable.role != Variable::Role::kParameter ? kLogLikelihood : kPosterior;
}

Shape concatenate(Shape leading, const Shape& rest) {
  leading.insert(leading.end(), rest.begin(), rest.end());
  return leading;
}

/// These are created first and consecutively, so that their object headers occupy as few pages as possible.
Datasets create_extendible_datasets(hid_t file, const Layout& layout, const std::vector<Variable>& variables) {
  constexpr std::size_t kMinCoordinateChunk = 512;
  constexpr std::size_t kSlabsPerCoordinateChunk = 4;
  constexpr std::size_t kHistoryChunk = 128;
  // A checkpoint has a few doubles for each element of each chain.
  constexpr std::size_t kSlotBytesPerElement = 32;
  constexpr std::size_t kMinSlotChunk = 1 << 14;
  constexpr std::size_t kMaxSlotChunk = 1 << 18;
  Datasets datasets;
  const bool has_log_likelihood = std::ranges::any_of(variables, [](const Variable& variable) {
    return select_group(variable) == kLogLikelihood && variable.size() > 0;
  });
  for (std::size_t group = 0; group <= (has_log_likelihood ? kLogLikelihood : kSampleStats); ++group) {
    const std::size_t chunk = std::max(kMinCoordinateChunk, kSlabsPerCoordinateChunk * layout.slab_draw_count());
    datasets.draw_coordinates.push_back(create_extendible_dataset(file, H5T_NATIVE_INT64, {0}, {chunk}));
  }
  for (const Column& column : layout.columns()) {
    datasets.columns.push_back(
        column.row_count == 0
            ? hdf5::Handle()
            : create_extendible_dataset(file, get_hdf5_type(column.type),
                                        concatenate({layout.chain_count(), 0}, column.shape),
                                        concatenate({layout.chain_count(), layout.slab_draw_count()}, column.chunk)));
  }
  for (hdf5::Handle& series : datasets.history) {
    series = create_extendible_dataset(file, &series == datasets.history.data() ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                                       {0}, {kHistoryChunk});
  }
  const std::size_t slot_chunk =
      std::clamp(kSlotBytesPerElement * layout.chain_count() * layout.row_count(), kMinSlotChunk, kMaxSlotChunk);
  for (hdf5::Handle& slot : datasets.slots) slot = create_extendible_dataset(file, H5T_NATIVE_UINT8, {0}, {slot_chunk});
  return datasets;
}

Group create_arviz_group(hid_t file, const std::string& name) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> created{};
  std::strftime(created.data(), created.size(), "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &utc));
  Group group(file, name);
  set_attribute(group.id(), "created_at", created.data());
  set_attribute(group.id(), "inference_library", "lockstep");
  set_attribute(group.id(), "inference_library_version", LOCKSTEP_VERSION);
  return group;
}

void link_draws(hid_t file, const Datasets& datasets, Header& header) {
  constexpr Group::Dimension kChain = 0;
  constexpr Group::Dimension kDraw = 1;
  std::vector<Group> groups;
  for (const hdf5::Handle& draw_coordinates : datasets.draw_coordinates) {
    Group& group = groups.emplace_back(create_arviz_group(file, kDrawGroups.at(groups.size())));
    group.add_dimension("chain", header.settings.chain_count, Group::Coordinates::kCount);
    group.add_dimension("draw", draw_coordinates);
  }
  // Variables reserve their names before the dimensions that are named after them.
  std::vector<std::string> names;
  for (const Variable& variable : header.variables) {
    names.push_back(variable.size() == 0 ? "" : groups[select_group(variable)].reserve_name(variable.name));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Variable& variable = header.variables[i];
    header.datasets.push_back(
        names[i].empty() ? ""
                         : groups[select_group(variable)].add_variable(names[i], datasets.columns[i], {kChain, kDraw},
                                                                       variable.shape, Group::Coordinates::kCount));
  }
  for (std::size_t stat = 0; stat < kStatRowCount; ++stat) {
    groups[kSampleStats].add_variable(kStatNames[stat], datasets.columns[names.size() + stat], {kChain, kDraw});
  }
  set_attribute(datasets.columns[names.size() + kDivergingRow], "dtype", "bool");
  for (Group& group : groups) group.finish();
}

void link_history(hid_t file, const Datasets& datasets) {
  Group group(file, "tuning");
  const Group::Dimension step = group.add_dimension(kHistoryNames[0], datasets.history[0]);
  for (std::size_t i = 1; i < kHistoryNames.size(); ++i)
    group.add_variable(kHistoryNames[i], datasets.history[i], {step});
  group.finish();
}

bool is_exact_integer(double value) {
  return std::abs(value) <= 0x1p53 && value == std::floor(value) && !(value == 0 && std::signbit(value));
}

/// Writes the valid arrays of `data` for which `is_selected` holds as one group, unless there are none.
void write_data(hid_t file, const std::string& name, const Data& data, const auto& is_selected,
                std::vector<DataEntry>& entries) {
  std::vector<const DataArray*> arrays;
  for (const auto& array : data.arrays()) {
    if (array->error_message.empty() && is_selected(array->name)) arrays.push_back(array.get());
  }
  if (arrays.empty()) return;
  Group group = create_arviz_group(file, name);
  std::vector<std::string> names;
  names.reserve(arrays.size());
  for (const DataArray* array : arrays) names.push_back(group.reserve_name(array->name));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const DataArray& array = *arrays[i];
    const hid_t type = std::ranges::all_of(array.values, is_exact_integer) ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
    const hdf5::Handle dataset = create_fixed_dataset(file, type, array.shape, H5T_NATIVE_DOUBLE,
                                                      array.values.empty() ? nullptr : array.values.data());
    entries.push_back({array.name, group.add_variable(names[i], dataset, {}, array.shape)});
  }
  group.finish();
}

void write_data_sets(hid_t file, InitialContents& opening) {
  const auto is_observed = [&](const std::string& name) {
    return std::ranges::count(opening.header.observed, name) > 0;
  };
  for (const Data& data : opening.data) {
    std::vector<DataEntry>& entries = opening.header.data.emplace_back();
    if (&data == &opening.data.back()) {
      write_data(file, "observed_data", data, is_observed, entries);
      write_data(file, "constant_data", data, std::not_fn(is_observed), entries);
    } else {
      const auto select_all = [](const std::string&) { return true; };
      write_data(file, fmt::format("earlier_data_{}", opening.header.data.size()), data, select_all, entries);
    }
  }
}

}  // namespace

Datasets create_objects(hid_t file, const Layout& layout, InitialContents& opening) {
  Datasets datasets = create_extendible_datasets(file, layout, opening.header.variables);
  link_draws(file, datasets, opening.header);
  link_history(file, datasets);
  Group metadata_group(file, "lockstep");
  for (std::size_t slot = 0; slot < kSlotNames.size(); ++slot) {
    metadata_group.add_bare_dimension(kSlotNames[slot], datasets.slots[slot], 0);
  }
  write_data_sets(file, opening);
  set_attribute(metadata_group.id(), "format_version", kFormatVersion);
  set_attribute(metadata_group.id(), "header", to_json(opening.header));
  if (!opening.program.text.empty()) {
    set_attribute(metadata_group.id(), "model_name", opening.program.name);
    set_attribute(metadata_group.id(), "model_source", opening.program.text);
  }
  return datasets;
}

}  // namespace lockstep::storage
