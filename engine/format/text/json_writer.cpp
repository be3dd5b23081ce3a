// The writer of every result in JSON.
#include "format/text/json_writer.hpp"

#include <fmt/core.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>
#include <set>
#include <vector>

#include "format/text/utf8.hpp"
#include "lockstep/error.hpp"

namespace lockstep::format {

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
  /// For each open object, its keys that contain a replacement character.
  std::vector<std::set<std::string>> ambiguous_keys;

  void write_string(const std::string& utf8) {
    writer.String(utf8.c_str(), static_cast<rapidjson::SizeType>(utf8.size()));
  }
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) {
  state_->writer.SetIndent(' ', 2).SetFormatOptions(rapidjson::kFormatSingleLineArray);
  begin_object();
}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::key(std::string_view name) {
  const std::string utf8 = to_valid_utf8(name);
  if (utf8.find(kReplacementCharacter) != std::string::npos && !state_->ambiguous_keys.back().insert(utf8).second) {
    throw Error(fmt::format("two names are not valid UTF-8, and would both be '{}' in JSON; rename one of them", utf8));
  }
  state_->write_string(utf8);
  return *this;
}

JsonWriter& JsonWriter::number(double value) {
  if (!std::isfinite(value)) return null();
  state_->writer.Double(value);
  return *this;
}

JsonWriter& JsonWriter::count(std::optional<std::uint64_t> value) {
  if (!value) return null();
  state_->writer.Uint64(*value);
  return *this;
}

JsonWriter& JsonWriter::boolean(bool value) {
  state_->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  state_->write_string(to_valid_utf8(value));
  return *this;
}

JsonWriter& JsonWriter::text_or_null(std::string_view value) { return value.empty() ? null() : text(value); }

JsonWriter& JsonWriter::null() {
  state_->writer.Null();
  return *this;
}

JsonWriter& JsonWriter::numbers(std::span<const double> values) {
  begin_list();
  for (const double value : values) number(value);
  return end_list();
}

JsonWriter& JsonWriter::texts(std::span<const std::string> values) {
  begin_list();
  for (const std::string& value : values) text(value);
  return end_list();
}

JsonWriter& JsonWriter::begin_object() {
  state_->ambiguous_keys.emplace_back();
  state_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->ambiguous_keys.pop_back();
  state_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::begin_list() {
  state_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::end_list() {
  state_->writer.EndArray();
  return *this;
}

std::string JsonWriter::finish() {
  end_object();
  return std::string(state_->buffer.GetString(), state_->buffer.GetSize()) + '\n';
}

}  // namespace lockstep::format
