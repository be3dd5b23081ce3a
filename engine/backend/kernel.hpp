// A graph compiled to run on a block of points, one in each lane. Other components include only this header.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "compiler/options.hpp"
#include "graph/graph.hpp"
#include "simd/instruction_set.hpp"
#include "simd/lanes.hpp"

namespace lockstep::backend {

struct Options {
  compiler::Options compiler;
  /// The target of the machine code. It must not be wider than the default, which is `simd::get_instruction_set()`.
  std::optional<simd::InstructionSet> instruction_set;
};

struct Statistics {
  /// Groups of expressions with one shape, matrix products and calls.
  std::size_t group_count = 0;
  std::size_t native_group_count = 0;
  /// The inputs, and the values that are kept in memory between loops.
  std::size_t slot_count = 0;
  /// Counted operations for one chain.
  double value_cost = 0;
  double gradient_cost = 0;
};

struct Executable;
class StepExecutor;

/// Immutable and cheap to copy. It does not refer to the graph that it was compiled from.
/// Compiling throws core::Cancelled if it is cancelled, and Error if a limit is exceeded or no code can be executed.
class Kernel {
 public:
  /// The kernel of a log density. Its summands may be reordered and merged.
  static Kernel compile_sum(graph::Graph graph, Real sum, const Options& options = {});
  /// The kernel of several values, with no gradient.
  static Kernel compile_outputs(const graph::Graph& graph, std::span<const Real> outputs, const Options& options = {});

  const Statistics& get_statistics() const;

 private:
  friend class KernelExecutor;
  explicit Kernel(std::shared_ptr<const Executable> executable);
  std::shared_ptr<const Executable> executable_;
};

/// A kernel with the scratch memory to run it, for one thread at a time. An evaluation allocates no memory.
/// Long tables are split into fixed chunks that run in parallel and are summed in order.
class KernelExecutor {
 public:
  explicit KernelExecutor(const Kernel& kernel);
  KernelExecutor(KernelExecutor&&) noexcept;
  KernelExecutor& operator=(KernelExecutor&&) noexcept;
  ~KernelExecutor();

  /// For the kernel of a sum. `gradient` has an element for each input. Either result may be null.
  void evaluate_sum(const simd::Lanes* inputs, simd::Lanes* sum, simd::Lanes* gradient);
  /// For a kernel of outputs.
  void evaluate_outputs(const simd::Lanes* inputs, simd::Lanes* outputs);

 private:
  std::unique_ptr<StepExecutor> executor_;
};

/// The name of the instruction set that kernels are compiled for in this process, such as "AVX2".
std::string get_instruction_set_name();

}  // namespace lockstep::backend
