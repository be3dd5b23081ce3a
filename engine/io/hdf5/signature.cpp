// Recognises an HDF5 file without the library.
#include "io/hdf5/signature.hpp"

#include <algorithm>
#include <fstream>
#include <string>

#include "core/descriptors.hpp"

namespace lockstep::hdf5 {

bool has_signature(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  core::reserve_standard_descriptors();
  std::ifstream stream(path, std::ios::binary);
  std::string bytes(kSignature.size(), '\0');
  // The size of a user block is a power of two.
  constexpr std::streamoff kMinUserBlockSize = 512;
  for (std::streamoff offset = 0; stream.seekg(offset).read(bytes.data(), std::ssize(bytes));
       offset = std::max(2 * offset, kMinUserBlockSize)) {
    if (bytes == kSignature) return true;
  }
  return false;
}

}  // namespace lockstep::hdf5
