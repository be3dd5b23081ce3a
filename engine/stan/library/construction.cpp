// Functions that make containers, and that convert between their types.
#include <fmt/core.h>

#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

Value repeat_value(const Value& item, const Dims& outer) {
  const Dims dims = outer + item.dims();
  if (item.is_tuple()) {
    std::vector<Value> members;
    for (const Value& member : item.members()) members.push_back(repeat_value(member, outer));
    return Value::tuple(std::move(members), dims);
  }
  std::vector<Real> elements;
  const std::size_t count = dims.element_count();
  elements.reserve(count);
  while (elements.size() < count) elements.insert(elements.end(), item.elements().begin(), item.elements().end());
  return {dims, std::move(elements)};
}

Value repeat(const BuiltinCall& call) {
  Dims outer;
  for (std::size_t i = 1; i < call.get_arguments().size(); ++i) outer.push_back(call.get_size(i));
  return repeat_value(call[0], outer);
}

Value make_zeros(const BuiltinCall& call) { return {Dims{call.get_size(0)}, 0}; }
Value make_ones(const BuiltinCall& call) { return {Dims{call.get_size(0)}, 1}; }

Value make_one_hot(const BuiltinCall& call) {
  const std::size_t size = call.get_size(0);
  call.require(call.get_real(1) >= 1 && call.get_real(1) <= size, "the index is outside 1 to the size");
  return Matrix::generate(size, 1, [&](std::size_t i, std::size_t) { return call.get_real(1) == i + 1; });
}

Value make_linspaced(const BuiltinCall& call) {
  const std::size_t size = call.get_size(0);
  const Real lower = call.get_real(1);
  const Real upper = call.get_real(2);
  call.require(lower <= upper, "the upper bound is below the lower bound");
  return Matrix::generate(size, 1, [&](std::size_t i, std::size_t) {
    return i + 1 == size ? upper : lower + i * ((upper - lower) / (size - 1));
  });
}

/// The spacing is an integer, or each value is repeated equally often, so the upper bound may not be reached.
Value make_linspaced_ints(const BuiltinCall& call) {
  const auto size = static_cast<long>(call.get_size(0));
  const long lower = call.get_integer(1);
  const long span = call.get_integer(2) - lower;
  if (span < 0) throw DomainError("in 'linspaced_int_array': the upper bound is below the lower bound");
  return Matrix::generate(size, 1, [&](long i, long) {
    if (size == 1) return static_cast<double>(lower + span);
    const long offset = span + 1 < size ? i / ((size + span) / (span + 1)) : i * (span / (size - 1));
    return static_cast<double>(lower + offset);
  });
}

/// Stan reads a matrix by columns, and an array by rows.
Value flatten(const BuiltinCall& call) {
  const Value& x = call[0];
  if (call.get_type(0).base != BaseType::kMatrix) return x.reshape({x.size()});
  const std::size_t rows = x.dims()[x.dims().rank() - 2];
  const std::size_t cols = x.dims()[x.dims().rank() - 1];
  return Matrix::generate(x.size(), 1, [&](std::size_t i, std::size_t) {
    const std::size_t index_in_matrix = i % (rows * cols);
    return x.elements()[i - index_in_matrix + index_in_matrix % rows * cols + index_in_matrix / rows];
  });
}

Value reshape_to_matrix(const BuiltinCall& call) {
  const std::size_t rows = call.get_size(1);
  const std::size_t cols = call.get_size(2);
  if (rows * cols != call[0].size())
    call.fail(fmt::format("{} elements do not fill {} by {}", call[0].size(), rows, cols));
  const Value flat = flatten(call);
  const bool by_columns = call.get_arguments().size() == 3 || call.get_integer(3) != 0;
  return by_columns ? flat.as_matrix(cols, rows).transpose() : flat.as_matrix(rows, cols);
}

}  // namespace

FunctionGroup make_construction_functions() {
  using C = const BuiltinCall&;
  FunctionGroup group{
      "Making and converting containers",
      {{"rep_array", "T[](T, int); T[,](T, int, int); T[,,](T, int, int, int)", repeat},
       {"rep_vector", "vector(real, int)", repeat},
       {"rep_row_vector", "row_vector(real, int)", repeat},
       {"rep_matrix", "matrix(real, int, int); matrix(row_vector, int)", repeat},
       {"rep_matrix", "matrix(vector, int)",
        [](C c) -> Value { return repeat(c).as_matrix(c.get_size(1), c[0].size()).transpose(); }},
       {"identity_matrix", "matrix(int)", [](C c) -> Value { return Matrix::identity(c.get_size(0)); }},
       {"uniform_simplex", "vector(int)",
        [](C c) -> Value {
          return {Dims{c.get_size(0)}, 1.0 / static_cast<double>(c.get_size(0))};
        }},
       {"linspaced_array", "real[](int, real, real)", make_linspaced},
       {"linspaced_vector", "vector(int, real, real)", make_linspaced},
       {"linspaced_row_vector", "row_vector(int, real, real)", make_linspaced},
       {"linspaced_int_array", "int[](int, int, int)", make_linspaced_ints},
       {"to_vector", "vector(list); vector(matrix)", flatten},
       {"to_row_vector", "row_vector(list); row_vector(matrix)", flatten},
       {"to_array_1d", "int[](each_int); real[](each)", flatten},
       {"to_array_2d", "real[,](matrix)", [](C c) { return c[0]; }},
       {"to_matrix", "matrix(M); matrix(real[,]); matrix(row_vector[])", [](C c) -> Value { return c.get_matrix(0); }},
       {"to_matrix",
        "matrix(list, int, int); matrix(list, int, int, int); matrix(matrix, int, int); matrix(matrix, int, int, int)",
        reshape_to_matrix}}};
  for (const auto& [suffix, type] : {std::pair<std::string, std::string>{"array", "real[]"},
                                     {"int_array", "int[]"},
                                     {"vector", "vector"},
                                     {"row_vector", "row_vector"}}) {
    group.functions.push_back({"zeros_" + suffix, type + "(int)", make_zeros});
    group.functions.push_back({"ones_" + suffix, type + "(int)", make_ones});
    group.functions.push_back({"one_hot_" + suffix, type + "(int, int)", make_one_hot});
  }
  return group;
}

}  // namespace lockstep::stan
