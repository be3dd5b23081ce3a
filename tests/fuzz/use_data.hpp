// The property that all fuzzers of data readers check.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <lockstep/data.hpp>
#include <lockstep/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::testing {

inline std::string_view view_as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// Looks up the variables that the seed inputs define. Each must throw Error or have as many values as its shape.
template <class Read>
void read_and_use(Read read) try {
  // A small file can validly describe a huge array, which a program would have to declare.
  constexpr double kMaxElementCount = 1e5;
  const Data data = read();
  data.get_table_row_count();
  const std::vector<std::string> declared = {"N", "x", "y", "X", "t.1"};
  for (const std::string& name : declared) {
    try {
      double element_count = 1;
      if (const DataArray* array = data.peek(name, declared)) {
        for (const std::size_t extent : array->shape) element_count *= static_cast<double>(extent);
      }
      if (element_count > kMaxElementCount) continue;
      const DataArray& array = data.at(name, declared);
      if (array.values.empty() ? element_count > 0 : element_count != static_cast<double>(array.values.size()))
        std::abort();
      if (!array.values.empty()) array.format_location(array.values.size() - 1);
    } catch (const Error&) {  // An Error is a valid outcome.
    }
  }
} catch (const Error&) {  // Likewise.
}

}  // namespace lockstep::testing
