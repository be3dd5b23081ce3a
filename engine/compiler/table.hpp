// The memory layout of a kernel: the slot of each stored value, and the packed rows that a loop iterates over.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "compiler/schedule.hpp"

namespace lockstep::compiler {

/// An index into an array of Lanes.
using Slot = std::uint32_t;

struct ConstantSlot {
  Slot slot;
  double value;
};

/// Assigns slots to the inputs, then to the rows of each group in order, then to the constants that lists contain.
/// A slot indexes both the array of values and the array of adjoints.
class SlotAssignment {
 public:
  /// Throws SizeLimitError if the byte offset of a slot would not fit 32 bits.
  SlotAssignment(const Graph& graph, std::span<const ExpressionGroup> groups);

  Slot get_slot(NodeId id) const { return slot_of_node_[id]; }
  std::vector<Slot> get_slots(std::span<const NodeId> ids) const;
  /// The array of adjoints has one further slot, with this index, which holds the sum.
  Slot get_slot_count() const { return slot_count_; }
  const std::vector<ConstantSlot>& get_constants() const { return constants_; }

 private:
  FlatArray<Slot> slot_of_node_;
  Slot slot_count_;
  std::vector<ConstantSlot> constants_;
};

struct Address {
  enum class Space : std::uint8_t {
    kValues,
    kAdjoints,
    /// Scratch memory with one Lanes for each row, starting at slot `index`.
    kTile,
    /// The double at byte `index` of the row, broadcast to all lanes.
    kRow,
  };
  Space space;
  /// For kValues and kAdjoints. If true, every row uses slot `index`. If false, byte `index` of the row holds the byte
  /// offset of that row's slot.
  bool is_fixed;
  std::uint32_t index;

  Address get_adjoint() const { return {Space::kAdjoints, is_fixed, index}; }
};

/// The rows of a group as its loops read them. A column that is equal in all rows is not stored.
struct Table {
  /// `ranges` is the schedule of `group`.
  Table(const ExpressionGroup& group, const SlotAssignment& slots, std::span<const RowRange> ranges);

  const std::byte* get_row(std::size_t row) const { return bytes.data() + row * row_stride; }
  template <class T>
  T read_cell(std::size_t row, std::uint32_t byte_offset) const {
    T cell;
    std::memcpy(&cell, get_row(row) + byte_offset, sizeof(T));
    return cell;
  }

  std::vector<std::byte> bytes;
  std::size_t row_count;
  std::size_t row_stride = 0;
  std::vector<Address> operands;
  /// Empty for a column that is equal in all rows.
  std::vector<std::optional<Address>> constants;
  Address result{};
  /// In a recurrence, the operand column that within each range is the previous row's result.
  std::optional<std::size_t> carried_column;
};

}  // namespace lockstep::compiler
