// The parts of an archive that do not depend on the encoding: enumerators, and the header of a document.
#include "serialisation/archive.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::serialisation {
namespace {

struct DocumentHeader {
  std::string format;
  std::uint64_t version = 0;

  void visit_fields(Archive& archive) {
    archive.field("format", format);
    archive.field("version", version);
  }
};

Bytes encode_header(Format format) { return encode(DocumentHeader{std::string(format.name), format.version}); }

}  // namespace

std::size_t Archive::transfer_name(std::span<const std::string_view> names, std::size_t index) {
  std::string name(is_reading() ? std::string_view() : names[index]);
  transfer_scalar(name);
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end());
  return static_cast<std::size_t>(found - names.begin());
}

Bytes write_document(Format format, const Transfer& transfer) {
  return write_message_pack([&](Archive& archive) {
    DocumentHeader header{std::string(format.name), format.version};
    archive.transfer(header);
    transfer(archive);
  });
}

bool has_format(std::span<const std::byte> document, Format format) {
  const Bytes header = encode_header(format);
  return document.size() >= header.size() && std::equal(header.begin(), header.end(), document.begin());
}

std::span<const std::byte> get_document_content(std::span<const std::byte> document, Format format) {
  if (!has_format(document, format)) {
    throw DecodeError(fmt::format("the {} is damaged, or its format is not version {}", format.name, format.version));
  }
  return document.subspan(encode_header(format).size());
}

}  // namespace lockstep::serialisation
