// Conversion between MessagePack and JSON, so that one pair of archives serves both encodings.
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/writer.h>

#include <stdexcept>

#include "serialisation/msgpack_io.hpp"

namespace lockstep::serialisation {
namespace {

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>,
                                     rapidjson::CrtAllocator, rapidjson::kWriteNanAndInfFlag>;

void write_json_value(const msgpack::object& value, JsonWriter& writer) {
  switch (value.type) {
    case msgpack::type::NIL: writer.Null(); return;
    case msgpack::type::BOOLEAN: writer.Bool(value.via.boolean); return;
    case msgpack::type::POSITIVE_INTEGER: writer.Uint64(value.via.u64); return;
    case msgpack::type::FLOAT64: writer.Double(value.via.f64); return;
    case msgpack::type::STR:
      writer.String(value.via.str.size == 0 ? "" : value.via.str.ptr, value.via.str.size);
      return;
    case msgpack::type::ARRAY:
      writer.StartArray();
      for (const msgpack::object& element : std::span(value.via.array.ptr, value.via.array.size))
        write_json_value(element, writer);
      writer.EndArray();
      return;
    case msgpack::type::MAP:
      writer.StartObject();
      for (const msgpack::object_kv& entry : std::span(value.via.map.ptr, value.via.map.size)) {
        write_json_value(entry.key, writer);
        write_json_value(entry.val, writer);
      }
      writer.EndObject();
      return;
    default: throw std::logic_error("JSON cannot hold a blob");
  }
}

void pack_json_value(const rapidjson::Value& value, std::size_t depth, ByteStream& stream) {
  if (depth > kMaxNestingDepth) throw DecodeError(fmt::format("the record is nested over {} deep", kMaxNestingDepth));
  msgpack::packer<ByteStream> packer(stream);
  switch (value.GetType()) {
    case rapidjson::kNullType: packer.pack_nil(); return;
    case rapidjson::kFalseType: packer.pack_false(); return;
    case rapidjson::kTrueType: packer.pack_true(); return;
    case rapidjson::kStringType: pack_string(stream, {value.GetString(), value.GetStringLength()}); return;
    case rapidjson::kNumberType:
      if (value.IsUint64()) {
        packer.pack_uint64(value.GetUint64());
      } else {
        pack_float64(stream, value.GetDouble());
      }
      return;
    case rapidjson::kArrayType:
      packer.pack_array(value.Size());
      for (const rapidjson::Value& element : value.GetArray()) pack_json_value(element, depth + 1, stream);
      return;
    case rapidjson::kObjectType:
      packer.pack_map(value.MemberCount());
      for (const auto& member : value.GetObject()) {
        pack_json_value(member.name, depth + 1, stream);
        pack_json_value(member.value, depth + 1, stream);
      }
      return;
  }
}

}  // namespace

std::string convert_to_json(std::span<const std::byte> message_pack) {
  rapidjson::StringBuffer text;
  JsonWriter writer(text);
  write_json_value(parse_message_pack(message_pack).get(), writer);
  return {text.GetString(), text.GetSize()};
}

Bytes convert_from_json(std::string_view json) {
  constexpr unsigned kFlags =
      rapidjson::kParseNanAndInfFlag | rapidjson::kParseFullPrecisionFlag | rapidjson::kParseIterativeFlag;
  rapidjson::Document document;
  if (document.Parse<kFlags>(json.data(), json.size()).HasParseError()) {
    throw DecodeError(fmt::format("the record is damaged at byte {} of its JSON", document.GetErrorOffset()));
  }
  ByteStream stream;
  pack_json_value(document, 0, stream);
  return std::move(stream.bytes);
}

}  // namespace lockstep::serialisation
