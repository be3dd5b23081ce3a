// The archives that write and read MessagePack.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>

#include "serialisation/msgpack_io.hpp"

namespace lockstep::serialisation {
namespace {

/// A MessagePack bin holds less than 4 GiB, so a blob is an array of bins of at most this many bytes.
constexpr std::size_t kMaxBinSize = std::size_t{1} << 30;

template <class Unsigned>
void store_big_endian(Unsigned value, std::byte* destination) {
  for (std::size_t i = sizeof value; i > 0; --i, value >>= 8) destination[i - 1] = static_cast<std::byte>(value);
}

class MessagePackWriter final : public Archive {
 public:
  Bytes take_bytes() && { return std::move(stream_.bytes); }

  bool is_reading() const override { return false; }
  void require(bool is_valid) const override {
    if (!is_valid) throw std::logic_error("a value to be serialised violates its own invariant");
  }

 private:
  /// A map whose header is completed by `end_structure`.
  struct OpenMap {
    std::size_t count_offset = 0;
    std::uint32_t field_count = 0;
  };

  void transfer_scalar(bool& value) override { value ? packer_.pack_true() : packer_.pack_false(); }
  void transfer_scalar(std::uint64_t& value) override { packer_.pack_fix_uint64(value); }
  void transfer_scalar(double& value) override { pack_float64(stream_, value); }
  void transfer_scalar(std::string& value) override { pack_string(stream_, value); }

  void transfer_blob(std::span<const std::byte> bytes, const std::function<void*(std::size_t)>& /*allocate*/) override {
    begin_array((bytes.size() + kMaxBinSize - 1) / kMaxBinSize);
    for (std::size_t offset = 0; offset < bytes.size(); offset += kMaxBinSize) {
      const auto size = static_cast<std::uint32_t>(std::min(kMaxBinSize, bytes.size() - offset));
      packer_.pack_bin(size).pack_bin_body(reinterpret_cast<const char*>(&bytes[offset]), size);
    }
  }

  bool transfer_presence(bool is_present) override {
    if (!is_present) packer_.pack_nil();
    return is_present;
  }

  void begin_structure() override {
    packer_.pack_map(std::numeric_limits<std::uint32_t>::max());
    open_maps_.push_back({stream_.bytes.size() - sizeof(std::uint32_t)});
  }

  void end_structure() override {
    store_big_endian(open_maps_.back().field_count, &stream_.bytes[open_maps_.back().count_offset]);
    open_maps_.pop_back();
  }

  bool has_field(std::string_view /*key*/) const override { return false; }

  bool begin_field(std::string_view key) override {
    ++open_maps_.back().field_count;
    pack_string(stream_, key);
    return true;
  }

  std::size_t begin_array(std::size_t element_count) override {
    require(std::in_range<std::uint32_t>(element_count));
    packer_.pack_array(static_cast<std::uint32_t>(element_count));
    return element_count;
  }

  void begin_element(std::size_t /*index*/) override {}
  void end_child() override {}

  ByteStream stream_;
  msgpack::packer<ByteStream> packer_{stream_};
  std::vector<OpenMap> open_maps_;
};

class MessagePackReader final : public Archive {
 public:
  MessagePackReader(const msgpack::object& root, MissingField missing_field)
      : path_{{&root, {}}}, missing_field_(missing_field) {}

  bool is_reading() const override { return true; }
  void require(bool is_valid) const override {
    if (is_valid) return;
    const std::string_view key = path_.back().key;
    throw DecodeError(key.empty() ? "the record is damaged" : fmt::format("the record of '{}' is damaged", key));
  }

 private:
  /// A value, and the key of the innermost field that contains it.
  struct Node {
    const msgpack::object* value;
    std::string_view key;
  };

  const msgpack::object& get_current() const { return *path_.back().value; }

  const msgpack::object::union_type& get_current(msgpack::type::object_type expected_type) const {
    require(get_current().type == expected_type);
    return get_current().via;
  }

  const msgpack::object* find_field(std::string_view key) const {
    const msgpack::object_map& map = get_current(msgpack::type::MAP).map;
    for (const msgpack::object_kv& entry : std::span(map.ptr, map.size)) {
      require(entry.key.type == msgpack::type::STR);
      if (std::string_view(entry.key.via.str.ptr, entry.key.via.str.size) == key) return &entry.val;
    }
    return nullptr;
  }

  void transfer_scalar(bool& value) override { value = get_current(msgpack::type::BOOLEAN).boolean; }
  void transfer_scalar(std::uint64_t& value) override { value = get_current(msgpack::type::POSITIVE_INTEGER).u64; }

  void transfer_scalar(double& value) override {
    // JSON does not distinguish a whole number from an integer.
    const bool is_integer = get_current().type == msgpack::type::POSITIVE_INTEGER;
    value = is_integer ? static_cast<double>(get_current().via.u64) : get_current(msgpack::type::FLOAT64).f64;
  }

  void transfer_scalar(std::string& value) override {
    const msgpack::object_str& text = get_current(msgpack::type::STR).str;
    value = std::string_view(text.ptr, text.size);
  }

  void transfer_blob(std::span<const std::byte> /*bytes*/, const std::function<void*(std::size_t)>& allocate) override {
    const msgpack::object_array& array = get_current(msgpack::type::ARRAY).array;
    const std::span bins(array.ptr, array.size);
    std::size_t byte_count = 0;
    for (const msgpack::object& bin : bins) {
      require(bin.type == msgpack::type::BIN);
      byte_count += bin.via.bin.size;
    }
    auto* destination = static_cast<char*>(allocate(byte_count));
    for (const msgpack::object& bin : bins) destination = std::copy_n(bin.via.bin.ptr, bin.via.bin.size, destination);
  }

  bool transfer_presence(bool /*is_present*/) override { return get_current().type != msgpack::type::NIL; }

  void begin_structure() override { require(get_current().type == msgpack::type::MAP); }
  void end_structure() override {}
  bool has_field(std::string_view key) const override { return find_field(key) != nullptr; }

  bool begin_field(std::string_view key) override {
    const msgpack::object* value = find_field(key);
    if (value != nullptr) {
      path_.push_back({value, key});
    } else if (missing_field_ == MissingField::kThrow) {
      throw DecodeError(fmt::format("the record of '{}' is missing", key));
    }
    return value != nullptr;
  }

  std::size_t begin_array(std::size_t /*element_count*/) override {
    return get_current(msgpack::type::ARRAY).array.size;
  }

  void begin_element(std::size_t index) override {
    path_.push_back({&get_current().via.array.ptr[index], path_.back().key});
  }

  void end_child() override { path_.pop_back(); }

  /// From the root to the current value.
  std::vector<Node> path_;
  MissingField missing_field_;
};

}  // namespace

void pack_string(ByteStream& stream, std::string_view text) {
  const auto size = static_cast<std::uint32_t>(text.size());
  msgpack::packer<ByteStream>(stream).pack_str(size).pack_str_body(text.data(), size);
}

void pack_float64(ByteStream& stream, double value) {
  constexpr std::byte kFloat64Tag{0xcb};
  std::byte encoded[1 + sizeof value] = {kFloat64Tag};
  store_big_endian(std::bit_cast<std::uint64_t>(value), &encoded[1]);
  stream.write(reinterpret_cast<const char*>(encoded), sizeof encoded);
}

msgpack::object_handle parse_message_pack(std::span<const std::byte> bytes) {
  // No container has more elements than the input has bytes, so a damaged length cannot exhaust memory.
  const std::size_t size = bytes.size();
  const msgpack::unpack_limit limit(size, size, size, size, 0, kMaxNestingDepth);
  const auto refer_to_input = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  try {
    std::size_t offset = 0;
    msgpack::object_handle handle =
        msgpack::unpack(reinterpret_cast<const char*>(bytes.data()), size, offset, refer_to_input, nullptr, limit);
    if (offset != size) throw DecodeError(fmt::format("the record has {} trailing bytes", size - offset));
    return handle;
  } catch (const msgpack::unpack_error& error) {
    throw DecodeError(fmt::format("the record is truncated or damaged ({})", error.what()));
  }
}

Bytes write_message_pack(const Transfer& transfer) {
  MessagePackWriter writer;
  transfer(writer);
  return std::move(writer).take_bytes();
}

void read_message_pack(std::span<const std::byte> bytes, MissingField missing_field, const Transfer& transfer) {
  const msgpack::object_handle handle = parse_message_pack(bytes);
  MessagePackReader reader(handle.get(), missing_field);
  transfer(reader);
}

}  // namespace lockstep::serialisation
