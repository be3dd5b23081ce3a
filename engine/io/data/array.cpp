// Source locations and shape checks of a data array.
#include <fmt/core.h>

#include <algorithm>

#include "io/data/text.hpp"
#include "lockstep/data.hpp"
#include "lockstep/error.hpp"

namespace lockstep {
namespace {

std::string describe_shape(std::span<const std::size_t> shape) {
  if (shape.empty()) return "a single number";
  std::string text;
  for (const std::size_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : " x ", extent);
  return text + (text == "1" ? " value" : " values");
}

bool is_single(std::span<const std::size_t> shape) { return shape.empty() || (shape.size() == 1 && shape[0] == 1); }

}  // namespace

std::string format_element_name(std::string_view name, std::span<const std::size_t> shape, std::size_t index) {
  std::string indexes;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::size_t extent = std::max<std::size_t>(shape[axis], 1);
    indexes.insert(0, fmt::format("{}{}", axis == 0 ? '[' : ',', index % extent + 1));
    index /= extent;
  }
  return std::string(name) + indexes + (shape.empty() ? "" : "]");
}

std::string DataArray::format_location(std::size_t index) const {
  if (!line_numbers) return data::prefix_source(source, format_element_name(name, shape, index));
  const std::size_t width = shape.size() == 2 ? shape[1] : 1;
  const std::string column = format_element_name(name, std::span(shape).subspan(1), index % width);
  return data::prefix_source(source,
                             fmt::format("row {}, column {}", line_numbers->at(index / width), data::quote(column)));
}

std::string DataArray::format_location() const {
  return data::prefix_source(source, (line_numbers ? "column " : "") + data::quote(name));
}

void DataArray::check_shape(std::span<const std::size_t> declared_shape) const {
  if (std::equal(shape.begin(), shape.end(), declared_shape.begin(), declared_shape.end())) return;
  const bool is_declared_empty = std::find(declared_shape.begin(), declared_shape.end(), 0) != declared_shape.end();
  if (std::ranges::count(shape, 0) > 0 && is_declared_empty) return;
  if (is_single(shape) && is_single(declared_shape)) return;
  throw Error(fmt::format("{}: found {}, but its declaration requires {}", format_location(), describe_shape(shape),
                          describe_shape(declared_shape)));
}

}  // namespace lockstep
