// Decoding of text, and parsing of the numbers and names in it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::data {

/// The number of rows or values that a reader processes between two calls of `core::check_cancellation`.
inline constexpr std::size_t kCancellationInterval = 4096;

/// Converts UTF-8, UTF-16 or UTF-32 to UTF-8 without a byte-order mark. Throws an Error that names `source`.
std::string decode_text(std::string_view bytes, const std::string& source);
std::string_view remove_byte_order_mark(std::string_view utf8_text);

/// Parses all of `text` as a number with a decimal point. It accepts `+1`, `Inf`, `NaN`, Fortran's `1.0D3`, the
/// typographic minus, `true` and `false`.
std::optional<double> parse_number(std::string_view text);

/// A column name in lower case, without its unit and with `_` for a space: "Bin Width (GeV)" gives "bin_width".
std::string normalise_column_name(std::string_view name);

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }
std::string to_lower_case(std::string_view text);
/// Removes spaces, tabs and no-break spaces from both ends.
std::string_view trim(std::string_view text);
/// `text` in quotes, truncated and on one line, for a message.
std::string quote(std::string_view text);
/// "`source`, `location`", or `location` alone if `source` is empty.
std::string prefix_source(const std::string& source, std::string_view location);

}  // namespace lockstep::data
