// Generates the machine code of the native loops, then lists the steps for each OutputMask and counts their cost.
#include "backend/executable.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/cancellation.hpp"

namespace lockstep::backend {
namespace {

using compiler::RoutineCall;
using compiler::StoredProduct;
using compiler::TableLoops;

/// The counted cost of dispatching one step.
constexpr double kStepCost = 10;
/// An operation of a routine that runs one lane at a time costs this many vector operations.
constexpr double kScalarRoutineCostFactor = 10;

double compute_call_cost(const graph::Routine& routine, bool is_reverse) {
  return routine.estimate_cost() * (routine.get_lane_routine() != nullptr ? 1 : kScalarRoutineCostFactor) *
         (is_reverse ? 2 : 1);
}

class ExecutableBuilder {
 public:
  ExecutableBuilder(compiler::LoopProgram program, Executable& executable)
      : program_(std::move(program)),
        executable_(executable),
        bytecode_writer_(program_.slot_count, program_.constants),
        placements_(program_.groups.size()) {}

  void build(simd::InstructionSet instruction_set) && {
    generate_native_loops(instruction_set);
    for (std::size_t i = 0; i < program_.groups.size(); ++i) {
      std::visit([&](auto& group) { move_to_executable(group, placements_[i]); }, program_.groups[i]);
    }
    Statistics& statistics = executable_.statistics;
    statistics.value_cost = list_steps(compiler::kValue);
    if (program_.has_gradient) {
      list_steps(compiler::kGradient);
      statistics.gradient_cost = list_steps(compiler::kValueAndGradient);
    }
    statistics.group_count = program_.groups.size();
    statistics.slot_count = program_.slot_count;
    executable_.layout = bytecode_writer_.get_layout();
    executable_.input_count = program_.input_count;
    executable_.output_slots = std::move(program_.output_slots);
    executable_.sum_offset = program_.sum_offset;
  }

 private:
  /// Where the parts of one group are in the executable. A part that the group does not have is null.
  struct Placement {
    LoopFunction forward_function = nullptr;
    LoopFunction reverse_function = nullptr;
    const compiler::Table* table = nullptr;
    const TiledLoop* tiled_loop = nullptr;
    /// The counted cost of one row of `tiled_loop`, indexed by OutputMask.
    std::array<double, compiler::kValueAndGradient + 1> tiled_row_costs{};
    const StoredProduct* product = nullptr;
    const RoutineCall* call = nullptr;
  };

  void generate_native_loops(simd::InstructionSet instruction_set) {
    std::vector<FunctionDefinition> definitions;
    std::vector<LoopFunction*> destinations;
    for (std::size_t i = 0; i < program_.groups.size(); ++i) {
      const auto* loops = std::get_if<TableLoops>(&program_.groups[i]);
      if (loops == nullptr || !loops->is_native) continue;
      core::check_cancellation();
      ++executable_.statistics.native_group_count;
      const auto define = [&](const compiler::Loop& loop, LoopFunction& destination) {
        if (loop.sinks.empty()) return;
        const std::string name = "loop" + std::to_string(definitions.size());
        definitions.push_back({name, emit_loop(loop, loops->table, name, simd::get_vector_width(instruction_set))});
        destinations.push_back(&destination);
      };
      define(loops->forward, placements_[i].forward_function);
      if (loops->reverse) define(*loops->reverse, placements_[i].reverse_function);
    }
    executable_.machine_code = generate_machine_code(definitions, instruction_set);
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      *destinations[i] = reinterpret_cast<LoopFunction>(executable_.machine_code.addresses[i]);
    }
  }

  void move_to_executable(TableLoops& loops, Placement& placement) {
    placement.table = &executable_.tables.emplace_back(std::move(loops.table));
    if (loops.chunk_count == 1 && loops.fused_products.empty() && loops.forward.log_weights.empty()) return;
    for (const compiler::OutputMask requested : {compiler::kValue, compiler::kGradient, compiler::kValueAndGradient}) {
      placement.tiled_row_costs[requested] = loops.compute_forward_row_cost(requested);
    }
    executable_.tiled_loops.push_back({placement.forward_function, placement.table, std::move(loops.fused_products),
                                       loops.forward.log_weights, loops.chunk_count});
    placement.tiled_loop = &executable_.tiled_loops.back();
  }
  void move_to_executable(StoredProduct& product, Placement& placement) {
    placement.product = &executable_.products.emplace_back(std::move(product));
  }
  void move_to_executable(RoutineCall& call, Placement& placement) {
    placement.call = &executable_.calls.emplace_back(std::move(call));
  }

  /// Returns the counted cost of the steps.
  double list_steps(compiler::OutputMask requested) {
    double cost = 0;
    for (const compiler::RowRange& range : program_.forward_pass) cost += add_step(range, false, requested);
    if ((requested & compiler::kGradient) == 0) return cost;
    for (const compiler::RowRange& range : program_.reverse_pass) cost += add_step(range, true, requested);
    return cost;
  }

  /// Returns the counted cost of the step.
  double add_step(const compiler::RowRange& range, bool is_reverse, compiler::OutputMask requested) {
    core::check_cancellation();
    std::vector<Step>& steps = executable_.steps[requested];
    const Placement& placement = placements_[range.group_index];
    if (placement.product != nullptr) {
      steps.emplace_back(ProductStep{placement.product, is_reverse});
      return kStepCost + static_cast<double>(placement.product->product.coefficients.size());
    }
    if (placement.call != nullptr) {
      steps.emplace_back(CallStep{placement.call, is_reverse});
      return kStepCost + compute_call_cost(*placement.call->routine, is_reverse);
    }

    const auto& loops = std::get<TableLoops>(program_.groups[range.group_index]);
    const compiler::Loop& loop = is_reverse ? loops.reverse.value() : loops.forward;
    const auto is_required = [&](const compiler::Sink& sink) { return (sink.required_for & requested) != 0; };
    if (std::ranges::none_of(loop.sinks, is_required)) return 0;
    const auto row_count = static_cast<double>(range.row_count);
    if (placement.tiled_loop != nullptr) {
      steps.emplace_back(placement.tiled_loop);
      return row_count * placement.tiled_row_costs[requested];
    }
    if (loops.is_native) {
      const std::size_t first_row = is_reverse ? range.first_row + range.row_count - 1 : range.first_row;
      steps.emplace_back(NativeStep{is_reverse ? placement.reverse_function : placement.forward_function,
                                    placement.table->get_row(first_row), range.row_count});
      return kStepCost + row_count * loop.compute_row_cost(requested);
    }
    if (steps.empty() || !std::holds_alternative<Bytecode>(steps.back())) steps.emplace_back(Bytecode());
    return bytecode_writer_.write_rows(loop, *placement.table, range, requested, std::get<Bytecode>(steps.back()));
  }

  compiler::LoopProgram program_;
  Executable& executable_;
  BytecodeWriter bytecode_writer_;
  std::vector<Placement> placements_;
};

}  // namespace

std::shared_ptr<const Executable> build_executable(compiler::LoopProgram program,
                                                   std::optional<simd::InstructionSet> instruction_set) {
  auto executable = std::make_shared<Executable>();
  ExecutableBuilder(std::move(program), *executable).build(instruction_set.value_or(simd::get_instruction_set()));
  return executable;
}

}  // namespace lockstep::backend
