// The distance between two names, for suggesting the correction of a mistyped one.
#pragma once

#include <cstddef>
#include <string_view>

namespace lockstep::core {

/// The smallest number of insertions, deletions, substitutions and transpositions of adjacent characters.
std::size_t compute_edit_distance(std::string_view first, std::string_view second);

}  // namespace lockstep::core
