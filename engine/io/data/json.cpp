// The reader of Stan's JSON: nested lists are arrays, and objects are tuples.
#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "core/cancellation.hpp"
#include "io/data/readers.hpp"
#include "io/data/text.hpp"
#include "lockstep/error.hpp"

namespace lockstep::data {
namespace {

constexpr std::size_t kMaxNesting = 64;
/// Every member's name repeats the keys above it, so longer keys would make memory quadratic in the size of the file.
constexpr std::size_t kMaxKeyLength = 256;

/// All items of a list share one node, so the tree of nodes is the type of the document, with the values at its leaves.
struct Node {
  enum class Kind : std::uint8_t { kUnseen, kNumber, kList, kObject };
  Kind kind = Kind::kUnseen;
  std::vector<double> values;
  std::optional<std::size_t> length;
  Node* item = nullptr;
  std::vector<std::pair<std::string, Node*>> members;
  std::map<std::string, Node*, std::less<>> member_by_key;
  /// The id of the last object that contained this member.
  std::size_t last_object_id = 0;
  std::string problem;
};

class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  TreeBuilder() : next_(&nodes_.emplace_back()) {}
  Node& root() { return nodes_.front(); }

  // RapidJSON's handler interface.
  bool Null() { return add_unreadable("null"); }
  bool Bool(bool value) { return add_number(value ? 1 : 0); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const auto value = parse_number({text, size});
    return value ? add_number(*value) : add_unreadable(quote({text, size}));
  }
  bool StartArray() {
    Node& list = begin_value(Node::Kind::kList);
    if (list.item == nullptr) list.item = &nodes_.emplace_back();
    next_ = list.item;
    stack_.push_back({.node = &list, .is_list = true});
    return stack_.size() <= kMaxNesting;
  }
  bool EndArray(rapidjson::SizeType length) {
    Node& list = end_container();
    if (list.length && *list.length != length && list.problem.empty()) {
      list.problem = fmt::format("it is ragged: {} has {} values, but those before it have {}", format_path(), length,
                                 *list.length);
    }
    list.length = length;
    return true;
  }
  bool StartObject() {
    stack_.push_back({.node = &begin_value(Node::Kind::kObject), .object_id = ++object_count_});
    return stack_.size() <= kMaxNesting;
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    OpenContainer& object = stack_.back();
    const auto [found, is_new] = object.node->member_by_key.try_emplace({text, size});
    if (is_new) {
      found->second = &nodes_.emplace_back();
      object.node->members.emplace_back(*found);
    }
    object.key = found->first;
    next_ = found->second;
    if (std::exchange(next_->last_object_id, object.object_id) == object.object_id)
      next_->problem = "it is given twice";
    return true;
  }
  bool EndObject(rapidjson::SizeType /*member_count*/) {
    end_container();
    return true;
  }

 private:
  struct OpenContainer {
    Node* node = nullptr;
    bool is_list = false;
    std::size_t item_count = 0;
    std::size_t object_id = 0;
    std::string_view key;
  };

  Node& begin_value(Node::Kind kind) {
    if (++value_count_ % kCancellationInterval == 0) core::check_cancellation();
    if (!stack_.empty()) ++stack_.back().item_count;
    Node& node = *next_;
    if (node.kind == Node::Kind::kUnseen) node.kind = kind;
    if (node.kind != kind && node.problem.empty()) {
      node.problem = fmt::format("it is ragged: {} is not nested like the values before it", format_path());
    }
    return node;
  }
  Node& end_container() {
    Node& node = *stack_.back().node;
    stack_.pop_back();
    if (!stack_.empty()) next_ = stack_.back().node->item;
    return node;
  }
  bool add_number(double value) {
    begin_value(Node::Kind::kNumber).values.push_back(value);
    return true;
  }
  bool add_unreadable(const std::string& what) {
    Node& node = begin_value(Node::Kind::kNumber);
    if (node.problem.empty()) node.problem = fmt::format("{} is {}, which is not a number", format_path(), what);
    return true;
  }
  /// The path of the current value, such as `t[2].1`.
  std::string format_path() const {
    std::string path;
    for (const OpenContainer& level : stack_) {
      if (!level.is_list) {
        path += fmt::format("{}{}", path.empty() ? "" : ".", level.key.substr(0, kMaxKeyLength));
      } else if (path.ends_with(']')) {
        path.pop_back();
        path += fmt::format(",{}]", level.item_count);
      } else {
        path += fmt::format("[{}]", level.item_count);
      }
    }
    return path;
  }

  std::deque<Node> nodes_;
  std::vector<OpenContainer> stack_;
  Node* next_;
  std::size_t object_count_ = 0;
  std::size_t value_count_ = 0;
};

/// Adds an array for each leaf below `node`. `array` holds the name and the shape accumulated above `node`.
void collect_leaves(Node& node, DataArray array, ParsedSource& parsed) {
  if (!node.problem.empty() && array.error_message.empty()) array.error_message = node.problem;
  if (node.kind == Node::Kind::kList) {
    array.shape.push_back(node.length.value_or(0));
    collect_leaves(*node.item, std::move(array), parsed);
  } else if (node.kind == Node::Kind::kObject) {
    if (array.name.size() > kMaxKeyLength) return;
    for (const auto& [key, member] : node.members) {
      DataArray member_array = array;
      member_array.name += (member_array.name.empty() ? "" : ".") + key;
      collect_leaves(*member, std::move(member_array), parsed);
    }
  } else {
    array.values = std::move(node.values);
    std::size_t size = 1;
    for (const std::size_t extent : array.shape) size *= extent;
    if (array.error_message.empty() && size != array.values.size())
      array.error_message = "it is missing from some items of the list";
    if (!array.error_message.empty()) array.error_message = array.format_location() + ": " + array.error_message;
    parsed.add(std::move(array));
  }
}

}  // namespace

ParsedSource read_json(std::string_view text, const std::string& source) {
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  TreeBuilder builder;
  rapidjson::MemoryStream stream(text.data(), text.size());
  const std::string location = source.empty() ? "JSON" : source;
  if (const auto result = rapidjson::Reader().Parse<kFlags>(stream, builder); result.IsError()) {
    const std::string_view before = text.substr(0, result.Offset());
    const std::string cause = result.Code() == rapidjson::kParseErrorTermination
                                  ? fmt::format("It is nested more than {} deep.", kMaxNesting)
                                  : rapidjson::GetParseError_En(result.Code());
    throw Error(fmt::format("{}, line {}, column {}: cannot read the JSON at {}. {}", location,
                            std::count(before.begin(), before.end(), '\n') + 1, before.size() - before.rfind('\n'),
                            before.size() < text.size() ? quote(text.substr(before.size())) : "its end", cause));
  }
  ParsedSource parsed;
  Node& root = builder.root();
  collect_leaves(root, {.source = source, .is_column = root.kind == Node::Kind::kList}, parsed);
  if (root.kind != Node::Kind::kObject && !parsed.entries.empty() && parsed.entries.front()->array().name.empty()) {
    throw Error(location + R"(: the values have no names; write an object such as {"N": 2, "y": [0.5, 1.5]})");
  }
  return parsed;
}

}  // namespace lockstep::data
