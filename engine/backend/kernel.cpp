// From a graph to a kernel.
#include "backend/kernel.hpp"

#include <utility>

#include "backend/executable.hpp"

namespace lockstep::backend {

Kernel::Kernel(std::shared_ptr<const Executable> executable) : executable_(std::move(executable)) {}

Kernel Kernel::compile_sum(graph::Graph graph, Real sum, const Options& options) {
  // A separate statement, so that the graph is freed before code generation.
  compiler::LoopProgram program = compiler::compile_sum(std::move(graph), sum, options.compiler);
  return Kernel(build_executable(std::move(program), options.instruction_set));
}

Kernel Kernel::compile_outputs(const graph::Graph& graph, std::span<const Real> outputs, const Options& options) {
  return Kernel(build_executable(compiler::compile_outputs(graph, outputs, options.compiler), options.instruction_set));
}

const Statistics& Kernel::get_statistics() const { return executable_->statistics; }

std::string get_instruction_set_name() { return get_target(simd::get_instruction_set()).name; }

}  // namespace lockstep::backend
