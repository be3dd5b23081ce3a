// Assigning slots and packing rows.
#include "compiler/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/size_limit.hpp"
#include "simd/lanes.hpp"

namespace lockstep::compiler {
namespace {

constexpr Slot kMaxSlotCount = (std::uint64_t{1} << 32) / sizeof(simd::Lanes) - 1;

template <class GetCell>
bool is_uniform_column(std::size_t row_count, GetCell get_cell) {
  for (std::size_t row = 1; row < row_count; ++row) {
    if (get_cell(row) != get_cell(0)) return false;
  }
  return true;
}

bool is_carried_column(const ExpressionGroup& group, std::size_t column, std::span<const RowRange> ranges) {
  for (const RowRange& range : ranges) {
    for (std::size_t row = range.first_row + 1; row < range.first_row + range.row_count; ++row) {
      if (group.operands.get_cell(row, column) != group.roots[row - 1]) return false;
    }
  }
  return true;
}

}  // namespace

SlotAssignment::SlotAssignment(const Graph& graph, std::span<const ExpressionGroup> groups)
    : slot_of_node_(graph.size()), slot_count_(0) {
  for (NodeId id = 1; slot_count_ < graph.get_input_count(); ++id) {
    if (graph[id].op == Op::kInput) slot_of_node_[id] = slot_count_++;
  }
  for (const ExpressionGroup& group : groups) {
    if (group.kind == ExpressionGroup::Kind::kTerms) continue;
    for (const NodeId root : group.roots) slot_of_node_[root] = slot_count_++;
  }
  const auto assign_constants = [&](std::uint32_t list_index) {
    for (const NodeId id : graph.get_list(list_index)) {
      if (graph[id].op != Op::kConstant || slot_of_node_[id] != 0) continue;
      slot_of_node_[id] = slot_count_++;
      constants_.push_back({slot_of_node_[id], graph[id].get_constant()});
    }
  };
  for (const ExpressionGroup& group : groups) {
    if (!group.has_shape()) assign_constants(group.array_node.get_list_index());
    for (const ShapeNode& node : group.shape) {
      if (node.kind == ShapeNode::Kind::kProductColumn) assign_constants(node.list_index);
    }
  }
  if (slot_count_ > kMaxSlotCount) {
    throw graph::SizeLimitError(
        fmt::format("the model stores {} intermediate values, and the limit is {}", slot_count_, kMaxSlotCount));
  }
}

std::vector<Slot> SlotAssignment::get_slots(std::span<const NodeId> ids) const {
  std::vector<Slot> slots(ids.size());
  std::ranges::transform(ids, slots.begin(), [&](NodeId id) { return slot_of_node_[id]; });
  return slots;
}

Table::Table(const ExpressionGroup& group, const SlotAssignment& slots, std::span<const RowRange> ranges)
    : row_count(group.get_row_count()) {
  const bool is_stored = group.kind == ExpressionGroup::Kind::kStored;
  const auto allocate_cell = [&](std::size_t size) {
    return static_cast<std::uint32_t>(std::exchange(row_stride, row_stride + size));
  };
  const auto allocate_slot_column = [&](auto get_node) {
    const bool is_fixed = is_uniform_column(row_count, get_node);
    return Address{Address::Space::kValues, is_fixed,
                   is_fixed ? slots.get_slot(get_node(0)) : allocate_cell(sizeof(std::uint32_t))};
  };
  constants.resize(group.constants.column_count);
  for (std::size_t k = 0; k < constants.size(); ++k) {
    const auto get_bits = [&](std::size_t row) {
      return std::bit_cast<std::uint64_t>(group.constants.get_cell(row, k));
    };
    if (!is_uniform_column(row_count, get_bits)) {
      constants[k] = Address{Address::Space::kRow, false, allocate_cell(sizeof(double))};
    }
  }
  for (std::size_t k = 0; k < group.operands.column_count; ++k) {
    operands.push_back(allocate_slot_column([&](std::size_t row) { return group.operands.get_cell(row, k); }));
    if (is_stored && ranges.size() < row_count && !operands.back().is_fixed && is_carried_column(group, k, ranges)) {
      carried_column = k;
    }
  }
  result = is_stored ? allocate_slot_column([&](std::size_t row) { return group.roots[row]; })
                     : Address{Address::Space::kAdjoints, true, slots.get_slot_count()};

  bytes.resize(row_count * row_stride);
  for (std::size_t row = 0; row < row_count; ++row) {
    poll_cancellation(row);
    const auto write_cell = [&](Address address, auto cell) {
      if (!address.is_fixed) std::memcpy(&bytes[row * row_stride + address.index], &cell, sizeof cell);
    };
    const auto get_offset = [&](NodeId id) {
      return static_cast<std::uint32_t>(slots.get_slot(id) * sizeof(simd::Lanes));
    };
    for (std::size_t k = 0; k < constants.size(); ++k) {
      if (const std::optional<Address>& address = constants[k]) write_cell(*address, group.constants.get_cell(row, k));
    }
    for (std::size_t k = 0; k < operands.size(); ++k)
      write_cell(operands[k], get_offset(group.operands.get_cell(row, k)));
    if (is_stored) write_cell(result, get_offset(group.roots[row]));
  }
}

}  // namespace lockstep::compiler
