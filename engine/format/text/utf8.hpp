// UTF-8 text. Names come from users' files and paths, so they can hold any bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep::format {

/// U+FFFD
inline constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

/// `bytes`, with kReplacementCharacter for each sequence that is not valid UTF-8.
std::string to_valid_utf8(std::string_view bytes);

/// The number of code points that start in `text`.
std::size_t count_characters(std::string_view text);

}  // namespace lockstep::format
