// The syntax tree of a program. The parser builds it, and the checker fills in types, slots and the target of each
// call.
#pragma once

#include <lockstep/builder.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stan/syntax/text.hpp"
#include "stan/syntax/type.hpp"

namespace lockstep::stan {

struct Builtin;
struct FunctionDefinition;

struct Expr {
  enum class Kind : std::uint8_t {
    kOmitted,      ///< the missing end of a range or truncation
    kNumber,       ///< `number`
    kString,       ///< `name`
    kVariable,     ///< `name`, in `slot` of the function's frame or of the program's
    kMapRect,      ///< map_rect of `function`
    kCall,         ///< of `builtin` or `function`; operators are calls too
    kAnd,          ///< evaluates its second operand only if it must
    kOr,           ///< short-circuits as kAnd does
    kConditional,  ///< operands[0] ? operands[1] : operands[2]
    kIndex,        ///< operands[0] at the rest
    kRange,        ///< an index from operands[0] to operands[1]
    kMember,       ///< of the tuple operands[0], numbered `slot` from 0
    kArray,        ///< {a, b}
    kRows,         ///< [a, b]: a row vector, or a matrix of rows
    kTuple,        ///< (a, b)
    kTarget,       ///< target()
  };

  Kind kind = Kind::kOmitted;
  Location location = 0;
  std::vector<Expr> operands;
  std::string name;
  double number = 0;
  /// The height of the subtree.
  int height = 1;
  /// Whether a call is written with `|`, as a density is.
  bool has_vertical_bar = false;
  /// Whether a call is written as an operator, which no user-defined function can overload.
  bool is_operator = false;
  /// Whether a call is a density from which Stan drops the constants: after `~`, or with `_lupdf` or `_lupmf`.
  bool is_unnormalised = false;

  Type type;
  int slot = 0;
  const Builtin* builtin = nullptr;
  const FunctionDefinition* function = nullptr;
  /// Whether the result and all operands are scalars (for an index: the result, and all indexes of a variable).
  bool is_all_scalar = false;

  bool is_given() const { return kind != Kind::kOmitted; }
};

/// A type keyword, which starts a declaration.
struct TypeWord {
  std::string_view word;
  BaseType base;
  /// A matrix given one size is square.
  int min_sizes;
  int max_sizes;
  Constraint::Kind constraint = Constraint::Kind::kElementwise;
};

const TypeWord* find_type_word(std::string_view word);

struct SizedType {
  Type type;
  /// The array's sizes, then the vector's or matrix's.
  std::vector<Expr> sizes;
  Constraint::Kind constraint = Constraint::Kind::kElementwise;
  Expr lower, upper, offset, multiplier;
  std::vector<SizedType> members;
};

struct Declaration {
  std::string name;
  Location location = 0;
  SizedType sized;
  int slot = 0;
};

struct Statement {
  enum class Kind : std::uint8_t {
    kBlock,     ///< body
    kDeclare,   ///< `variable`, set to operands[0] if there is one
    kAssign,    ///< operands[0] = operands[1]; the checker rewrites `a += b`, whose function is `name`
    kCall,      ///< operands[0]
    kTarget,    ///< target += operands[0]
    kJacobian,  ///< jacobian += operands[0]
    kTilde,     ///< operands[0] is the density's call, truncated to operands[1] and operands[2]
    kIf,        ///< the first body[i] whose operands[i] holds, or else the body that has no operand
    kFor,       ///< `variable` from operands[0] to operands[1]
    kForEach,   ///< `variable` in operands[0]
    kWhile,
    kBreak,
    kContinue,
    kReturn,
    kPrint,
    kReject,
    kFatalError,
  };

  Kind kind = Kind::kBlock;
  Location location = 0;
  std::vector<Expr> operands;
  std::vector<Statement> body;
  std::optional<Declaration> variable;
  std::string name;
  /// For kIf: whether its branches do nothing but reject or print.
  bool has_only_checks = false;
  /// For kIf and loops: whether a break, continue or return inside may skip the statements that follow.
  bool contains_jump = false;
  /// For kFor: whether the upper bound, which Stan evaluates before each iteration, may change or has side effects.
  bool reevaluates_range = false;
  /// For kFor and kForEach: whether the range alone determines the number of iterations.
  bool has_fixed_iteration_count = false;
  /// For kIf and loops: the outer variables that the body assigns, and the position of its first unnormalised density.
  std::vector<int> assigned_slots;
  std::optional<Location> unnormalised_density;
};

struct FunctionDefinition {
  std::string name;
  Location location = 0;
  Type result;
  /// They occupy the first slots of the frame, and have no sizes.
  std::vector<Declaration> arguments;
  /// Absent from a forward declaration.
  std::optional<Statement> body;
  int slot_count = 0;
};

inline bool is_density_name(std::string_view name) { return name.ends_with("_lpdf") || name.ends_with("_lpmf"); }

enum class Block : std::uint8_t {
  kData,
  kTransformedData,
  kParameters,
  kTransformedParameters,
  kModel,
  kGeneratedQuantities,
};

struct Program {
  static constexpr std::size_t kBlockCount = 6;

  Text source;
  std::vector<FunctionDefinition> functions;
  std::vector<Statement> blocks[kBlockCount];
  /// All blocks share one frame.
  int slot_count = 0;

  const std::vector<Statement>& operator[](Block block) const { return blocks[static_cast<int>(block)]; }
};

}  // namespace lockstep::stan
