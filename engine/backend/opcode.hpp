// The instruction set of the interpreter.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/table.hpp"

namespace lockstep::backend {

/// An opcode with the name of a graph::Op has the meaning of that operation. The sources are a, b and c.
enum class Opcode : std::uint8_t {
  kCopy,
  /// destination = a b + c
  kMultiplyAdd,
  /// destination += a b
  kAccumulate,
  kNeg,
  kAbs,
  kSqrt,
  kSquare,
  kFloor,
  kExp,
  kLog,
  kNot,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMin,
  kMax,
  kLess,
  kLessEqual,
  kEqual,
  kAnd,
  kOr,
  kSelect,
  kApply,
  kApplyWhere,
};

/// An operation on slots of one array.
struct Instruction {
  Opcode opcode;
  compiler::Slot destination;
  std::array<compiler::Slot, 3> sources;
  /// Whether the next instruction has the same opcode, which saves the interpreter a dispatch. For kAccumulate it also
  /// has the same destination, which then stays in registers.
  bool is_repeated = false;
  /// For kApply and kApplyWhere.
  double (*function)(double, double, double) = nullptr;
};

using Bytecode = std::vector<Instruction>;

}  // namespace lockstep::backend
