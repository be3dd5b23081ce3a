// Classification and parsing of a table's cells.
#include "io/data/table/cells.hpp"

#include <algorithm>
#include <string>

#include "io/data/text.hpp"

namespace lockstep::data {

std::optional<CellNumber> parse_cell(std::string_view cell) {
  if (const auto value = parse_number(cell)) return CellNumber{*value, cell};
  cell = trim(cell.substr(0, cell.find(" #")));
  std::string with_point(cell);
  if (const std::size_t comma = cell.find(','); comma != cell.npos && comma + 1 < cell.size()) with_point[comma] = '.';
  const auto value = parse_number(with_point);
  return value ? std::optional(CellNumber{*value, cell}) : std::nullopt;
}

bool is_value(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.,(");
  return (first != cell.npos && is_digit(cell[first])) || parse_cell(cell);
}

bool has_value(const Record& record, std::size_t first_index) {
  for (std::size_t i = first_index; i < record.filled_count; ++i) {
    if (is_value(record.cells[i].text)) return true;
  }
  return false;
}

bool is_spreadsheet_error(std::string_view cell) {
  constexpr std::string_view kOverflow = "###";
  if (cell.starts_with(kOverflow)) return cell.find_first_not_of('#') == cell.npos;
  const auto is_letter = [](unsigned char byte) { return (byte >= 'A' && byte <= 'Z') || byte >= 0x80; };
  const auto is_code_character = [&](char character) {
    return is_letter(character) || is_digit(character) || std::string_view("/!?._").find(character) != cell.npos;
  };
  constexpr std::size_t kMinCodeLength = 3;
  return cell.size() >= kMinCodeLength && cell[0] == '#' && is_letter(cell[1]) && !is_digit(cell.back()) &&
         std::ranges::all_of(cell.substr(1), is_code_character);
}

}  // namespace lockstep::data
