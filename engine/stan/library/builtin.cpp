// The lookup of built-in functions, and the checked access to their arguments.
#include "stan/library/builtin.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "graph/graph.hpp"
#include "stan/syntax/parser.hpp"

namespace lockstep::stan {

const std::vector<FunctionGroup>& get_function_groups() {
  static const std::vector<FunctionGroup> groups = [] {
    std::vector<FunctionGroup> result;
    for (const auto group :
         {make_operator_functions, make_scalar_functions, make_reduction_functions, make_sorting_functions,
          make_construction_functions, make_slicing_functions, make_product_functions, make_solver_functions,
          make_decomposition_functions, make_transform_functions, make_covariance_functions, make_state_space_functions,
          make_distribution_functions, make_regression_functions}) {
      result.push_back(group());
    }
    return result;
  }();
  return groups;
}

std::span<const Builtin* const> find_builtins(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, std::vector<const Builtin*>> map;
    for (const FunctionGroup& group : get_function_groups()) {
      for (const Builtin& builtin : group.functions) map[builtin.name].push_back(&builtin);
    }
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? std::span<const Builtin* const>() : found->second;
}

std::string_view get_unsupported_reason(std::string_view name) {
  const auto has_prefix = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view p) { return name.starts_with(p); });
  };
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  if (has_prefix({"ode_", "integrate_ode"}) || is_one_of({"dae", "dae_tol"})) {
    return "Lockstep has no solvers for differential equations";
  }
  if (has_prefix({"algebra_solver", "solve_newton", "solve_powell"})) return "Lockstep has no algebraic solvers";
  if (has_prefix({"wiener_lc"})) return "Lockstep has only the density of the Wiener first passage time";
  if (has_prefix({"integrate_1d"})) return "Lockstep has no numerical integration";
  if (has_prefix({"laplace_marginal", "laplace_latent", "generate_laplace"})) {
    return "Lockstep has no embedded Laplace approximation";
  }
  if (has_prefix({"complex_", "fft", "inv_fft"}) ||
      is_one_of({"to_complex", "get_real", "get_imag", "conj", "polar", "proj", "arg", "norm", "eigenvalues",
                 "eigenvectors", "eigendecompose"})) {
    return "Lockstep has no complex numbers";
  }
  return {};
}

Matrix BuiltinCall::get_matrix(std::size_t i) const {
  const Value& value = arguments_[i];
  if (value.is_scalar()) return {1, 1, value.scalar()};
  if (value.dims().rank() == 2) return value.as_matrix(value.dims()[0], value.dims()[1]);
  return get_type(i).is(BaseType::kRowVector) ? value.as_matrix(1, value.size()) : value.as_matrix(value.size(), 1);
}

Matrix BuiltinCall::get_square_matrix(std::size_t i) const {
  Matrix m = get_matrix(i);
  if (m.rows() != m.cols()) fail(fmt::format("the matrix must be square, but is {} by {}", m.rows(), m.cols()));
  return m;
}

Matrix BuiltinCall::get_symmetric_matrix(std::size_t i) const {
  Matrix m = get_square_matrix(i);
  for (std::size_t row = 0; row < m.rows(); ++row) {
    for (std::size_t col = 0; col < row; ++col) {
      if (graph::are_identical(m(row, col), m(col, row))) continue;
      require(abs(m(row, col) - m(col, row)) <= math::kConstraintTolerance, "the matrix is not symmetric");
    }
  }
  return m;
}

long BuiltinCall::get_integer(std::size_t i) const {
  const double value = builder_.concrete(get_real(i), "a size or an index");
  if (!(std::abs(value) < 0x1p53)) fail(fmt::format("{} is not a valid size or index", value));
  return static_cast<long>(value);
}

std::size_t BuiltinCall::get_size(std::size_t i) const {
  const long n = get_integer(i);
  if (n < 0) fail(fmt::format("the size is {}, but must be at least 0", n));
  return Dims{static_cast<std::size_t>(n)}.element_count();
}

std::size_t BuiltinCall::get_offset(std::size_t i, std::size_t extent, std::size_t count) const {
  const long first = get_integer(i);
  const long last = first + static_cast<long>(count) - 1;
  if (first < 1 || (count > 0 && last > static_cast<long>(extent))) {
    const std::string message = count == 1
                                    ? fmt::format("the index {} is outside 1 to {}", first, extent)
                                    : fmt::format("the indexes {} to {} are not within 1 to {}", first, last, extent);
    throw FatalError(fmt::format("in {}: {}", describe_function(expr_), message));
  }
  return count == 0 ? 0 : first - 1;
}

void BuiltinCall::fail(std::string_view message) const {
  throw Error(fmt::format("in {}: {}", describe_function(expr_), message));
}

void BuiltinCall::check_equal_sizes(std::size_t a, std::size_t b) const {
  if (a != b) fail(fmt::format("the sizes {} and {} must be equal", a, b));
}

void BuiltinCall::require(Real condition, std::string_view message) const {
  if (condition.is_known() && condition.value() != 0) return;
  builder_.require(condition, [&] { return fmt::format("in {}: {}", describe_function(expr_), message); });
}

void BuiltinCall::require_in(math::Domain domain, const char* operand_name, std::span<const Real> values) const {
  for (const Real value : values) {
    math::DomainCheck check(builder_.get_math_context(), get_builtin().name);
    check.require_in(domain, operand_name, value);
    check.register_checks();
  }
}

Real apply_scalar(Builder& builder, const Builtin& builtin, const Real* operands) {
  if (builtin.check_domain == nullptr) return builtin.scalar(operands);
  math::DomainCheck check(builder.get_math_context(), builtin.name);
  builtin.check_domain(check, operands);
  return check.apply_checks(builtin.scalar(operands));
}

Value apply_elementwise(const BuiltinCall& call) {
  const Value* container = nullptr;
  for (const Value& argument : call.get_arguments()) {
    if (argument.is_scalar()) continue;
    if (container != nullptr && container->dims() != argument.dims()) {
      call.fail(
          fmt::format("the sizes {} and {} must be equal", to_string(container->dims()), to_string(argument.dims())));
    }
    container = &argument;
  }
  const std::size_t arity = call.get_arguments().size();
  const Real* first[kMaxScalarArity];
  std::size_t stride[kMaxScalarArity];
  for (std::size_t a = 0; a < arity; ++a) {
    first[a] = call.get_elements(a).data();
    stride[a] = call[a].is_scalar() ? 0 : 1;
  }
  const std::size_t count = container == nullptr ? 1 : container->size();
  std::vector<Real> result;
  result.reserve(count);
  Real operands[kMaxScalarArity];
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t a = 0; a < arity; ++a) operands[a] = first[a][i * stride[a]];
    result.push_back(apply_scalar(call.get_builder(), call.get_builtin(), operands));
  }
  return {container == nullptr ? Dims() : container->dims(), std::move(result)};
}

}  // namespace lockstep::stan
