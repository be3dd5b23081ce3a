// Decodes any bytes as text, and reads it as a table.
#include "io/data/text.hpp"
#include "use_data.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace lockstep;
  const std::string_view text = testing::view_as_text(bytes, size);
  testing::read_and_use([&] { return Data::from_table(data::decode_text(text, "fuzz.csv"), "fuzz.csv"); });
  return 0;
}
