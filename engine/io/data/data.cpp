// Combination of data from several sources, and lookup of a variable.
#include "lockstep/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/data/readers.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {

Data Data::from_parsed(data::ParsedSource parsed) {
  Data result;
  for (auto& entry : parsed.entries) result.insert_or_replace(std::move(entry));
  result.notes_ = std::move(parsed.notes);
  return result;
}

Data Data::read(const std::filesystem::path& file) { return from_parsed(data::read_file(file)); }

Data Data::read(std::span<const std::filesystem::path> files, std::span<const std::string> settings) {
  Data combined;
  for (const auto& file : files) {
    const Data part = read(file);
    for (const auto& entry : part.entries_) {
      const auto existing = combined.index_by_name_.find(entry->array().name);
      const bool is_new = existing == combined.index_by_name_.end();
      combined.insert_or_replace(is_new ? entry : data::merge_entries(combined.entries_[existing->second], entry));
    }
    for (const std::string& note : part.notes_) combined.add_note(note);
  }
  for (const std::string& setting : settings) combined.assign(setting);
  return combined;
}

Data Data::from_json(std::string_view text, const std::string& source) {
  return from_parsed(data::read_json(data::remove_byte_order_mark(text), source));
}

Data Data::from_table(std::string_view text, const std::string& source) {
  return from_parsed(data::read_table(data::remove_byte_order_mark(text), source));
}

Data Data::from_r_dump(std::string_view text, const std::string& source) {
  return from_parsed(data::read_r_dump(data::remove_byte_order_mark(text), source));
}

void Data::insert_or_replace(std::shared_ptr<data::Entry> entry) {
  const std::size_t index = index_by_name_.try_emplace(entry->array().name, entries_.size()).first->second;
  if (index == entries_.size()) {
    entries_.emplace_back();
    arrays_.emplace_back();
  }
  arrays_[index] = {entry, &entry->array()};
  entries_[index] = std::move(entry);
}

Data& Data::set(std::string name, double value) { return set(std::move(name), {value}, {}); }

Data& Data::set(std::string name, std::vector<double> values) {
  const std::size_t size = values.size();
  return set(std::move(name), std::move(values), {size});
}

Data& Data::set(std::string name, std::vector<double> values, std::vector<std::size_t> shape) {
  std::size_t size = 1;
  for (const std::size_t extent : shape) size *= extent;
  if (size != values.size()) {
    throw UsageError(fmt::format("{} has {} values, but its shape holds {}", data::quote(name), values.size(), size));
  }
  return set(DataArray{std::move(name), std::move(shape), std::move(values)});
}

Data& Data::set(DataArray array) {
  insert_or_replace(std::make_shared<data::Entry>(std::move(array)));
  return *this;
}

Data& Data::assign(std::string_view setting) {
  const std::string option = spell_option("set");
  const std::size_t equals = setting.find('=');
  const std::string name(data::trim(setting.substr(0, equals)));
  const std::string usage =
      fmt::format("{} {}: write NAME=VALUE, such as order=4, scale=0.5 or 'w=[1,2]'", option, setting);
  if (equals == std::string_view::npos || name.empty()) throw UsageError(usage);
  const std::string_view value = data::trim(setting.substr(equals + 1));
  if (const auto number = data::parse_number(value)) {
    return set({.name = name, .values = {*number}, .source = option, .is_setting = true});
  }

  if (!value.ends_with(']') && !value.ends_with('}')) throw UsageError(usage);
  data::ParsedSource parsed;
  try {
    parsed = data::read_json(fmt::format("{{\"{}\":{}}}", name, value), option);
  } catch (const Error&) {
    throw UsageError(usage);
  }
  if (parsed.entries.empty()) throw UsageError(usage);
  for (const auto& entry : parsed.entries) {
    DataArray array = entry->array();
    if (!array.error_message.empty()) throw UsageError(array.error_message);
    array.is_setting = true;
    set(std::move(array));
  }
  return *this;
}

void Data::add_note(std::string note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(std::move(note));
}

data::Entry* Data::find_entry(std::string_view name, std::span<const std::string> declared) const {
  if (const auto exact = index_by_name_.find(std::string(name)); exact != index_by_name_.end()) {
    return entries_[exact->second].get();
  }
  const std::string key = data::to_lower_case(name);
  data::Entry* match = nullptr;
  for (const auto& entry : entries_) {
    const DataArray& array = entry->array();
    if (!array.line_numbers || data::normalise_column_name(array.name) != key) continue;
    if (std::ranges::count(declared, array.name) > 0) continue;
    if (match != nullptr) {
      throw Error(fmt::format("both {} and {} could be '{}'; rename one", match->array().format_location(),
                              array.format_location(), name));
    }
    match = entry.get();
  }
  return match;
}

const DataArray* Data::peek(std::string_view name, std::span<const std::string> declared) const {
  const data::Entry* entry = find_entry(name, declared);
  if (entry == nullptr) return nullptr;
  entry->check(declared);
  return &entry->array();
}

const DataArray* Data::find(std::string_view name, std::span<const std::string> declared) const {
  if (data::Entry* entry = find_entry(name, declared)) entry->load();
  return peek(name, declared);
}

const DataArray& Data::at(std::string_view name, std::span<const std::string> declared) const {
  if (const DataArray* array = find(name, declared)) return *array;
  constexpr std::size_t kMaxListedCount = 12;
  const std::size_t listed_count = std::min(arrays_.size(), kMaxListedCount);
  std::string available;
  for (std::size_t i = 0; i < listed_count; ++i) {
    const DataArray& array = *arrays_[i];
    const bool is_last_of_source = i + 1 == listed_count || arrays_[i + 1]->source != array.source;
    available += (i == 0 ? "" : ", ") + data::quote(array.name);
    if (is_last_of_source && !array.source.empty()) available += " from " + array.source;
  }
  if (arrays_.size() > listed_count) available += fmt::format(" and {} more", arrays_.size() - listed_count);
  throw Error(fmt::format("there is no value for '{}': {}", name,
                          available.empty() ? "no data was given" : "the data contain " + available));
}

const std::vector<std::shared_ptr<const DataArray>>& Data::arrays() const {
  for (const auto& entry : entries_) entry->load();
  return arrays_;
}

std::vector<std::string> Data::list_sources() const {
  std::vector<std::string> sources;
  for (const auto& array : arrays_) {
    if (!array->source.empty() && std::ranges::count(sources, array->source) == 0) sources.push_back(array->source);
  }
  return sources;
}

std::vector<std::string> Data::list_settings() const {
  std::vector<std::string> names;
  for (const auto& array : arrays_) {
    if (array->is_setting) names.push_back(array->name);
  }
  return names;
}

std::optional<std::size_t> Data::get_table_row_count() const {
  std::optional<std::size_t> row_count;
  for (const auto& array : arrays_) {
    if (!array->is_column) continue;
    if (row_count && *row_count != array->shape.front()) return std::nullopt;
    row_count = array->shape.front();
  }
  return row_count;
}

}  // namespace lockstep
