// This file uses LLVM's C API, which is stable from version 14 on. No optimiser pass runs: the IR is already in its
// final form, and code generation alone is most of a model's set-up time.
#include "backend/code_generator.hpp"

#include <fmt/core.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <algorithm>
#include <lockstep/error.hpp>
#include <memory>
#include <mutex>
#include <utility>

#include "backend/linker.hpp"
#include "backend/vector_ir.hpp"
#include "core/cancellation.hpp"
#include "parallel/parallel.hpp"

// A program may defer LLVM's static constructors to this file, as apps/cli/defer_llvm.ld does. Otherwise both are null.
extern "C" [[gnu::weak]] void (*const lockstep_llvm_constructors_begin[])();
extern "C" [[gnu::weak]] void (*const lockstep_llvm_constructors_end[])();

namespace lockstep::backend {
namespace {

/// LLVM cannot be cancelled inside a module. One with this many bytes of IR takes about 0.2 s.
constexpr std::size_t kMaxModuleSize = 1 << 20;

template <auto kDispose, class T>
auto take_ownership(T* handle) {
  return std::unique_ptr<T, decltype([](T* owned) { kDispose(owned); })>(handle);
}

/// `message` is a reference because the call that returns `has_failed` sets it.
void check_llvm_status(bool has_failed, char*& message) {
  if (!has_failed) return;
  throw Error(fmt::format("cannot compile the model: {}", take_ownership<LLVMDisposeMessage>(message).get()));
}

void initialise_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::for_each(+lockstep_llvm_constructors_begin, +lockstep_llvm_constructors_end,
                  [](auto construct) { construct(); });
    install_llvm_allocation_handler();
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
}

struct Module {
  std::string ir;
  std::vector<std::string> function_names;
  std::vector<std::size_t> definition_indices;
};

/// Returns modules of about equal size, one or more for each thread. The split does not affect a function's code.
std::vector<Module> split_into_modules(std::span<const FunctionDefinition> definitions, int vector_width) {
  std::size_t total_size = 0;
  for (const FunctionDefinition& definition : definitions) total_size += definition.ir.size();
  const std::size_t module_count =
      std::min(std::max(parallel::get_thread_count(), total_size / kMaxModuleSize + 1), definitions.size());
  std::vector<Module> modules(module_count, {VectorIr::get_declarations(vector_width)});
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    Module& smallest = *std::ranges::min_element(modules, {}, [](const Module& module) { return module.ir.size(); });
    smallest.ir += definitions[i].ir;
    smallest.function_names.push_back(definitions[i].name);
    smallest.definition_indices.push_back(i);
  }
  return modules;
}

LinkedObject compile_module(const Module& source, simd::InstructionSet instruction_set) {
  char* message = nullptr;
  const auto triple = take_ownership<LLVMDisposeMessage>(LLVMGetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  check_llvm_status(LLVMGetTargetFromTriple(triple.get(), &target, &message), message);
  const auto machine = take_ownership<LLVMDisposeTargetMachine>(
      LLVMCreateTargetMachine(target, triple.get(), get_target(instruction_set).processor, "", LLVMCodeGenLevelLess,
                              LLVMRelocPIC, LLVMCodeModelSmall));

  const auto context = take_ownership<LLVMContextDispose>(LLVMContextCreate());
  LLVMModuleRef module = nullptr;  // the context owns it
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(source.ir.c_str(), source.ir.size(), "kernel", 1);
  check_llvm_status(LLVMParseIRInContext(context.get(), text, &module, &message), message);
  LLVMSetTarget(module, triple.get());

  LLVMMemoryBufferRef buffer = nullptr;
  check_llvm_status(LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMObjectFile, &message, &buffer),
                    message);
  const auto object = take_ownership<LLVMDisposeMemoryBuffer>(buffer);
  return link_object({LLVMGetBufferStart(object.get()), LLVMGetBufferSize(object.get())}, source.function_names);
}

}  // namespace

CodeTarget get_target(simd::InstructionSet instruction_set) {
  switch (instruction_set) {
    case simd::InstructionSet::kAvx512: return {"AVX-512", "x86-64-v4"};
    case simd::InstructionSet::kAvx2: return {"AVX2", "x86-64-v3"};
    case simd::InstructionSet::kBaseline: break;
  }
#if defined(__x86_64__)
  return {"SSE2", "x86-64"};
#elif defined(__aarch64__)
  return {"NEON", "generic"};
#else
  return {"baseline", "generic"};
#endif
}

MachineCode generate_machine_code(std::span<const FunctionDefinition> definitions,
                                  simd::InstructionSet instruction_set) {
  if (definitions.empty()) return {};
  initialise_llvm();
  const std::vector<Module> modules = split_into_modules(definitions, simd::get_vector_width(instruction_set));
  MachineCode code{.addresses = std::vector<void*>(definitions.size())};
  std::mutex mutex;
  parallel::run_isolated([&] {
    parallel::for_each_index(modules.size(), [&](std::size_t module_index) {
      core::check_cancellation();
      const Module& module = modules[module_index];
      LinkedObject object = compile_module(module, instruction_set);
      const std::scoped_lock lock(mutex);
      for (std::size_t i = 0; i < object.addresses.size(); ++i) {
        code.addresses[module.definition_indices[i]] = object.addresses[i];
      }
      code.mappings.push_back(std::move(object.memory));
    });
  });
  return code;
}

}  // namespace lockstep::backend
