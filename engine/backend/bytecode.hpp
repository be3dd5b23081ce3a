// The translation of a loop to bytecode, fully unrolled and with every address resolved.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/opcode.hpp"
#include "compiler/loop.hpp"

namespace lockstep::backend {

/// The one array of Lanes that a kernel works on: the adjoints, the sum, the values, and then the temporaries and
/// constants of the bytecode.
struct MemoryLayout {
  compiler::Slot first_value_slot = 0;
  compiler::Slot slot_count = 0;
  std::vector<compiler::ConstantSlot> constants;

  compiler::Slot get_sum_slot() const { return first_value_slot - 1; }
};

class BytecodeWriter {
 public:
  /// The loop program has `value_count` slots, which include `constants`.
  BytecodeWriter(compiler::Slot value_count, std::span<const compiler::ConstantSlot> constants);

  /// Appends to `bytecode` what the rows of `range` compute for the `requested` results. Returns its counted cost.
  double write_rows(const compiler::Loop& loop, const compiler::Table& table, const compiler::RowRange& range,
                    compiler::OutputMask requested, Bytecode& bytecode);

  /// It covers the bytecode written so far.
  const MemoryLayout& get_layout() const { return layout_; }

 private:
  struct LoopPlan;

  /// Translates the nodes that are hoisted out of the rows if `is_preamble`, and otherwise the other nodes of `row`.
  /// Different values of `bank` use disjoint temporaries.
  Bytecode write_nodes(LoopPlan& plan, std::size_t row, bool is_preamble, std::size_t bank);
  /// Appends to `code`, which holds the nodes of `row`.
  void write_sinks(LoopPlan& plan, std::size_t row, Bytecode& code);
  compiler::Slot resolve_address(const compiler::Address& address, const compiler::Table& table, std::size_t row);
  compiler::Slot intern_constant(double value);
  compiler::Slot intern_temporary(std::size_t index);

  MemoryLayout layout_;
  std::vector<compiler::Slot> temporary_slots_;
  std::unordered_map<std::uint64_t, compiler::Slot> constant_slot_by_bits_;
};

}  // namespace lockstep::backend
