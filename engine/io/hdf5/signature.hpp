// Recognises an HDF5 file without the library.
#pragma once

#include <filesystem>
#include <string_view>

namespace lockstep::hdf5 {

/// The first bytes of the superblock.
inline constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";

/// Whether `path` is a regular file with the signature at its start or after a user block.
bool has_signature(const std::filesystem::path& path);

}  // namespace lockstep::hdf5
