// Serialisation to MessagePack and JSON. A type lists its fields once, by key, for both reading and writing:
//
//   void visit_fields(serialisation::Archive& archive) { archive.field("step_size", step_size); }
//
// or, as a free function in the type's namespace or in this one, `void visit_fields(Archive&, T&)`.
// An enumeration is stored by name, and needs a function `get_enumerator_names(E)` that lists the names in order.
// Each alternative of a variant needs a static member `kName`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "lockstep/error.hpp"

namespace lockstep::serialisation {

using Bytes = std::vector<std::byte>;

/// The input is truncated or malformed, or has another format or version.
class DecodeError : public Error {
 public:
  using Error::Error;
};

/// Whether T, and a vector of T, is stored as its bytes in memory. T must have no padding. JSON cannot hold blobs.
template <class T>
inline constexpr bool kIsBlob = std::same_as<T, std::byte>;

/// Reads or writes one tree of values.
class Archive {
 public:
  virtual ~Archive() = default;

  virtual bool is_reading() const = 0;

  /// Reads or writes the member `key` of the current structure.
  template <class T>
  void field(std::string_view key, T& value) {
    if (!begin_field(key)) return;
    transfer(value);
    end_child();
  }

  /// Reads or writes the current value.
  template <class T>
  void transfer(T& value) {
    if constexpr (kIsBlob<T>) {
      transfer_blob(std::as_bytes(std::span(&value, 1)), [&](std::size_t byte_count) {
        require(byte_count == sizeof value);
        return static_cast<void*>(&value);
      });
    } else if constexpr (std::same_as<T, bool> || std::same_as<T, double> || std::same_as<T, std::string>) {
      transfer_scalar(value);
    } else if constexpr (std::unsigned_integral<T>) {
      std::uint64_t wide = value;
      transfer_scalar(wide);
      require(std::in_range<T>(wide));
      if (is_reading()) value = static_cast<T>(wide);
    } else if constexpr (std::is_enum_v<T>) {
      const std::size_t index = transfer_name(get_enumerator_names(value), static_cast<std::size_t>(value));
      if (is_reading()) value = static_cast<T>(index);
    } else {
      begin_structure();
      if constexpr (requires { value.visit_fields(*this); }) {
        value.visit_fields(*this);
      } else {
        visit_fields(*this, value);
      }
      end_structure();
    }
  }

  template <class T>
  void transfer(std::optional<T>& value) {
    if (transfer_presence(value.has_value())) {
      transfer(value && !is_reading() ? *value : value.emplace());
    } else if (is_reading()) {
      value.reset();
    }
  }

  template <class T>
  void transfer(std::vector<T>& values) {
    if constexpr (kIsBlob<T>) {
      transfer_blob(std::as_bytes(std::span(values)), [&](std::size_t byte_count) {
        require(byte_count % sizeof(T) == 0);
        values.resize(byte_count / sizeof(T));
        return static_cast<void*>(values.data());
      });
    } else {
      const std::size_t element_count = begin_array(values.size());
      if (is_reading()) values.clear();
      for (std::size_t index = 0; index < element_count; ++index) {
        begin_element(index);
        transfer(is_reading() ? values.emplace_back() : values[index]);
        end_child();
      }
    }
  }

  /// A variant is a structure whose one key is the name of its alternative.
  template <class... Alternatives>
  void transfer(std::variant<Alternatives...>& value) {
    begin_structure();
    if (is_reading())
      require(((has_field(Alternatives::kName) && (value.template emplace<Alternatives>(), true)) || ...));
    std::visit([this](auto& alternative) { this->field(alternative.kName, alternative); }, value);
    end_structure();
  }

  /// Whether the structure that is being read has the member `key`. False while writing.
  virtual bool has_field(std::string_view key) const = 0;
  /// Throws DecodeError, naming the current key, unless `is_valid`.
  virtual void require(bool is_valid) const = 0;

 protected:
  virtual void transfer_scalar(bool& value) = 0;
  virtual void transfer_scalar(std::uint64_t& value) = 0;
  virtual void transfer_scalar(double& value) = 0;
  virtual void transfer_scalar(std::string& value) = 0;
  /// A writer stores `bytes`. A reader copies the stored bytes to the address that `allocate` returns for their count.
  virtual void transfer_blob(std::span<const std::byte> bytes, const std::function<void*(std::size_t)>& allocate) = 0;
  /// Returns whether the current value is not null. A writer stores a null unless `is_present`.
  virtual bool transfer_presence(bool is_present) = 0;

  virtual void begin_structure() = 0;
  virtual void end_structure() = 0;
  /// Returns false if a reader is to skip the field.
  virtual bool begin_field(std::string_view key) = 0;
  /// Returns the stored element count, which for a writer is `element_count`.
  virtual std::size_t begin_array(std::size_t element_count) = 0;
  virtual void begin_element(std::size_t index) = 0;
  /// Ends a field or an element.
  virtual void end_child() = 0;

 private:
  /// Transfers `names[index]`, and returns the index of the stored name.
  std::size_t transfer_name(std::span<const std::string_view> names, std::size_t index);
};

/// Calls `transfer` on one value.
using Transfer = std::function<void(Archive&)>;

/// What a reader does about a key that the input lacks. It always skips keys that it does not know.
enum class MissingField : std::uint8_t { kThrow, kKeepDefault };

/// Numbers have a fixed width, so the size depends only on the lengths of the strings and vectors.
Bytes write_message_pack(const Transfer& transfer);
void read_message_pack(std::span<const std::byte> bytes, MissingField missing_field, const Transfer& transfer);

/// Non-finite numbers are spelled NaN, Infinity and -Infinity, as in Python's json module.
std::string convert_to_json(std::span<const std::byte> message_pack);
Bytes convert_from_json(std::string_view json);

template <class T>
Bytes encode(const T& value) {
  // A writer does not modify the value.
  return write_message_pack([&](Archive& archive) { archive.transfer(const_cast<T&>(value)); });
}

/// Throws DecodeError, also for a missing key.
template <class T>
void decode(std::span<const std::byte> bytes, T& value) {
  read_message_pack(bytes, MissingField::kThrow, [&](Archive& archive) { archive.transfer(value); });
}

template <class T>
std::string encode_json(const T& value) {
  return convert_to_json(encode(value));
}

/// Throws DecodeError. A field whose key is missing keeps its value.
template <class T>
void decode_json(std::string_view json, T& value) {
  read_message_pack(convert_from_json(json), MissingField::kKeepDefault,
                    [&](Archive& archive) { archive.transfer(value); });
}

/// Identifies the content of a document. Increment `version` with any change to the fields or to their meaning.
struct Format {
  std::string_view name;
  std::uint64_t version = 0;
};

/// A document is two MessagePack values in sequence: its format, and its content.
Bytes write_document(Format format, const Transfer& transfer);
/// Whether `document` starts with `format`. It accepts any input, and does not parse the content.
bool has_format(std::span<const std::byte> document, Format format);
/// Returns the content of `document`. Throws DecodeError unless `has_format`.
std::span<const std::byte> get_document_content(std::span<const std::byte> document, Format format);

template <class T>
Bytes encode_document(Format format, const T& value) {
  return write_document(format, [&](Archive& archive) { archive.transfer(const_cast<T&>(value)); });
}

/// Throws DecodeError.
template <class T>
void decode_document(Format format, std::span<const std::byte> document, T& value) {
  decode(get_document_content(document, format), value);
}

}  // namespace lockstep::serialisation
