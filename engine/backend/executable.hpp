// A loop program in executable form: lists of steps over one array of Lanes.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "backend/bytecode.hpp"
#include "backend/code_generator.hpp"
#include "backend/emit.hpp"
#include "backend/kernel.hpp"
#include "compiler/loop_program.hpp"

namespace lockstep::backend {

/// One call of a native loop that needs no tiles.
struct NativeStep {
  LoopFunction function;
  const std::byte* first_row;
  std::size_t row_count;
};

/// A native loop of terms that runs one tile at a time, in chunks that may run in parallel.
struct TiledLoop {
  LoopFunction function;
  const compiler::Table* table;
  std::vector<compiler::MatrixProduct> products;
  std::vector<double> log_weights;
  std::size_t chunk_count;

  std::size_t get_tile_slot_count() const { return (products.size() + log_weights.size()) * compiler::kTileRowCount; }
};

/// One pass of a StoredProduct or a RoutineCall.
template <class Operation>
struct ArrayStep {
  const Operation* operation;
  bool is_reverse;
};
using ProductStep = ArrayStep<compiler::StoredProduct>;
using CallStep = ArrayStep<compiler::RoutineCall>;

using Step = std::variant<Bytecode, NativeStep, const TiledLoop*, ProductStep, CallStep>;

struct Executable {
  /// Indexed by OutputMask.
  std::array<std::vector<Step>, compiler::kValueAndGradient + 1> steps;

  // The objects that the steps point to.
  std::deque<compiler::Table> tables;
  std::deque<TiledLoop> tiled_loops;
  std::deque<compiler::StoredProduct> products;
  std::deque<compiler::RoutineCall> calls;
  MachineCode machine_code;

  MemoryLayout layout;
  std::size_t input_count = 0;
  /// Indices into the values.
  std::vector<compiler::Slot> output_slots;
  double sum_offset = 0;
  Statistics statistics;
};

/// Without `instruction_set`, it generates code for that of this process.
std::shared_ptr<const Executable> build_executable(compiler::LoopProgram program,
                                                   std::optional<simd::InstructionSet> instruction_set);

}  // namespace lockstep::backend
