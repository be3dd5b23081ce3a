// Converts the text of an argument to a value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cli {

/// Empty unless all of `text` is a finite number.
std::optional<double> try_parse_number(std::string_view text);

/// Each throws UsageError with the constraint that `text` violates.
void parse_value(std::string_view text, std::string& value);
void parse_value(std::string_view text, std::filesystem::path& value);
void parse_value(std::string_view text, double& value);
void parse_value(std::string_view text, std::uint64_t& value);

template <class T>
void parse_value(std::string_view text, std::optional<T>& value) {
  parse_value(text, value ? *value : value.emplace());
}

/// Appends to `values`.
template <class T>
void parse_value(std::string_view text, std::vector<T>& values) {
  parse_value(text, values.emplace_back());
}

template <class T>
inline constexpr bool kIsList = false;
template <class T>
inline constexpr bool kIsList<std::vector<T>> = true;
template <class T>
inline constexpr bool kIsList<std::optional<T>> = kIsList<T>;

}  // namespace lockstep::cli
