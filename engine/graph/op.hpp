// The operations of a graph: their properties, and their values on doubles. Every switch on Op lists all operations.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace lockstep::graph {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

enum class Op : std::uint8_t {
  // Leaves and array operations. Node's accessors decode their fields.
  kInput,
  kConstant,
  /// Known coefficients times a list of nodes.
  kDot,
  /// A Routine applied to a list of nodes. Its kOutput nodes follow it directly.
  kCall,
  kOutput,

  // Scalar operations with one operand.
  /// The identity, which marks the log density of one observation.
  kTerm,
  kNeg,
  kAbs,
  kSqrt,
  kSquare,
  kFloor,
  kExp,
  kLog,
  kNot,

  // Scalar operations with two operands.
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

  // Scalar operations with three operands.
  kSelect,
  /// A Function.
  kApply,
  /// A Function of the first two operands, needed only in the lanes where the third is true.
  kApplyWhere,
};

/// Throws std::logic_error. A switch calls it for an operation that its caller must have handled.
[[noreturn]] void throw_unexpected_op(Op op);

struct OpTraits {
  /// The number of scalar operands. It is 0 for leaves and array operations.
  int arity = 0;
  /// Whether the result is always 0 or 1.
  bool is_condition = false;
  /// Whether an operand's value can be absent from the result, as the side of a select that is not taken is.
  bool may_discard_operand = false;
};

constexpr OpTraits get_traits(Op op) {
  switch (op) {
    case Op::kInput:
    case Op::kConstant:
    case Op::kDot:
    case Op::kCall:
    case Op::kOutput: return {};
    case Op::kTerm:
    case Op::kNeg:
    case Op::kAbs:
    case Op::kSqrt:
    case Op::kSquare:
    case Op::kFloor:
    case Op::kExp:
    case Op::kLog: return {.arity = 1};
    case Op::kNot: return {.arity = 1, .is_condition = true, .may_discard_operand = true};
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kDiv: return {.arity = 2};
    case Op::kMin:
    case Op::kMax: return {.arity = 2, .may_discard_operand = true};
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kAnd:
    case Op::kOr: return {.arity = 2, .is_condition = true, .may_discard_operand = true};
    case Op::kSelect: return {.arity = 3, .may_discard_operand = true};
    case Op::kApply:
    case Op::kApplyWhere: return {.arity = 3};
  }
  __builtin_unreachable();
}

constexpr int get_arity(Op op) { return get_traits(op).arity; }
constexpr bool is_condition(Op op) { return get_traits(op).is_condition; }
constexpr bool may_discard_operand(Op op) { return get_traits(op).may_discard_operand; }
constexpr bool has_operand_list(Op op) { return op == Op::kDot || op == Op::kCall; }
constexpr bool has_function(Op op) { return op == Op::kApply || op == Op::kApplyWhere; }

/// The value of a scalar operation that has no Function. Operands beyond its arity are ignored.
inline double evaluate_op(Op op, double a, double b, double c) {
  switch (op) {
    case Op::kTerm: return a;
    case Op::kNeg: return -a;
    case Op::kAbs: return std::abs(a);
    case Op::kSqrt: return std::sqrt(a);
    case Op::kSquare: return a * a;
    case Op::kFloor: return std::floor(a);
    case Op::kExp: return std::exp(a);
    case Op::kLog: return std::log(a);
    case Op::kNot: return a == 0;
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return a / b;
    case Op::kMin: return a < b ? a : b;
    case Op::kMax: return a > b ? a : b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    case Op::kEqual: return a == b;
    case Op::kAnd: return a != 0 && b != 0;
    case Op::kOr: return a != 0 || b != 0;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kInput:
    case Op::kConstant:
    case Op::kDot:
    case Op::kCall:
    case Op::kOutput:
    case Op::kApply:
    case Op::kApplyWhere: break;
  }
  throw_unexpected_op(op);
}

}  // namespace lockstep::graph
