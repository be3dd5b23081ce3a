// Decoding of text, and parsing of the numbers and names in it.
#include "io/data/text.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return std::nullopt;
  if (status == std::errc{}) return value;
  // A number with a negative exponent can overflow only if it has more digits than the largest double.
  const bool is_underflow = status == std::errc::result_out_of_range &&
                            text.size() < std::numeric_limits<double>::max_exponent10 &&
                            to_lower_case(text).find("e-") != std::string::npos;
  return is_underflow ? std::optional(0.0) : std::nullopt;
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& source) {
  rapidjson::MemoryStream byte_stream(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(byte_stream);
  std::string text;
  if (input.GetType() == rapidjson::kUTF8) {
    text = remove_byte_order_mark(bytes);
    if (text.find('\0') == std::string::npos) return text;
  } else {
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    rapidjson::StringBuffer output;
    bool is_valid = true;
    while (is_valid && input.Peek() != 0) is_valid = Transcoder::Transcode(input, output);
    text.assign(output.GetString(), output.GetSize());
    if (is_valid && input.Tell() == bytes.size() && bytes.size() % 2 == 0) return text;
  }
  const auto line = std::count(text.begin(), std::ranges::find(text, '\0'), '\n') + 1;
  throw Error(fmt::format(
      "{}, line {}: the file is not UTF-8 or UTF-16 text, or HDF5; export a spreadsheet as \"CSV UTF-8\", and "
      "decompress an archive",
      source, line));
}

std::string_view remove_byte_order_mark(std::string_view utf8_text) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  return utf8_text.substr(utf8_text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::optional<double> parse_number(std::string_view text) {
  if (const auto value = parse_plain(text)) return value;
  std::string plain = to_lower_case(text);
  if (plain == "true") return 1;
  if (plain == "false") return 0;
  constexpr std::string_view kMinus = "\u2212";
  for (int sign = 0; sign < 2; ++sign) {
    if (const auto index = plain.find(kMinus); index != std::string::npos) plain.replace(index, kMinus.size(), "-");
  }
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  // Fortran's exponent requires a point or a sign, since "1d3" is more likely a label.
  if (plain.find_first_of(".+-", 1) != std::string::npos) std::replace(plain.begin(), plain.end(), 'd', 'e');
  return parse_plain(plain);
}

std::string normalise_column_name(std::string_view name) {
  if (name.ends_with(')') || name.ends_with(']')) {
    const std::size_t open = name.find_first_of("([");
    // A unit follows a space: "log(x)" and "X[1]" have none.
    if (open != std::string_view::npos && open > 0 && name[open - 1] == ' ') name = name.substr(0, open);
  }
  std::string key = to_lower_case(trim(name));
  std::ranges::replace(key, ' ', '_');
  return key;
}

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kMaxLength = 40;
  std::string shown(text.substr(0, kMaxLength));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + shown + (text.size() > kMaxLength ? "...'" : "'");
}

std::string prefix_source(const std::string& source, std::string_view location) {
  return source.empty() ? std::string(location) : fmt::format("{}, {}", source, location);
}

}  // namespace lockstep::data
