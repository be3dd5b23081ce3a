// The instruction set of this process. Highway's dispatch decides it, for precompiled and for generated code.
#pragma once

#include <cstdint>

namespace lockstep::simd {

/// kBaseline is SSE2 on x86-64 and NEON on AArch64. The enumerators are in order of vector width.
enum class InstructionSet : std::uint8_t { kBaseline, kAvx2, kAvx512 };

/// The widest instruction set that both the processor and the operating system support.
InstructionSet get_instruction_set();

/// The number of doubles in a vector register.
constexpr int get_vector_width(InstructionSet instruction_set) { return 2 << static_cast<int>(instruction_set); }

}  // namespace lockstep::simd
