// Lists of names in a sentence.
#include "format/text/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace lockstep::format {

std::string format_name_list(std::span<const std::string> names, std::size_t max_count) {
  const std::string listed = fmt::format("{}", fmt::join(names.first(std::min(names.size(), max_count)), ", "));
  return names.size() > max_count ? fmt::format("{} and {} more", listed, names.size() - max_count) : listed;
}

}  // namespace lockstep::format
