// Arithmetic, comparison and logic.
#include "math/functions.hpp"
#include "stan/library/algebra.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

/// Rounded towards zero. The quotient of two 32-bit ints is exact enough in a double for that.
Real divide_towards_zero(const BuiltinCall& call) {
  call.require(call.get_real(1) != 0, "division by zero");
  const Real quotient = call.get_real(0) / call.get_real(1);
  return select(quotient < 0, 0 - floor(-quotient), floor(quotient) + 0.0);
}

Value divide_ints(const BuiltinCall& call) { return divide_towards_zero(call); }

}  // namespace

FunctionGroup make_operator_functions() {
  using X = const Real*;
  const std::string additive_signatures = "N(N, N); M(M, M); M(M, real); M(real, M)";
  const auto make_comparison = [](const char* name, Real (*compare)(X)) {
    return Builtin{name, "int(real, real)", apply_elementwise, compare, true};
  };
  return {
      "Operators",
      {{"add", additive_signatures, apply_elementwise, [](X x) { return x[0] + x[1]; }},
       {"subtract", additive_signatures, apply_elementwise, [](X x) { return x[0] - x[1]; }},
       {"multiply", "N(N, N); M(M, real); M(real, M)", apply_elementwise, [](X x) { return x[0] * x[1]; }},
       {"multiply",
        "real(row_vector, vector); matrix(vector, row_vector); vector(matrix, vector); row_vector(row_vector, matrix); "
        "matrix(matrix, matrix)",
        [](const BuiltinCall& c) -> Value { return c.get_matrix(0) * c.get_matrix(1); }},
       {"divide", "int(int, int)", divide_ints},
       {"divide", "real(real, real); M(M, real); M(real, M)", apply_elementwise, [](X x) { return x[0] / x[1]; }},
       {"divide", "row_vector(row_vector, matrix); matrix(matrix, matrix)",
        [](const BuiltinCall& c) -> Value {
          return solve(c.get_square_matrix(1).transpose(), c.get_matrix(0).transpose()).transpose();
        }},
       {"operator%/%", "int(int, int)", divide_ints},
       {"modulus", "int(int, int)",
        [](const BuiltinCall& c) -> Value { return c.get_real(0) - c.get_real(1) * divide_towards_zero(c); }},
       {"elt_multiply", additive_signatures, apply_elementwise, [](X x) { return x[0] * x[1]; }},
       {"elt_divide", "int(int, int)", divide_ints},
       {"elt_divide", "real(real, real); M(M, M); M(M, real); M(real, M)", apply_elementwise,
        [](X x) { return x[0] / x[1]; }},
       {"operator^", "each(each, each)", apply_elementwise, math::find_scalar_function("pow")->apply},
       // An int has no negative zero.
       {"minus", "each_int(each_int)", apply_elementwise, [](X x) { return 0 - x[0]; }},
       {"minus", "each(each)", apply_elementwise, [](X x) { return -x[0]; }},
       {"plus", "each_int(each_int); each(each)", apply_elementwise, [](X x) { return x[0]; }},
       {"transpose", "row_vector(vector); vector(row_vector); matrix(matrix)",
        [](const BuiltinCall& c) -> Value { return c.get_matrix(0).transpose(); }},
       make_comparison("logical_lt", [](X x) { return x[0] < x[1]; }),
       make_comparison("logical_lte", [](X x) { return x[0] <= x[1]; }),
       make_comparison("logical_gt", [](X x) { return x[0] > x[1]; }),
       make_comparison("logical_gte", [](X x) { return x[0] >= x[1]; }),
       make_comparison("logical_eq", [](X x) { return x[0] == x[1]; }),
       make_comparison("logical_neq", [](X x) { return x[0] != x[1]; }),
       make_comparison("logical_and", [](X x) { return x[0] && x[1]; }),
       make_comparison("logical_or", [](X x) { return x[0] || x[1]; }),
       {"logical_negation", "int(real)", apply_elementwise, [](X x) { return !x[0]; }}}};
}

}  // namespace lockstep::stan
