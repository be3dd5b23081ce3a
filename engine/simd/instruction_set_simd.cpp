// Corrects Highway's detection of the instruction set, and reports the target that it dispatches to.
#include "simd/instruction_set.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/instruction_set_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

InstructionSet get_compiled_instruction_set() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return InstructionSet::kAvx512;
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return InstructionSet::kAvx2;
#else
  return InstructionSet::kBaseline;
#endif
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::simd {

#if HWY_ARCH_X86
namespace {

/// Highway 1.0 selects AVX2 by the processor's flags even if the operating system has not enabled XSAVE, and every AVX
/// instruction then traps. The compiler's run-time library checks both. The priority precedes any dispatch from a
/// static initialiser.
[[gnu::constructor(101)]] void disable_unusable_targets() {
  __builtin_cpu_init();
  // A lower bit is a newer target, so this mask is AVX2 and all its successors.
  if (!__builtin_cpu_supports("avx")) hwy::DisableTargets(2 * HWY_AVX2 - 1);
}

}  // namespace
#endif

HWY_EXPORT(get_compiled_instruction_set);

InstructionSet get_instruction_set() { return HWY_DYNAMIC_DISPATCH(get_compiled_instruction_set)(); }

}  // namespace lockstep::simd
#endif
