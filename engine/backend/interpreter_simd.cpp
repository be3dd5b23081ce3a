// The interpreter's dispatch loop, for each instruction set.
#include "backend/interpreter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/interpreter_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::backend::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace vectors = simd::HWY_NAMESPACE;
using simd::kLanes;
using vectors::kVectors;
using vectors::kWidth;
using vectors::load;
using vectors::store;
using vectors::Vector;

#define LOCKSTEP_UNROLLED _Pragma("GCC unroll 16")
// The body of a case: evaluates `expression` of the sources a, b and c for the next instruction and its repeats.
#define LOCKSTEP_ELEMENTWISE(expression)                                          \
  do {                                                                            \
    const std::array<compiler::Slot, 3> sources = next->sources;                  \
    simd::Lanes& destination = memory[next->destination];                         \
    LOCKSTEP_UNROLLED for (std::size_t lane = 0; lane < kLanes; lane += kWidth) { \
      [[maybe_unused]] const Vector a = load(memory[sources[0]], lane);           \
      [[maybe_unused]] const Vector b = load(memory[sources[1]], lane);           \
      [[maybe_unused]] const Vector c = load(memory[sources[2]], lane);           \
      store(expression, destination, lane);                                       \
    }                                                                             \
  } while (next++->is_repeated);                                                  \
  break

void apply_lane_by_lane(const Instruction& instruction, simd::Lanes* memory) {
  const auto [a, b, c] = instruction.sources;
  const bool is_masked = instruction.opcode == Opcode::kApplyWhere;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const double third = memory[c][lane];
    memory[instruction.destination][lane] =
        is_masked && third == 0 ? 0 : instruction.function(memory[a][lane], memory[b][lane], is_masked ? 0 : third);
  }
}

/// Runs a kAccumulate and its repeats, and returns the instruction after them.
HWY_INLINE const Instruction* run_accumulations(const Instruction* next, simd::Lanes* memory) {
  simd::Lanes& destination = memory[next->destination];
  Vector sums[kVectors];
  LOCKSTEP_UNROLLED for (std::size_t k = 0; k < kVectors; ++k) sums[k] = load(destination, k * kWidth);
  do {
    LOCKSTEP_UNROLLED for (std::size_t k = 0; k < kVectors; ++k) {
      sums[k] =
          hn::MulAdd(load(memory[next->sources[0]], k * kWidth), load(memory[next->sources[1]], k * kWidth), sums[k]);
    }
  } while (next++->is_repeated);
  LOCKSTEP_UNROLLED for (std::size_t k = 0; k < kVectors; ++k) store(sums[k], destination, k * kWidth);
  return next;
}

void interpret_bytecode(const Bytecode& bytecode, simd::Lanes* memory) {
  for (const Instruction *next = bytecode.data(), *end = next + bytecode.size(); next != end;) {
    const Vector zero = vectors::splat(0);
    const Vector one = vectors::splat(1);
    switch (next->opcode) {
      case Opcode::kCopy: LOCKSTEP_ELEMENTWISE(a);
      case Opcode::kMultiplyAdd: LOCKSTEP_ELEMENTWISE(hn::MulAdd(a, b, c));
      case Opcode::kAccumulate: next = run_accumulations(next, memory); break;
      case Opcode::kNeg: LOCKSTEP_ELEMENTWISE(hn::Neg(a));
      case Opcode::kAbs: LOCKSTEP_ELEMENTWISE(hn::Abs(a));
      case Opcode::kSqrt: LOCKSTEP_ELEMENTWISE(hn::Sqrt(a));
      case Opcode::kSquare: LOCKSTEP_ELEMENTWISE(a * a);
      case Opcode::kFloor: LOCKSTEP_ELEMENTWISE(hn::Floor(a));
      case Opcode::kExp: LOCKSTEP_ELEMENTWISE(vectors::exp(a));
      case Opcode::kLog: LOCKSTEP_ELEMENTWISE(vectors::log(a));
      case Opcode::kNot: LOCKSTEP_ELEMENTWISE(hn::IfThenElseZero(a == zero, one));
      case Opcode::kAdd: LOCKSTEP_ELEMENTWISE(a + b);
      case Opcode::kSub: LOCKSTEP_ELEMENTWISE(a - b);
      case Opcode::kMul: LOCKSTEP_ELEMENTWISE(a * b);
      case Opcode::kDiv: LOCKSTEP_ELEMENTWISE(a / b);
      case Opcode::kMin: LOCKSTEP_ELEMENTWISE(hn::IfThenElse(a < b, a, b));
      case Opcode::kMax: LOCKSTEP_ELEMENTWISE(hn::IfThenElse(a > b, a, b));
      case Opcode::kLess: LOCKSTEP_ELEMENTWISE(hn::IfThenElseZero(a < b, one));
      case Opcode::kLessEqual: LOCKSTEP_ELEMENTWISE(hn::IfThenElseZero(a <= b, one));
      case Opcode::kEqual: LOCKSTEP_ELEMENTWISE(hn::IfThenElseZero(a == b, one));
      case Opcode::kAnd: LOCKSTEP_ELEMENTWISE(hn::IfThenZeroElse(hn::Or(a == zero, b == zero), one));
      case Opcode::kOr: LOCKSTEP_ELEMENTWISE(hn::IfThenZeroElse(hn::And(a == zero, b == zero), one));
      case Opcode::kSelect: LOCKSTEP_ELEMENTWISE(hn::IfThenElse(a == zero, c, b));
      case Opcode::kApply:
      case Opcode::kApplyWhere: apply_lane_by_lane(*next++, memory); break;
    }
  }
}

#undef LOCKSTEP_ELEMENTWISE
#undef LOCKSTEP_UNROLLED

}  // namespace lockstep::backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::backend {

HWY_EXPORT(interpret_bytecode);

void interpret_bytecode(const Bytecode& bytecode, simd::Lanes* memory) {
  HWY_DYNAMIC_DISPATCH(interpret_bytecode)(bytecode, memory);
}

}  // namespace lockstep::backend
#endif
