// The constraint transforms as functions: NAME_constrain, NAME_jacobian and NAME_unconstrain.
#include <fmt/core.h>

#include "math/constraints.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

using Bound = std::vector<Real> Constraint::*;

struct Transform {
  std::string_view name;
  Constraint::Kind kind;
  /// How many more elements the constrained value has than the free one, along its last axis and the one before.
  int extra_column_count = 0;
  int extra_row_count = 0;
  /// Its further arguments: the sizes of a matrix that is made from a vector, or what an elementwise one needs.
  int size_argument_count = 0;
  Bound bounds[2] = {};
};

constexpr Transform kTransforms[] = {
    {"lower_bound", Constraint::Kind::kElementwise, 0, 0, 0, {&Constraint::lower}},
    {"upper_bound", Constraint::Kind::kElementwise, 0, 0, 0, {&Constraint::upper}},
    {"lower_upper_bound", Constraint::Kind::kElementwise, 0, 0, 0, {&Constraint::lower, &Constraint::upper}},
    {"offset_multiplier", Constraint::Kind::kElementwise, 0, 0, 0, {&Constraint::offset, &Constraint::multiplier}},
    {"ordered", Constraint::Kind::kOrdered},
    {"positive_ordered", Constraint::Kind::kPositiveOrdered},
    {"unit_vector", Constraint::Kind::kUnitVector},
    {"simplex", Constraint::Kind::kSimplex, 1},
    {"sum_to_zero", Constraint::Kind::kSumToZeroVector, 1},
    {"sum_to_zero", Constraint::Kind::kSumToZeroMatrix, 1, 1},
    {"stochastic_row", Constraint::Kind::kRowStochastic, 1, 0},
    {"stochastic_column", Constraint::Kind::kColumnStochastic, 0, 1},
    {"corr_matrix", Constraint::Kind::kCorrelation, 0, 0, 1},
    {"cov_matrix", Constraint::Kind::kCovariance, 0, 0, 1},
    {"cholesky_factor_corr", Constraint::Kind::kCholeskyCorrelation, 0, 0, 1},
    {"cholesky_factor_cov", Constraint::Kind::kCholeskyCovariance, 0, 0, 2}};

bool has_free_matrix(const Transform& transform) {
  return transform.extra_row_count > 0 || transform.kind == Constraint::Kind::kRowStochastic;
}

const Transform& get_transform(const BuiltinCall& call) { return kTransforms[call.get_builtin().variant]; }

Constraint make_constraint(const BuiltinCall& call) {
  const Transform& transform = get_transform(call);
  Constraint constraint{transform.kind};
  for (std::size_t i = 0; i < 2 && transform.bounds[i] != nullptr; ++i) {
    if (!call[i + 1].is_scalar()) call.check_equal_sizes(call[0].size(), call[i + 1].size());
    (constraint.*transform.bounds[i]).assign(call.get_elements(i + 1).begin(), call.get_elements(i + 1).end());
  }
  call.require_in(math::Domain::kFinite, "offset", constraint.offset);
  call.require_in(math::Domain::kPositive, "multiplier", constraint.multiplier);
  for (std::size_t i = 0; !constraint.lower.empty() && !constraint.upper.empty() && i < call[0].size(); ++i) {
    call.require(constraint.lower[i % constraint.lower.size()] < constraint.upper[i % constraint.upper.size()],
                 "the lower bound is not below the upper bound");
  }
  return constraint;
}

/// `dims` with the elements that the constraint adds, or without them.
Dims resize_dims(const BuiltinCall& call, const Dims& dims, long sign) {
  const Transform& transform = get_transform(call);
  Dims result;
  for (std::size_t axis = 0; axis < dims.rank(); ++axis) {
    const int extra_count = axis + 1 == dims.rank()   ? transform.extra_column_count
                            : axis + 2 == dims.rank() ? transform.extra_row_count
                                                      : 0;
    const long size = static_cast<long>(dims[axis]) + sign * extra_count;
    if (size < 0) call.fail("the value is empty");
    result.push_back(size);
  }
  return result;
}

Dims get_array_dims(const BuiltinCall& call) {
  Dims dims;
  for (int axis = 0; axis < call.get_type(0).array_rank; ++axis) dims.push_back(call[0].dims()[axis]);
  return dims;
}

template <bool kAddsJacobian>
Value apply_constrain(const BuiltinCall& call) {
  const int size_argument_count = get_transform(call).size_argument_count;
  const Dims dims = size_argument_count == 0
                        ? resize_dims(call, call[0].dims(), 1)
                        : get_array_dims(call) + Dims{call.get_size(1), call.get_size(size_argument_count)};
  dims.element_count();  // Refuses a size past the limit.
  const Constraint constraint = make_constraint(call);
  call.check_equal_sizes(call[0].size(), math::count_free_coordinates("the result", dims.shape(), constraint));
  math::Constrained result = math::constrain(dims.shape(), constraint, call.get_elements(0));
  if (kAddsJacobian) call.get_builder().add(result.log_jacobian, Builder::Part::kJacobian);
  return {dims, std::move(result.values)};
}

Value apply_unconstrain(const BuiltinCall& call) {
  const Shape shape = call[0].dims().shape();
  const Constraint constraint = make_constraint(call);
  const std::size_t count = math::count_free_coordinates("the argument", shape, constraint);
  call.get_builder().require("the argument", shape, call.get_elements(0), constraint);
  const Dims arrays = get_array_dims(call);
  const Dims dims = get_transform(call).size_argument_count == 0
                        ? resize_dims(call, call[0].dims(), -1)
                        : arrays + Dims{count / std::max<std::size_t>(arrays.element_count(), 1)};
  return {dims, math::unconstrain(shape, constraint, call.get_elements(0))};
}

/// For a value and for arrays of values.
std::string make_transform_signatures(std::string_view result, std::string_view argument,
                                      std::string_view trailing_arguments) {
  std::string signatures;
  for (const char* array : {"", "[]", "[,]"})
    signatures += fmt::format("; {}{}({}{}{})", result, array, argument, array, trailing_arguments);
  return signatures.substr(2);
}

}  // namespace

FunctionGroup make_transform_functions() {
  FunctionGroup group{"Constraint transforms"};
  for (const Transform& transform : kTransforms) {
    const char* free = has_free_matrix(transform) ? "matrix" : "vector";
    const char* constrained_type = transform.size_argument_count > 0 ? "matrix" : free;
    std::string forward = make_transform_signatures(
        constrained_type, free,
        std::string_view(", int, int").substr(0, std::size_t{5} * transform.size_argument_count));
    std::string inverse = make_transform_signatures(free, constrained_type, "");
    if (transform.bounds[0] != nullptr) {
      forward = inverse = transform.bounds[1] == nullptr
                              ? "each(each, real); T(T, T)"
                              : "each(each, real, real); T(T, T, real); T(T, real, T); T(T, T, T)";
    }
    const auto add = [&](const char* suffix, const std::string& signatures, Value (*apply)(const BuiltinCall&)) {
      group.functions.push_back({.name = std::string(transform.name) + suffix,
                                 .signatures = signatures,
                                 .apply = apply,
                                 .variant = static_cast<std::size_t>(&transform - kTransforms)});
    };
    add("_constrain", forward, apply_constrain<false>);
    add("_jacobian", forward, apply_constrain<true>);
    add("_unconstrain", inverse, apply_unconstrain);
  }
  return group;
}

}  // namespace lockstep::stan
