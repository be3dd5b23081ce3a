// Stan's scalar functions of real numbers, by name.
#pragma once

#include <cstddef>
#include <lockstep/real.hpp>
#include <span>
#include <string_view>

#include "math/domain_check.hpp"

namespace lockstep::math {

/// Outside its domain a function is NaN. Those that C++ models may call are declared in lockstep/functions.hpp.
struct ScalarFunction {
  std::string_view name;
  std::size_t arity;
  Real (*apply)(const Real* operands);
  /// Whether the function has jumps, as `floor` does.
  bool is_discontinuous = false;
  /// Makes the checks on which Stan throws. Null for a function that only returns NaN, such as `log`.
  void (*check_domain)(DomainCheck& check, const Real* operands) = nullptr;
};

/// The names are unique.
std::span<const ScalarFunction> get_scalar_functions();
/// Null if there is no function of that name.
const ScalarFunction* find_scalar_function(std::string_view name);

}  // namespace lockstep::math
