// The counted cost of operations, in vector additions. No decision depends on a clock, so that draws are repeatable.
#pragma once

#include "graph/op.hpp"

namespace lockstep::compiler {

/// The cost of a node in a loop body.
inline double get_op_cost(graph::Op op) {
  using graph::Op;
  switch (op) {
    case Op::kConstant: return 0;
    case Op::kInput:
    case Op::kTerm:
    case Op::kNeg:
    case Op::kAbs:
    case Op::kSquare:
    case Op::kFloor:
    case Op::kNot:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMin:
    case Op::kMax:
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kAnd:
    case Op::kOr:
    case Op::kSelect:
    // Usually no lane needs the call, which leaves one branch.
    case Op::kApplyWhere: return 1;
    case Op::kDiv: return 5;
    case Op::kSqrt: return 9;
    case Op::kExp: return 16;
    case Op::kLog: return 20;
    // A scalar call for each lane.
    case Op::kApply: return 1000;
    case Op::kDot:
    case Op::kCall:
    case Op::kOutput: break;
  }
  throw_unexpected_op(op);
}

}  // namespace lockstep::compiler
