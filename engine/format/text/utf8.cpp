// UTF-8 text.
#include "format/text/utf8.hpp"

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>

namespace lockstep::format {

std::string to_valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, boost::nowide::utf::utf_traits<char>::is_lead);
}

}  // namespace lockstep::format
