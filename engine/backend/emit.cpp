// One function serves the value, the gradient and both: what only one of them needs is behind a branch in the loop.
// Where the registers hold fewer lanes than a block has, the function passes over the rows once for each part.
#include "backend/emit.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/vector_ir.hpp"
#include "backend/vector_math.hpp"

namespace lockstep::backend {
namespace {

using compiler::Address;
using compiler::Loop;
using compiler::OutputMask;
using compiler::Sink;
using graph::Node;
using graph::NodeId;
using graph::Op;

using ScalarFunction = double (*)(double, double, double);

/// Generated code calls these with three consecutive operands in `x`. The result overwrites the first.
void apply_in_place(ScalarFunction function, double* x, std::size_t lane_count) {
  for (std::size_t i = 0; i < lane_count; ++i) x[i] = function(x[i], x[lane_count + i], x[2 * lane_count + i]);
}
void apply_in_place_where(ScalarFunction function, double* x, std::size_t lane_count) {
  for (std::size_t i = 0; i < lane_count; ++i)
    x[i] = x[2 * lane_count + i] != 0 ? function(x[i], x[lane_count + i], 0) : 0;
}

class LoopEmitter {
 public:
  LoopEmitter(const Loop& loop, int vector_width, int register_count)
      : loop_(loop),
        ir_(vector_width, register_count, !loop.is_exact),
        values_(loop.graph.size()),
        register_values_(loop.sinks.size()) {}

  std::string emit_function(std::size_t row_stride, const std::string& name) && {
    ir_.emit_line(
        "define void @{}(i8* %first, i64 %count, i8* %values, i8* %adjoints, i8* %tiles, i32 %requested) nounwind {{",
        name);
    ir_.start_block("%entry");
    ir_.emit_line("%spill = alloca i8, i32 {}, align 64", 3 * get_pass_byte_count());
    ir_.emit_line("br label %pass");
    ir_.start_block("%pass");
    const bool is_single_pass = get_pass_byte_count() == sizeof(simd::Lanes);
    if (!is_single_pass) ir_.emit_line("%lane = phi i64 [0, %entry], [%next_lane, %exit]");
    for (const auto* space : {"values", "adjoints", "tiles"}) {
      ir_.emit_line("%{0}_in_pass = getelementptr i8, i8* %{0}, i64 {1}", space, is_single_pass ? "0" : "%lane");
    }
    emit_nodes([&](NodeId id) { return loop_.is_invariant[id]; });
    emit_row_loop(loop_.is_reverse ? -static_cast<std::ptrdiff_t>(row_stride)
                                   : static_cast<std::ptrdiff_t>(row_stride));
    for (std::size_t i = 0; i < register_values_.size(); ++i) {
      if (is_in_register(i) && loop_.sinks[i].accumulates)
        emit_accumulation(emit_pointer(loop_.sinks[i].address), register_values_[i]);
    }
    if (!is_single_pass) {
      ir_.emit_line("%next_lane = add i64 %lane, {}", get_pass_byte_count());
      ir_.emit_line("br i1 {}, label %return, label %pass",
                    ir_.emit_scalar("icmp eq i64 %next_lane, {}", sizeof(simd::Lanes)));
      ir_.start_block("%return");
    }
    ir_.emit_line("ret void\n}}");
    return ir_.get_text();
  }

 private:
  std::size_t get_pass_lane_count() const {
    return static_cast<std::size_t>(ir_.get_register_count()) * ir_.get_width();
  }
  std::size_t get_pass_byte_count() const { return get_pass_lane_count() * sizeof(double); }

  /// Whether a sink stays in a register from row to row.
  bool is_in_register(std::size_t sink_index) const {
    const Sink& sink = loop_.sinks[sink_index];
    return (sink.accumulates && sink.address.is_fixed) ||
           (loop_.carried_value && loop_.carried_value->sink_index == sink_index);
  }

  void emit_phi(const VectorValue& result, const VectorValue& a, const std::string& from_a, const VectorValue& b,
                const std::string& from_b) {
    for (int r = 0; r < ir_.get_register_count(); ++r) {
      ir_.emit_line("{} = phi {} [{}, {}], [{}, {}]", result[r], ir_.get_double_type(), a[r], from_a, b[r], from_b);
    }
  }

  void emit_row_loop(std::ptrdiff_t step) {
    row_ = "%first";
    std::vector<VectorValue> next(register_values_.size());
    for (std::size_t i = 0; i < register_values_.size(); ++i) {
      if (is_in_register(i))
        register_values_[i] = loop_.sinks[i].accumulates ? ir_.make_constant(0)
                                                         : emit_load(loop_.sources[loop_.carried_value->source_index]);
    }
    const std::string entry_block = ir_.get_block();
    ir_.emit_line("br label %loop");
    ir_.start_block("%loop");
    row_ = "%row";
    ir_.emit_line("%row = phi i8* [%first, {}], [%next_row, %latch]", entry_block);
    ir_.emit_line("%remaining = phi i64 [%count, {}], [%next_remaining, %latch]", entry_block);
    ir_.emit_line("%tile_row = phi i8* [%tiles_in_pass, {}], [%next_tile_row, %latch]", entry_block);
    for (std::size_t i = 0; i < register_values_.size(); ++i) {
      if (!is_in_register(i)) continue;
      const VectorValue initial = std::exchange(register_values_[i], ir_.make_names());
      next[i] = ir_.make_names();
      emit_phi(register_values_[i], initial, entry_block, next[i], "%latch");
    }
    emit_body();
    ir_.emit_line("br label %latch");
    ir_.start_block("%latch");
    for (std::size_t i = 0; i < register_values_.size(); ++i) {
      for (int r = 0; is_in_register(i) && r < ir_.get_register_count(); ++r) {
        ir_.emit_line("{0} = bitcast {1} {2} to {1}", next[i][r], ir_.get_double_type(), register_values_[i][r]);
      }
    }
    ir_.emit_line("%next_row = getelementptr i8, i8* %row, i64 {}", step);
    ir_.emit_line("%next_tile_row = getelementptr i8, i8* %tile_row, i64 {}", sizeof(simd::Lanes));
    ir_.emit_line("%next_remaining = sub i64 %remaining, 1");
    ir_.emit_line("br i1 {}, label %exit, label %loop", ir_.emit_scalar("icmp eq i64 %next_remaining, 0"));
    ir_.start_block("%exit");
  }

  void emit_body() {
    const bool has_branches = std::ranges::any_of(
        loop_.sinks, [&](const Sink& sink) { return sink.required_for != loop_.sinks[0].required_for; });
    if (!has_branches) return emit_section(loop_.sinks[0].required_for);
    emit_section(compiler::kValueAndGradient);
    for (const OutputMask requested : {compiler::kValue, compiler::kGradient}) {
      const std::string is_requested =
          ir_.emit_scalar("icmp ne i32 {}, 0", ir_.emit_scalar("and i32 %requested, {}", int{requested}));
      const std::string skipped_from = ir_.get_block();
      const std::string taken_block = ir_.make_name();
      const std::string merge_block = ir_.make_name();
      const std::vector<VectorValue> skipped = register_values_;
      ir_.emit_line("br i1 {}, label {}, label {}, !prof !{{!\"branch_weights\", i32 9, i32 1}}", is_requested,
                    taken_block, merge_block);
      ir_.start_block(taken_block);
      emit_section(requested);
      const std::string taken_from = ir_.get_block();
      ir_.emit_line("br label {}", merge_block);
      ir_.start_block(merge_block);
      for (std::size_t i = 0; i < register_values_.size(); ++i) {
        if (register_values_[i] == skipped[i]) continue;
        const VectorValue taken = std::exchange(register_values_[i], ir_.make_names());
        emit_phi(register_values_[i], taken, taken_from, skipped[i], skipped_from);
      }
    }
  }

  /// The nodes and sinks that exactly the results in `requested` depend on.
  void emit_section(OutputMask requested) {
    emit_nodes([&](NodeId id) { return !loop_.is_invariant[id] && loop_.required_for[id] == requested; });
    for (std::size_t i = 0; i < loop_.sinks.size(); ++i) {
      const Sink& sink = loop_.sinks[i];
      if (sink.required_for != requested) continue;
      const VectorValue x = emit_as_number(sink.node);
      if (!sink.accumulates) ir_.emit_store(emit_pointer(sink.address), x);
      if (is_in_register(i)) {
        register_values_[i] = sink.address.is_fixed ? ir_.emit_arithmetic("fadd", register_values_[i], x) : x;
      } else if (sink.accumulates) {
        emit_accumulation(emit_pointer(sink.address), x);
      }
    }
  }

  template <class Predicate>
  void emit_nodes(Predicate is_selected) {
    for (NodeId id = 1; id < loop_.graph.size(); ++id) {
      if (loop_.required_for[id] != 0 && is_selected(id)) values_[id] = emit_operation(loop_.graph[id]);
    }
  }

  std::string emit_offset(const std::string& base, std::size_t bytes) {
    return ir_.emit_scalar("getelementptr i8, i8* {}, i64 {}", base, bytes);
  }

  std::string emit_cell_load(std::string_view type, std::uint32_t byte_offset) {
    return ir_.emit_scalar("load {0}, {0}* {1}, align 4", type,
                           ir_.emit_scalar("bitcast i8* {} to {}*", emit_offset(row_, byte_offset), type));
  }

  std::string emit_pointer(const Address& address) {
    if (address.space == Address::Space::kTile) return emit_offset("%tile_row", address.index * sizeof(simd::Lanes));
    const std::string base = address.space == Address::Space::kValues ? "%values_in_pass" : "%adjoints_in_pass";
    if (address.is_fixed) return emit_offset(base, address.index * sizeof(simd::Lanes));
    return ir_.emit_scalar("getelementptr i8, i8* {}, i64 {}", base,
                           ir_.emit_scalar("zext i32 {} to i64", emit_cell_load("i32", address.index)));
  }

  VectorValue emit_load(const Address& address) {
    return address.space == Address::Space::kRow ? ir_.emit_broadcast(emit_cell_load("double", address.index))
                                                 : ir_.emit_load(emit_pointer(address));
  }

  void emit_accumulation(const std::string& pointer, const VectorValue& x) {
    ir_.emit_store(pointer, ir_.emit_arithmetic("fadd", ir_.emit_load(pointer), x));
  }

  VectorValue emit_source(std::size_t i) {
    if (!loop_.carried_value || loop_.carried_value->source_index != i) return emit_load(loop_.sources[i]);
    const std::size_t sink = loop_.carried_value->sink_index;
    return loop_.sinks[sink].accumulates
               ? ir_.emit_arithmetic("fadd", emit_load(loop_.sources[i]), register_values_[sink])
               : register_values_[sink];
  }

  // The value of a condition is a mask, and that of any other node is doubles. These convert where necessary.
  VectorValue emit_as_number(NodeId id) {
    return is_condition(loop_.graph[id].op) ? ir_.emit_select(values_[id], ir_.make_constant(1), ir_.make_constant(0))
                                            : values_[id];
  }
  VectorValue emit_as_mask(NodeId id) {
    return is_condition(loop_.graph[id].op) ? values_[id] : ir_.emit_compare("une", values_[id], ir_.make_constant(0));
  }

  VectorValue emit_operation(const Node& node) {
    // Named temporaries fix the order of the emitted instructions, which that of function arguments would not.
    const auto emit_unary = [&](std::string_view pattern) {
      return ir_.emit_vector(pattern, emit_as_number(node.operands[0]));
    };
    const auto emit_binary = [&](auto emit, auto... leading_arguments) {
      const VectorValue a = emit_as_number(node.operands[0]);
      const VectorValue b = emit_as_number(node.operands[node.op == Op::kSquare ? 0 : 1]);
      return (ir_.*emit)(leading_arguments..., a, b);
    };
    const auto emit_logical = [&](std::string_view pattern) {
      const VectorValue a = emit_as_mask(node.operands[0]);
      return ir_.emit_vector(pattern, a, emit_as_mask(node.operands[1]));
    };
    switch (node.op) {
      case Op::kInput: return emit_source(node.get_input_index());
      case Op::kConstant: return ir_.make_constant(node.get_constant());
      case Op::kTerm: return emit_as_number(node.operands[0]);
      case Op::kNeg: return emit_unary("fneg {d} {a}");
      case Op::kAbs: return emit_unary("call {d} @llvm.fabs.{v}({d} {a})");
      case Op::kSqrt: return emit_unary("call {d} @llvm.sqrt.{v}({d} {a})");
      case Op::kFloor: return emit_unary("call {d} @llvm.floor.{v}({d} {a})");
      case Op::kExp: return emit_exp(ir_, emit_as_number(node.operands[0]));
      case Op::kLog: return emit_log(ir_, emit_as_number(node.operands[0]));
      case Op::kNot: return ir_.emit_vector("icmp eq {m} {a}, zeroinitializer", emit_as_mask(node.operands[0]));
      case Op::kAdd: return emit_binary(&VectorIr::emit_arithmetic, "fadd");
      case Op::kSub: return emit_binary(&VectorIr::emit_arithmetic, "fsub");
      case Op::kSquare:
      case Op::kMul: return emit_binary(&VectorIr::emit_arithmetic, "fmul");
      case Op::kDiv: return emit_binary(&VectorIr::emit_arithmetic, "fdiv");
      case Op::kMin: return emit_binary(&VectorIr::emit_min);
      case Op::kMax: return emit_binary(&VectorIr::emit_max);
      case Op::kLess: return emit_binary(&VectorIr::emit_compare, "olt");
      case Op::kLessEqual: return emit_binary(&VectorIr::emit_compare, "ole");
      case Op::kEqual: return emit_binary(&VectorIr::emit_compare, "oeq");
      case Op::kAnd: return emit_logical("and {m} {a}, {b}");
      case Op::kOr: return emit_logical("or {m} {a}, {b}");
      case Op::kSelect: {
        const std::array operands{emit_as_mask(node.operands[0]), emit_as_number(node.operands[1]),
                                  emit_as_number(node.operands[2])};
        return ir_.emit_select(operands[0], operands[1], operands[2]);
      }
      case Op::kApply: return emit_call(node);
      case Op::kApplyWhere: return emit_conditional_call(node);
      // A loop has no array operations.
      case Op::kDot:
      case Op::kCall:
      case Op::kOutput: break;
    }
    throw_unexpected_op(node.op);
  }

  VectorValue emit_call(const Node& node) {
    for (std::size_t i = 0; i < 3; ++i) {
      const VectorValue operand = emit_as_number(node.operands[i]);
      ir_.emit_store(emit_offset("%spill", i * get_pass_byte_count()), operand);
    }
    const auto get_address = [](auto* function) { return reinterpret_cast<std::uintptr_t>(function); };
    ir_.emit_line("call void inttoptr (i64 {} to void (i64, i8*, i64)*)(i64 {}, i8* %spill, i64 {})",
                  get_address(node.op == Op::kApply ? apply_in_place : apply_in_place_where),
                  get_address(loop_.graph.get_function(node).value), get_pass_lane_count());
    return ir_.emit_load("%spill");
  }

  VectorValue emit_conditional_call(const Node& node) {
    const VectorValue is_needed = emit_as_mask(node.operands[2]);
    std::string combined_mask = is_needed[0];
    for (int r = 1; r < ir_.get_register_count(); ++r)
      combined_mask = ir_.emit_scalar("or <{} x i1> {}, {}", ir_.get_width(), combined_mask, is_needed[r]);
    const std::string bits = ir_.emit_scalar("bitcast <{0} x i1> {1} to i{0}", ir_.get_width(), combined_mask);
    const std::string any = ir_.emit_scalar("icmp ne i{} {}, 0", ir_.get_width(), bits);
    const std::string entry_block = ir_.get_block();
    const std::string taken_block = ir_.make_name();
    const std::string merge_block = ir_.make_name();
    ir_.emit_line("br i1 {}, label {}, label {}, !prof !{{!\"branch_weights\", i32 1, i32 2000}}", any, taken_block,
                  merge_block);
    ir_.start_block(taken_block);
    const VectorValue called = emit_call(node);
    ir_.emit_line("br label {}", merge_block);
    ir_.start_block(merge_block);
    VectorValue result = ir_.make_names();
    emit_phi(result, called, taken_block, ir_.make_constant(0), entry_block);
    return result;
  }

  const Loop& loop_;
  VectorIr ir_;
  std::vector<VectorValue> values_;
  /// For each sink that stays in a register, its latest value.
  std::vector<VectorValue> register_values_;
  std::string row_;
};

/// Two independent registers keep the processor busy through most chains of dependent operations. Those of `exp` and
/// `log` are longer, and get four if a block has that many and the loop is long enough to justify twice the code.
int choose_register_count(const Loop& loop, std::size_t row_count, int vector_width) {
  constexpr std::size_t kMinRowCountForFour = 128;
  if (row_count < kMinRowCountForFour || vector_width > 4) return 2;
  for (NodeId id = 1; id < loop.graph.size(); ++id) {
    const Op op = loop.graph[id].op;
    if ((op == Op::kExp || op == Op::kLog) && loop.required_for[id] != 0 && !loop.is_invariant[id]) return 4;
  }
  return 2;
}

}  // namespace

std::string emit_loop(const Loop& loop, const compiler::Table& table, const std::string& name, int vector_width) {
  return LoopEmitter(loop, vector_width, choose_register_count(loop, table.row_count, vector_width))
      .emit_function(table.row_stride, name);
}

}  // namespace lockstep::backend
