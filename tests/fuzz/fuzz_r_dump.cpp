// Reads any text as R's dump format.
#include "use_data.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace lockstep;
  const std::string_view text = testing::view_as_text(bytes, size);
  testing::read_and_use([&] { return Data::from_r_dump(text, "fuzz.R"); });
  return 0;
}
