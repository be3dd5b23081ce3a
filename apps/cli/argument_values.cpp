// Parses numbers and paths.
#include "argument_values.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "lockstep/error.hpp"

namespace lockstep::cli {
namespace {

template <class Number>
bool parse_entire_text(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::optional<double> try_parse_number(std::string_view text) {
  double value = 0;
  return parse_entire_text(text, value) && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

void parse_value(std::string_view text, std::string& value) { value = text; }

void parse_value(std::string_view text, std::filesystem::path& value) {
  if (text.empty()) throw UsageError("the file name is empty");
  value = text;
}

void parse_value(std::string_view text, double& value) {
  const std::optional<double> number = try_parse_number(text);
  if (!number) throw UsageError(fmt::format("'{}' is not a number", text));
  value = *number;
}

void parse_value(std::string_view text, std::uint64_t& value) {
  if (parse_entire_text(text, value)) return;
  // A large count may be written as 1e6.
  const std::optional<double> number = try_parse_number(text);
  if (!number || *number < 0 || *number > 0x1p53 || *number != std::floor(*number)) {
    throw UsageError(fmt::format("'{}' is not a whole number of 0 or more", text));
  }
  value = static_cast<std::uint64_t>(*number);
}

}  // namespace lockstep::cli
