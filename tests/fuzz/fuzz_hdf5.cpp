// Reads corrupted HDF5 files as data.
#include <filesystem>
#include <fstream>
#include <random>

#include "io/hdf5/signature.hpp"
#include "support/temporary_directory.hpp"
#include "use_data.hpp"

// HDF5 refers to objects by address, so this overwrites bytes and never inserts any. It starts at a non-zero byte,
// since most of a small file is padding.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t /*max_size*/,
                                               unsigned seed) {
  constexpr std::size_t kFirstIndex = lockstep::hdf5::kSignature.size();
  constexpr std::size_t kMaxDistance = 8;
  if (size <= kFirstIndex + kMaxDistance) return size;
  std::minstd_rand random(seed);
  const auto draw_index = [&] { return kFirstIndex + random() % (size - kFirstIndex - kMaxDistance); };
  std::size_t index = draw_index();
  for (std::size_t attempt = 0; attempt < size && bytes[index] == 0; ++attempt) index = draw_index();
  index += random() % kMaxDistance;
  bytes[index] = static_cast<std::uint8_t>(random() % 2 == 0 ? random() : bytes[index] ^ (1U << random() % 8));
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace lockstep;
  const std::string_view text = testing::view_as_text(bytes, size);
  if (!text.starts_with(hdf5::kSignature)) return 0;
  static const testing::TemporaryDirectory directory;
  const std::filesystem::path path = directory / "fuzz.h5";
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << text;
  testing::read_and_use([&] { return Data::read(path); });
  return 0;
}
