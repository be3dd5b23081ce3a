// The correction of a mistyped command or option.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::cli {

/// "; did you mean X?" if one of `known_names` is close to `name`, or starts with it.
std::optional<std::string> format_suggestion(std::string_view name, std::span<const std::string> known_names);

}  // namespace lockstep::cli
