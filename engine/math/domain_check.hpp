// The domain checks of one call of a function or a distribution.
#pragma once

#include <cstdint>
#include <lockstep/distribution.hpp>
#include <string>
#include <string_view>

#include "math/context.hpp"

namespace lockstep::math {

/// The set that a number must lie in. None contains NaN.
enum class Domain : std::uint8_t { kAny, kFinite, kPositive, kNonNegative, kProbability, kOpenProbability };

/// The domain with its end points.
Interval get_closure(Domain domain);

/// A check that is known to fail throws DomainError if the statement is unconditional. A check that the context proves
/// is dropped. Any other is traced, and rejects the point whether or not the result of the call is used.
class DomainCheck {
 public:
  DomainCheck(Context& context, std::string_view function_name) : context_(context), function_name_(function_name) {}

  /// The message is "<function>: the <operand_name> is <value>, but must be <rule>".
  void require(Real condition, const char* operand_name, const Operand& value, const char* rule);
  void require_in(Domain domain, const char* operand_name, Real value);
  /// For the functions to which Stan passes a NaN unchecked. The bounds belong to the domain.
  void require_in_or_nan(Interval bounds, const char* operand_name, Real value, const char* rule);

  /// Registers the traced checks with the context. Returns `result`, or NaN where one of them fails.
  Real apply_checks(Real result);
  /// Registers the traced checks of a call that has no single result.
  void register_checks() { context_.reject_unless(is_valid_); }

  Context& get_context() const { return context_; }

 private:
  Context& context_;
  std::string_view function_name_;
  Real is_valid_ = 1;
};

/// The value, followed by its name if it is a datum.
std::string describe(const Context& context, const Operand& x);

}  // namespace lockstep::math
