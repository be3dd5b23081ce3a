// From LLVM's IR to machine code in this process.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/executable_memory.hpp"
#include "simd/instruction_set.hpp"

namespace lockstep::backend {

struct CodeTarget {
  /// For the user.
  const char* name;
  /// LLVM's name of the processor.
  const char* processor;
};

CodeTarget get_target(simd::InstructionSet instruction_set);

struct FunctionDefinition {
  std::string name;
  std::string ir;
};

struct MachineCode {
  /// The address of each definition. They point into `mappings`.
  std::vector<void*> addresses;
  std::vector<ExecutableMemory> mappings;
};

/// Runs on the threads of the caller's arena. Without any definition, it does not initialise LLVM.
MachineCode generate_machine_code(std::span<const FunctionDefinition> definitions,
                                  simd::InstructionSet instruction_set);

}  // namespace lockstep::backend
