// Instruction selection and allocation of temporaries for the interpreter.
#include "backend/bytecode.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/cost.hpp"
#include "simd/lanes.hpp"

namespace lockstep::backend {

using compiler::Slot;
using graph::Node;
using graph::NodeId;
using graph::Op;

namespace {

/// An instruction waits about ten cycles for the one that it depends on, so independent rows are interleaved.
constexpr std::size_t kInterleavedRowCount = 8;
/// One bank of temporaries for each interleaved row, and one for the preamble.
constexpr std::size_t kBankCount = kInterleavedRowCount + 1;
/// The counted cost of dispatching an instruction, and of its loads and store.
constexpr double kInstructionOverhead = 3;

Opcode select_opcode(Op op) {
  switch (op) {
    case Op::kTerm: return Opcode::kCopy;
    case Op::kNeg: return Opcode::kNeg;
    case Op::kAbs: return Opcode::kAbs;
    case Op::kSqrt: return Opcode::kSqrt;
    case Op::kSquare: return Opcode::kSquare;
    case Op::kFloor: return Opcode::kFloor;
    case Op::kExp: return Opcode::kExp;
    case Op::kLog: return Opcode::kLog;
    case Op::kNot: return Opcode::kNot;
    case Op::kAdd: return Opcode::kAdd;
    case Op::kSub: return Opcode::kSub;
    case Op::kMul: return Opcode::kMul;
    case Op::kDiv: return Opcode::kDiv;
    case Op::kMin: return Opcode::kMin;
    case Op::kMax: return Opcode::kMax;
    case Op::kLess: return Opcode::kLess;
    case Op::kLessEqual: return Opcode::kLessEqual;
    case Op::kEqual: return Opcode::kEqual;
    case Op::kAnd: return Opcode::kAnd;
    case Op::kOr: return Opcode::kOr;
    case Op::kSelect: return Opcode::kSelect;
    case Op::kApply: return Opcode::kApply;
    case Op::kApplyWhere: return Opcode::kApplyWhere;
    // Leaves are slots, and a loop has no array operations.
    case Op::kInput:
    case Op::kConstant:
    case Op::kDot:
    case Op::kCall:
    case Op::kOutput: break;
  }
  throw_unexpected_op(op);
}

void append_instruction(const Instruction& instruction, Bytecode& bytecode) {
  if (!bytecode.empty()) {
    Instruction& last = bytecode.back();
    last.is_repeated = last.opcode == instruction.opcode &&
                       (last.opcode != Opcode::kAccumulate || last.destination == instruction.destination);
  }
  bytecode.push_back(instruction);
}

}  // namespace

/// What the rows of one range have in common.
struct BytecodeWriter::LoopPlan {
  LoopPlan(const compiler::Loop& loop, const compiler::Table& table, compiler::OutputMask requested,
           std::size_t row_count)
      : loop(loop),
        table(table),
        requested(requested),
        has_preamble(row_count > 1),
        use_counts(loop.graph.size()),
        addition_counts(loop.graph.size()),
        slots(loop.graph.size()) {
    const graph::Graph& graph = loop.graph;
    for (NodeId id = 1; id < graph.size(); ++id) {
      if (loop.required_for[id] == 0) continue;
      const Node& node = graph[id];
      for (const NodeId operand : graph.get_operands(node)) ++use_counts[operand];
      if (node.op != Op::kAdd) continue;
      const NodeId product = node.operands[graph[node.operands[1]].op == Op::kMul ? 1 : 0];
      addition_counts[product] += is_hoisted(product) == is_hoisted(id);
    }
    for (const compiler::Sink& sink : loop.sinks) {
      ++use_counts[sink.node];
      addition_counts[sink.node] += sink.accumulates;
    }
  }

  /// Whether node `id` is computed once, before the rows.
  bool is_hoisted(NodeId id) const { return has_preamble && loop.is_invariant[id]; }

  /// Whether node `id` is a product whose only use is an addition, which then computes it. A product that both the
  /// value and the gradient need is not fused, so that the value does not depend on what else is requested.
  bool is_fused(NodeId id) const {
    return loop.graph[id].op == Op::kMul && use_counts[id] == 1 && addition_counts[id] == 1 &&
           loop.required_for[id] != compiler::kValueAndGradient && !loop.is_exact;
  }

  Instruction make_addition(Slot destination, NodeId summand, Slot other_summand) const {
    const Node& node = loop.graph[summand];
    return is_fused(summand) ? Instruction{Opcode::kMultiplyAdd,
                                           destination,
                                           {slots[node.operands[0]], slots[node.operands[1]], other_summand}}
                             : Instruction{Opcode::kAdd, destination, {slots[summand], other_summand}};
  }

  /// Appends `instruction`, which costs as much as `op`, to `code`.
  void add_instruction(const Instruction& instruction, Op op, Bytecode& code) {
    code.push_back(instruction);
    cost += kInstructionOverhead + compiler::get_op_cost(op);
  }

  const compiler::Loop& loop;
  const compiler::Table& table;
  compiler::OutputMask requested;
  bool has_preamble;
  std::vector<int> use_counts;
  /// For each node, the additions that could fuse it.
  std::vector<int> addition_counts;
  /// The slot of each node in the row being written.
  std::vector<Slot> slots;
  double cost = 0;
};

BytecodeWriter::BytecodeWriter(Slot value_count, std::span<const compiler::ConstantSlot> constants)
    : layout_{.first_value_slot = value_count + 1, .slot_count = 2 * value_count + 1} {
  for (const auto& [slot, value] : constants) layout_.constants.push_back({layout_.first_value_slot + slot, value});
}

double BytecodeWriter::write_rows(const compiler::Loop& loop, const compiler::Table& table,
                                  const compiler::RowRange& range, compiler::OutputMask requested, Bytecode& bytecode) {
  LoopPlan plan(loop, table, requested, range.row_count);
  for (const Instruction& instruction : write_nodes(plan, range.first_row, true, kBankCount - 1)) {
    append_instruction(instruction, bytecode);
  }
  const std::size_t batch_size = range.has_loop_carried_dependence ? 1 : kInterleavedRowCount;
  for (std::size_t first = 0; first < range.row_count; first += batch_size) {
    std::vector<Bytecode> batch;
    for (std::size_t i = first; i < std::min(first + batch_size, range.row_count); ++i) {
      const std::size_t row = range.first_row + (loop.is_reverse ? range.row_count - 1 - i : i);
      batch.push_back(write_nodes(plan, row, false, batch.size()));
      write_sinks(plan, row, batch.back());
    }
    for (std::size_t i = 0; i < batch.front().size(); ++i) {
      for (const Bytecode& row_code : batch) append_instruction(row_code[i], bytecode);
    }
  }
  return plan.cost;
}

Bytecode BytecodeWriter::write_nodes(LoopPlan& plan, std::size_t row, bool is_preamble, std::size_t bank) {
  const compiler::Loop& loop = plan.loop;
  std::vector<Slot>& slots = plan.slots;
  Bytecode code;
  std::size_t temporary_count = 0;
  for (NodeId id = 1; id < loop.graph.size(); ++id) {
    const Node& node = loop.graph[id];
    if ((loop.required_for[id] & plan.requested) == 0 || plan.is_hoisted(id) != is_preamble || plan.is_fused(id))
      continue;
    if (node.op == Op::kInput) {
      slots[id] = resolve_address(loop.sources[node.get_input_index()], plan.table, row);
      continue;
    }
    if (node.op == Op::kConstant) {
      slots[id] = intern_constant(node.get_constant());
      continue;
    }
    slots[id] = intern_temporary(bank + kBankCount * temporary_count++);
    Instruction instruction{
        select_opcode(node.op), slots[id], {slots[node.operands[0]], slots[node.operands[1]], slots[node.operands[2]]}};
    if (has_function(node.op)) instruction.function = loop.graph.get_function(node).value;
    if (node.op == Op::kAdd) {
      const int fused_index = plan.is_fused(node.operands[1]) ? 1 : 0;
      instruction = plan.make_addition(slots[id], node.operands[fused_index], slots[node.operands[1 - fused_index]]);
    }
    plan.add_instruction(instruction, node.op, code);
  }
  return code;
}

void BytecodeWriter::write_sinks(LoopPlan& plan, std::size_t row, Bytecode& code) {
  for (const compiler::Sink& sink : plan.loop.sinks) {
    if ((sink.required_for & plan.requested) == 0) continue;
    const Slot destination = resolve_address(sink.address, plan.table, row);
    const Slot source = plan.slots[sink.node];
    const bool is_last_result =
        !code.empty() && code.back().destination == source && get_arity(plan.loop.graph[sink.node].op) > 0;
    if (sink.accumulates) {
      Instruction addition = plan.make_addition(destination, sink.node, destination);
      if (sink.address.is_fixed) {
        const Slot factor = addition.opcode == Opcode::kMultiplyAdd ? addition.sources[1] : intern_constant(1);
        addition = {Opcode::kAccumulate, destination, {addition.sources[0], factor}};
      }
      plan.add_instruction(addition, Op::kAdd, code);
    } else if (is_last_result && plan.use_counts[sink.node] == 1) {
      code.back().destination = destination;
    } else {
      plan.add_instruction({Opcode::kCopy, destination, {source}}, Op::kTerm, code);
    }
  }
}

Slot BytecodeWriter::resolve_address(const compiler::Address& address, const compiler::Table& table, std::size_t row) {
  using Space = compiler::Address::Space;
  if (address.space == Space::kRow) return intern_constant(table.read_cell<double>(row, address.index));
  const Slot slot =
      address.is_fixed ? address.index : table.read_cell<std::uint32_t>(row, address.index) / sizeof(simd::Lanes);
  return address.space == Space::kValues ? layout_.first_value_slot + slot : slot;
}

Slot BytecodeWriter::intern_constant(double value) {
  const auto [entry, is_new] =
      constant_slot_by_bits_.try_emplace(std::bit_cast<std::uint64_t>(value), layout_.slot_count);
  if (is_new) layout_.constants.push_back({layout_.slot_count++, value});
  return entry->second;
}

Slot BytecodeWriter::intern_temporary(std::size_t index) {
  if (index >= temporary_slots_.size()) temporary_slots_.resize(index + 1);
  if (temporary_slots_[index] == 0) temporary_slots_[index] = layout_.slot_count++;
  return temporary_slots_[index];
}

}  // namespace lockstep::backend
