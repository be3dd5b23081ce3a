// Runs the steps of an executable.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "backend/executable.hpp"
#include "backend/interpreter.hpp"
#include "backend/tiles.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::backend {

using compiler::kGradient;
using compiler::kTileRowCount;
using compiler::kValue;
using compiler::Slot;
using simd::kLanes;
using simd::Lanes;

/// Between evaluations every adjoint is 0, because the step that consumes an adjoint resets it.
class StepExecutor {
 public:
  explicit StepExecutor(std::shared_ptr<const Executable> executable)
      : owner_(std::move(executable)),
        executable_(*owner_),
        memory_(executable_.layout.slot_count),
        adjoints_(memory_.data()),
        values_(adjoints_ + executable_.layout.first_value_slot) {
    for (const auto& [slot, value] : executable_.layout.constants) memory_[slot] = simd::broadcast(value);
    const auto grow = [](auto& buffer, std::size_t size) { buffer.resize(std::max(buffer.size(), size)); };
    for (const TiledLoop& loop : executable_.tiled_loops) {
      grow(scratch_, loop.chunk_count * loop.get_tile_slot_count());
      if (loop.chunk_count > 1) grow(chunk_adjoints_, loop.chunk_count * executable_.layout.first_value_slot);
    }
    for (const compiler::RoutineCall& call : executable_.calls) {
      if (const graph::LaneRoutine* routine = call.routine->get_lane_routine()) {
        grow(scratch_, 2 * call.operand_slots.size() + routine->get_scratch_size());
      } else {
        grow(scalar_scratch_, 2 * (call.operand_slots.size() + call.result_count));
      }
    }
  }

  void evaluate_sum(const Lanes* inputs, Lanes* sum, Lanes* gradient) {
    Lanes& accumulator = adjoints_[executable_.layout.get_sum_slot()];
    accumulator.fill(executable_.sum_offset);
    run_steps(inputs, (sum != nullptr ? kValue : 0) | (gradient != nullptr ? kGradient : 0));
    if (sum != nullptr) *sum = accumulator;
    if (gradient == nullptr) return;
    std::copy_n(adjoints_, executable_.input_count, gradient);
    std::fill_n(adjoints_, executable_.input_count, Lanes{});
  }

  void evaluate_outputs(const Lanes* inputs, Lanes* outputs) {
    run_steps(inputs, kValue);
    for (const Slot slot : executable_.output_slots) *outputs++ = values_[slot];
  }

 private:
  void run_steps(const Lanes* inputs, compiler::OutputMask requested) {
    requested_ = requested;
    std::copy_n(inputs, executable_.input_count, values_);
    for (const Step& step : executable_.steps[requested])
      std::visit([this](const auto& each) { run_step(each); }, step);
  }

  void run_step(const Bytecode& bytecode) { interpret_bytecode(bytecode, memory_.data()); }

  void run_step(const NativeStep& step) {
    step.function(step.first_row, step.row_count, values_, adjoints_, nullptr, requested_);
  }

  void run_step(const TiledLoop* loop) {
    if (loop->chunk_count == 1) return run_tiles(*loop, 0, loop->table->row_count, adjoints_, scratch_.data());
    // Isolation keeps this thread from starting another block of chains while it waits. A std::function stores a
    // capture of two pointers without allocating.
    parallel::run_isolated([this, loop] {
      parallel::for_each_index(loop->chunk_count, [this, loop](std::size_t chunk) { run_chunk(*loop, chunk); });
    });
    const std::size_t adjoint_count = executable_.layout.first_value_slot;
    const std::size_t first = (requested_ & kGradient) != 0 ? 0 : executable_.layout.get_sum_slot();
    for (std::size_t chunk = 0; chunk < loop->chunk_count; ++chunk) {
      add_and_clear(&chunk_adjoints_[chunk * adjoint_count + first], adjoint_count - first, adjoints_ + first);
    }
  }

  void run_chunk(const TiledLoop& loop, std::size_t chunk) {
    const std::size_t row_count = loop.table->row_count;
    run_tiles(loop, row_count * chunk / loop.chunk_count, row_count * (chunk + 1) / loop.chunk_count,
              &chunk_adjoints_[chunk * executable_.layout.first_value_slot],
              scratch_.data() + chunk * loop.get_tile_slot_count());
  }

  void run_tiles(const TiledLoop& loop, std::size_t begin_row, std::size_t end_row, Lanes* adjoints,
                 Lanes* tiles) const {
    const std::size_t product_count = loop.products.size();
    for (std::size_t first_row = begin_row; first_row < end_row; first_row += kTileRowCount) {
      const std::size_t row_count = std::min(kTileRowCount, end_row - first_row);
      for (std::size_t k = 0; k < product_count; ++k) {
        multiply_rows(loop.products[k], first_row, row_count, values_, tiles + k * kTileRowCount);
      }
      loop.function(loop.table->get_row(first_row), row_count, values_, adjoints, tiles, requested_);
      for (std::size_t k = 0; (requested_ & kValue) != 0 && k < loop.log_weights.size(); ++k) {
        add_logs(tiles + (product_count + k) * kTileRowCount, row_count, loop.log_weights[k],
                 adjoints[executable_.layout.get_sum_slot()]);
      }
      for (std::size_t k = 0; (requested_ & kGradient) != 0 && k < product_count; ++k) {
        pull_back_rows(loop.products[k], first_row, row_count, tiles + k * kTileRowCount, adjoints);
      }
    }
  }

  void run_step(const ProductStep& step) {
    const auto& [product, first_result, result_count] = *step.operation;
    if (!step.is_reverse) return multiply_rows(product, 0, result_count, values_, values_ + first_result);
    Lanes* result_adjoints = adjoints_ + first_result;
    for (std::size_t row = 0; row < result_count; row += kTileRowCount) {
      pull_back_rows(product, row, std::min(kTileRowCount, result_count - row), result_adjoints + row, adjoints_);
    }
    std::fill_n(result_adjoints, result_count, Lanes{});
  }

  void run_step(const CallStep& step) {
    const compiler::RoutineCall& call = *step.operation;
    if (const graph::LaneRoutine* routine = call.routine->get_lane_routine()) {
      call_in_lanes(*routine, call, step.is_reverse);
    } else {
      for (std::size_t lane = 0; lane < kLanes; ++lane) call_in_one_lane(call, lane, step.is_reverse);
    }
    if (step.is_reverse) std::fill_n(adjoints_ + call.first_result, call.result_count, Lanes{});
  }

  void call_in_lanes(const graph::LaneRoutine& routine, const compiler::RoutineCall& call, bool is_reverse) {
    const std::vector<Slot>& slots = call.operand_slots;
    Lanes* inputs = scratch_.data();
    Lanes* input_adjoints = inputs + slots.size();
    Lanes* routine_scratch = input_adjoints + slots.size();
    for (std::size_t k = 0; k < slots.size(); ++k) inputs[k] = values_[slots[k]];
    if (!is_reverse) return routine.evaluate(inputs, values_ + call.first_result, routine_scratch);

    // A lane in which all outputs were discarded contributes 0, even if its derivatives are NaN.
    Lanes* output_adjoints = adjoints_ + call.first_result;
    std::array<bool, kLanes> is_used{};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      is_used[lane] = std::any_of(output_adjoints, output_adjoints + call.result_count,
                                  [lane](const Lanes& adjoint) { return adjoint[lane] != 0; });
    }
    std::fill_n(input_adjoints, slots.size(), Lanes{});
    routine.pull_back(inputs, values_ + call.first_result, output_adjoints, input_adjoints, routine_scratch);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (std::size_t k = 0; !is_used[lane] && k < slots.size(); ++k) input_adjoints[k][lane] = 0;
    }
    for (std::size_t k = 0; k < slots.size(); ++k) add_and_clear(&input_adjoints[k], 1, &adjoints_[slots[k]]);
  }

  void call_in_one_lane(const compiler::RoutineCall& call, std::size_t lane, bool is_reverse) {
    const std::vector<Slot>& slots = call.operand_slots;
    const std::span inputs(scalar_scratch_.data(), slots.size());
    const std::span outputs(inputs.end(), call.result_count);
    for (std::size_t k = 0; k < slots.size(); ++k) inputs[k] = values_[slots[k]][lane];
    if (!is_reverse) {
      call.routine->evaluate(inputs, outputs);
      for (std::size_t k = 0; k < call.result_count; ++k) values_[call.first_result + k][lane] = outputs[k];
      return;
    }
    const std::span output_adjoints(outputs.end(), call.result_count);
    const std::span input_adjoints(output_adjoints.end(), slots.size());
    for (std::size_t k = 0; k < call.result_count; ++k) {
      outputs[k] = values_[call.first_result + k][lane];
      output_adjoints[k] = adjoints_[call.first_result + k][lane];
    }
    if (std::ranges::all_of(output_adjoints, [](double adjoint) { return adjoint == 0; })) return;
    std::ranges::fill(input_adjoints, 0);
    call.routine->pull_back(inputs, outputs, output_adjoints, input_adjoints);
    for (std::size_t k = 0; k < slots.size(); ++k) adjoints_[slots[k]][lane] += input_adjoints[k];
  }

  std::shared_ptr<const Executable> owner_;
  const Executable& executable_;
  simd::LaneVector memory_;
  Lanes* adjoints_;
  Lanes* values_;
  /// For tiles, and for the operands of a LaneRoutine.
  simd::LaneVector scratch_;
  simd::LaneVector chunk_adjoints_;
  std::vector<double> scalar_scratch_;
  compiler::OutputMask requested_ = 0;
};

KernelExecutor::KernelExecutor(const Kernel& kernel) : executor_(std::make_unique<StepExecutor>(kernel.executable_)) {}
KernelExecutor::KernelExecutor(KernelExecutor&&) noexcept = default;
KernelExecutor& KernelExecutor::operator=(KernelExecutor&&) noexcept = default;
KernelExecutor::~KernelExecutor() = default;

void KernelExecutor::evaluate_sum(const Lanes* inputs, Lanes* sum, Lanes* gradient) {
  executor_->evaluate_sum(inputs, sum, gradient);
}

void KernelExecutor::evaluate_outputs(const Lanes* inputs, Lanes* outputs) {
  executor_->evaluate_outputs(inputs, outputs);
}

}  // namespace lockstep::backend
