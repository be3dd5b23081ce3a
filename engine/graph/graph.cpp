// Storing and interning nodes.
#include "graph/graph.hpp"

#include <algorithm>
#include <lockstep/error.hpp>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/cancellation.hpp"
#include "graph/size_limit.hpp"

namespace lockstep::graph {
namespace {

thread_local Graph* recorded_graph = nullptr;

constexpr std::size_t kInitialBucketCount = 64;
constexpr std::size_t kDatumPageSize = 1024;

}  // namespace

void throw_unexpected_op(Op op) {
  throw std::logic_error("unexpected graph operation " + std::to_string(static_cast<int>(op)));
}

Graph::Graph() : buckets_(kInitialBucketCount) { append(Node::make_constant(0)); }

Real Graph::add_input() { return {kNaN, append({Op::kInput, 0, {input_count_++}}), 0}; }

Real Graph::add_input(double value) {
  follows_point_ = true;
  return {value, add_input().node_, 0};
}

Real Graph::get_real(NodeId id) const {
  const Node& node = nodes_[id];
  return node.op == Op::kConstant ? Real(node.get_constant(), 0, node.get_origin()) : Real(kNaN, id, 0);
}

NodeId Graph::intern_real(Real x) {
  if (!x.is_known()) return x.node_;
  const Node constant = Node::make_constant(x.value_, x.origin_);
  if (const auto identity = get_datum_identity(x)) {
    NodeId& id = find_datum_node(*identity);
    if (id == 0) id = append(constant);
    if (nodes_[id] == constant) return id;
  }
  return intern_by_hash(constant);
}

NodeId& Graph::find_datum_node(std::uint32_t identity) {
  const std::size_t page = identity / kDatumPageSize;
  if (page >= datum_pages_.size()) datum_pages_.resize(page + 1);
  datum_pages_[page].resize(kDatumPageSize);
  return datum_pages_[page][identity % kDatumPageSize];
}

NodeId Graph::append(const Node& node) {
  if (nodes_.size() % kNodeCheckInterval == kNodeCheckInterval - 1) {
    check_node_count(nodes_.size() + 1);
    core::check_cancellation();
  }
  nodes_.push_back(node);
  first_user_.push_back(0);
  return static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Graph::intern(const Node& node) {
  const NodeId newest = std::max({node.operands[0], node.operands[1], node.operands[2]});
  const NodeId user = first_user_[newest];
  if (user != 0) return nodes_[user] == node ? user : intern_by_hash(node);
  const NodeId id = append(node);
  first_user_[newest] = id;
  return id;
}

NodeId& Graph::find_bucket(const Node& node) {
  const std::uint64_t head =
      std::uint64_t{node.operands[0]} << 32 | node.function_index << 8U | static_cast<unsigned>(node.op);
  const std::uint64_t hash =
      combine_hash(combine_hash(0, head), std::uint64_t{node.operands[1]} << 32 | node.operands[2]);
  for (std::size_t i = hash >> 32;; ++i) {
    NodeId& bucket = buckets_[i & (buckets_.size() - 1)];
    if (bucket == 0 || nodes_[bucket] == node) return bucket;
  }
}

NodeId Graph::intern_by_hash(const Node& node) {
  if (2 * hashed_node_count_ >= buckets_.size()) {
    for (const NodeId id : std::exchange(buckets_, std::vector<NodeId>(4 * buckets_.size()))) {
      if (id != 0) find_bucket(nodes_[id]) = id;
    }
  }
  NodeId& bucket = find_bucket(node);
  if (bucket == 0) {
    bucket = append(node);
    ++hashed_node_count_;
  }
  return bucket;
}

std::uint16_t Graph::intern(const Function& function) {
  const auto found = std::ranges::find(functions_, &function);
  const auto index = static_cast<std::uint16_t>(found - functions_.begin());
  if (found == functions_.end()) functions_.push_back(&function);
  return index;
}

std::uint32_t Graph::intern(std::span<const Real> list) {
  std::vector<NodeId> ids;
  ids.reserve(list.size());
  std::uint64_t hash = 0;
  for (const Real x : list) hash = combine_hash(hash, ids.emplace_back(intern_real(x)));
  const auto [entry, added] = list_by_hash_.try_emplace(hash, lists_.size());
  if (!added && lists_[entry->second] == ids) return entry->second;
  lists_.push_back(std::move(ids));
  return static_cast<std::uint32_t>(lists_.size() - 1);
}

NodeId Graph::append_dot(std::uint32_t list_index, std::span<const Real> coefficients) {
  check_coefficient_count(coefficients_.size() + coefficients.size());
  const auto offset = static_cast<std::uint32_t>(coefficients_.size());
  for (const Real x : coefficients) coefficients_.push_back(x.value());
  return append({Op::kDot, 0, {list_index, offset}});
}

NodeId Graph::intern_call(std::uint32_t list_index, std::shared_ptr<const Routine> routine) {
  for (auto [entry, end] = calls_by_list_.equal_range(list_index); entry != end; ++entry) {
    if (routine->is_equivalent_to(*this->get_routine(nodes_[entry->second]))) return entry->second;
  }
  const auto output_count = static_cast<std::uint32_t>(routine->get_output_count());
  const NodeId call = append({Op::kCall, 0, {list_index, static_cast<std::uint32_t>(routines_.size())}});
  routines_.push_back(std::move(routine));
  calls_by_list_.emplace(list_index, call);
  for (std::uint32_t i = 0; i < output_count; ++i) append({Op::kOutput, 0, {call, i}});
  return call;
}

void Graph::release_intern_tables() {
  first_user_ = FlatArray<NodeId>(nodes_.size());
  buckets_ = std::vector<NodeId>(kInitialBucketCount);
  hashed_node_count_ = 0;
  datum_pages_.clear();
}

Recording::Recording(Graph& graph) : outer_graph_(std::exchange(recorded_graph, &graph)) {}

Recording::~Recording() { recorded_graph = outer_graph_; }

bool Recording::is_active() { return recorded_graph != nullptr; }

Graph& Recording::get_graph() {
  if (recorded_graph == nullptr) throw Error("a traced number was used outside the model definition that made it");
  return *recorded_graph;
}

}  // namespace lockstep::graph
