// The writer of every result in JSON.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::format {

/// Writes one object, whose members each follow a `key`. The document is valid JSON in UTF-8 whatever the arguments:
/// a number that is not finite becomes `null`, and an invalid byte sequence becomes U+FFFD.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  /// Throws Error if `name` differs from another key of the object only in invalid bytes, as a reader would drop one.
  JsonWriter& key(std::string_view name);
  JsonWriter& number(double value);
  /// An absent value becomes `null`.
  JsonWriter& count(std::optional<std::uint64_t> value);
  JsonWriter& boolean(bool value);
  JsonWriter& text(std::string_view value);
  /// An empty `value` becomes `null`.
  JsonWriter& text_or_null(std::string_view value);
  JsonWriter& null();
  JsonWriter& numbers(std::span<const double> values);
  JsonWriter& texts(std::span<const std::string> values);
  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_list();
  JsonWriter& end_list();

  /// Closes the outermost object, and returns the document with a final newline.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::format
