// Finds the nearest name by edit distance.
#include "suggestion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/edit_distance.hpp"

namespace lockstep::cli {

std::optional<std::string> format_suggestion(std::string_view name, std::span<const std::string> known_names) {
  const auto get_distance = [name](const std::string& known_name) {
    return name.size() > 3 && known_name.starts_with(name) ? 1 : core::compute_edit_distance(name, known_name);
  };
  const auto nearest = std::ranges::min_element(known_names, {}, get_distance);
  if (nearest == known_names.end() || get_distance(*nearest) > 2) return {};
  return fmt::format("; did you mean {}?", *nearest);
}

}  // namespace lockstep::cli
