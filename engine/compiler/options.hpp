// The options of the compiler. Work is counted in vector additions for one chain.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::compiler {

/// Which loops become machine code. The others are interpreted. A loop with a fused matrix product is always native.
enum class ExecutionMode : std::uint8_t { kAuto, kNative, kInterpreted };

/// The rule of ExecutionMode::kAuto. Machine code runs about three times faster than bytecode, but generating it takes
/// milliseconds for each loop, which is as long as a whole run of a small model.
struct NativeCodePolicy {
  /// A shorter loop is never native: the call would cost what the machine code saves.
  std::size_t min_row_count = 4;
  /// A loop with this many rows is always native, because its bytecode would repeat every row.
  std::size_t always_native_row_count = 512;

  /// Between those row counts, no loop is native unless all eligible loops together have this much work. Starting LLVM
  /// takes as long as a default run of a model with less.
  double min_total_work = 300;
  /// A loop must also have this much work, and this fraction of the kernel's, for its speed to be measurable.
  double min_loop_work = 32;
  double min_work_fraction = 0.01;
  /// Replaces `min_loop_work` in a kernel of outputs. That runs once for each stored draw, and storing costs more.
  double min_output_loop_work = 512;

  /// Loops with fewer rows than this share `node_budget`, which bounds the set-up time of an irregular program.
  std::size_t unbudgeted_row_count = 48;
  /// In shape nodes. It corresponds to about 30 ms of code generation.
  std::size_t node_budget = 240;
  /// The fixed cost of generating one function, in shape nodes.
  std::size_t nodes_per_function = 30;
};

struct Options {
  /// Whether the program of a sum also computes its gradient.
  bool with_gradient = true;
  /// Whether sums of squares of affine functions are reduced by QR to as many rows as they have unknowns.
  bool compress_squares = true;
  ExecutionMode mode = ExecutionMode::kAuto;
  NativeCodePolicy native_code_policy;
};

}  // namespace lockstep::compiler
