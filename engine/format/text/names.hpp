// Lists of names in a sentence.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace lockstep::format {

/// "a, b, c, d and 3 more"
std::string format_name_list(std::span<const std::string> names, std::size_t max_count = 4);

}  // namespace lockstep::format
