// The table of the functions that Stan has built in, and the arguments of a call.
#pragma once

#include <lockstep/builder.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "math/domain_check.hpp"
#include "stan/run/value.hpp"
#include "stan/syntax/ast.hpp"

namespace lockstep::stan {

/// One call of a built-in function. Arguments count from 0.
class BuiltinCall {
 public:
  /// With `truncation`, a density is added to the target rather than returned.
  BuiltinCall(Builder& builder, const Expr& expr, std::span<const Value> arguments,
              const Truncation* truncation = nullptr)
      : builder_(builder), expr_(expr), arguments_(arguments), truncation_(truncation) {}

  Builder& get_builder() const { return builder_; }
  const Builtin& get_builtin() const { return *expr_.builtin; }
  const Truncation* get_truncation() const { return truncation_; }
  const Type& get_result_type() const { return expr_.type; }

  std::span<const Value> get_arguments() const { return arguments_; }
  const Value& operator[](std::size_t i) const { return arguments_[i]; }
  const Type& get_type(std::size_t i) const { return expr_.operands[i].type; }
  Real get_real(std::size_t i) const { return arguments_[i].scalar(); }
  std::span<const Real> get_elements(std::size_t i) const { return arguments_[i].elements(); }
  /// A row vector is one row; a vector or a list is one column; an array of vectors has one in each row.
  Matrix get_matrix(std::size_t i) const;
  Matrix get_square_matrix(std::size_t i) const;
  /// Rejects the point unless it is symmetric.
  Matrix get_symmetric_matrix(std::size_t i) const;

  /// An int that must be known when tracing.
  long get_integer(std::size_t i) const;
  /// An int that must be known when tracing, and not negative.
  std::size_t get_size(std::size_t i) const;
  /// The zero-based offset of `count` items from the one-based index in argument `i`. Throws FatalError unless they lie
  /// within `extent`.
  std::size_t get_offset(std::size_t i, std::size_t extent, std::size_t count = 1) const;

  /// Throws Error, for a programming error rather than a rejection.
  [[noreturn]] void fail(std::string_view message) const;
  void check_equal_sizes(std::size_t a, std::size_t b) const;
  /// For a value outside the function's domain: rejects the point.
  void require(Real condition, std::string_view message) const;
  /// Rejects the point unless all of `values` lie in `domain`. Checks that hold by construction cost nothing.
  void require_in(math::Domain domain, const char* operand_name, std::span<const Real> values) const;

 private:
  Builder& builder_;
  const Expr& expr_;
  std::span<const Value> arguments_;
  const Truncation* truncation_;
};

inline constexpr std::size_t kMaxScalarArity = 4;

/// Applies `Builtin::scalar` to each element, repeating scalar arguments.
Value apply_elementwise(const BuiltinCall& call);

struct Builtin {
  std::string name;
  /// Such as "real(vector, vector); M(M, real)". The first that matches is taken. kSignatureLegend defines the
  /// keywords.
  std::string signatures;
  /// It may return a Matrix for a vector or a number.
  Value (*apply)(const BuiltinCall&) = apply_elementwise;
  /// The function of scalars that `apply_elementwise` applies. Call it through `apply_scalar`, which adds the checks.
  Real (*scalar)(const Real* operands) = nullptr;
  /// Whether the function has jumps.
  bool is_discontinuous = false;
  const math::Family* family = nullptr;
  /// Whether `apply` can add to the target.
  bool is_density = false;
  /// Distinguishes the functions that share `apply`.
  std::size_t variant = 0;
  /// The checks on the operands of `scalar` on which Stan throws, or null.
  void (*check_domain)(math::DomainCheck& check, const Real* operands) = nullptr;
};

/// Applies `builtin.scalar` to `operands`, and rejects the point where they are outside its domain.
Real apply_scalar(Builder& builder, const Builtin& builtin, const Real* operands);

struct FunctionGroup {
  std::string_view title;
  std::vector<Builtin> functions;
};

const std::vector<FunctionGroup>& get_function_groups();

/// The entries of that name, in the order in which to try them.
std::span<const Builtin* const> find_builtins(std::string_view name);

/// Why a function of Stan is missing from the library, if it is one. Otherwise empty.
std::string_view get_unsupported_reason(std::string_view name);

FunctionGroup make_operator_functions();
FunctionGroup make_scalar_functions();
FunctionGroup make_reduction_functions();
FunctionGroup make_sorting_functions();
FunctionGroup make_construction_functions();
FunctionGroup make_slicing_functions();
FunctionGroup make_product_functions();
FunctionGroup make_solver_functions();
FunctionGroup make_decomposition_functions();
FunctionGroup make_transform_functions();
FunctionGroup make_covariance_functions();
FunctionGroup make_state_space_functions();
FunctionGroup make_distribution_functions();
FunctionGroup make_regression_functions();

}  // namespace lockstep::stan
