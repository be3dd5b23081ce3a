// Reads any text as JSON and as a setting.
#include "use_data.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace lockstep;
  const std::string_view text = testing::view_as_text(bytes, size);
  testing::read_and_use([&] { return Data::from_json(text, "fuzz.json"); });
  testing::read_and_use([&] { return Data().assign(text); });
  return 0;
}
