// Dot products, quadratic forms, products with diagonal matrices, and sparse matrices.
#include "graph/graph.hpp"
#include "stan/library/algebra.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

Value compute_row_products(const BuiltinCall& call, const Matrix& a, const Matrix& b) {
  call.check_equal_sizes(a.rows(), b.rows());
  call.check_equal_sizes(a.cols(), b.cols());
  return Matrix::generate(a.rows(), 1, [&](std::size_t i, std::size_t) { return dot(a.row(i), b.row(i)); });
}

Real compute_trace(const Matrix& m) {
  Real total = 0;
  for (std::size_t i = 0; i < std::min(m.rows(), m.cols()); ++i) total += m(i, i);
  return total;
}

/// tr(A B), without the rest of the product.
Real compute_trace_of_product(const BuiltinCall& call, const Matrix& a, const Matrix& b) {
  return sum(compute_row_products(call, a, b.transpose()).elements());
}

Matrix compute_quadratic_form(const Matrix& a, const Matrix& b) { return b.transpose() * (a * b); }

/// diag(left) M diag(right), where a missing side is the identity.
Value scale_by_diagonals(const BuiltinCall& call, const Value* left, const Matrix& m, const Value* right) {
  if (left != nullptr) call.check_equal_sizes(left->size(), m.rows());
  if (right != nullptr) call.check_equal_sizes(m.cols(), right->size());
  return Matrix::generate(m.rows(), m.cols(), [&](std::size_t i, std::size_t j) {
    // In one order on both sides of the diagonal, so that a symmetric matrix stays symmetric in its nodes.
    if (left == right) {
      return graph::multiply_sparse(left->elements()[std::min(i, j)] * left->elements()[std::max(i, j)], m(i, j));
    }
    return graph::multiply_sparse(left != nullptr ? left->elements()[i] : right->elements()[j], m(i, j));
  });
}

Value add_to_diagonal(const BuiltinCall& call) {
  Matrix m = call.get_matrix(0).copy();
  const std::size_t n = std::min(m.rows(), m.cols());
  if (!call[1].is_scalar()) call.check_equal_sizes(n, call[1].size());
  for (std::size_t i = 0; i < n; ++i) m.at(i, i) += call.get_elements(1)[call[1].is_scalar() ? 0 : i];
  return m;
}

Value compute_matrix_power(const BuiltinCall& call) {
  Matrix base = call.get_square_matrix(0);
  Matrix result = Matrix::identity(base.rows());
  for (std::size_t exponent = call.get_size(1); exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = result * base;
    if (exponent > 1) base = base * base;
  }
  return result;
}

/// Calls `visit_entry(row, column, value)` for the arguments (rows, columns, values, column indexes, row starts).
template <class Entry>
void for_each_sparse_entry(const BuiltinCall& call, Entry visit_entry) {
  const Dims columns{call.get_size(1)};
  call.check_equal_sizes(call[2].size(), call[3].size());
  call.check_equal_sizes(call.get_size(0) + 1, call[4].size());
  const auto offset = [&](std::size_t argument, std::size_t i, std::size_t extent) {
    const double index = call.get_builder().concrete(call.get_elements(argument)[i], "the pattern of a sparse matrix");
    if (!(index >= 1 && index <= static_cast<double>(extent)))
      call.fail("an index of the sparse matrix is out of range");
    return static_cast<std::size_t>(index) - 1;
  };
  for (std::size_t row = 0; row + 1 < call[4].size(); ++row) {
    const std::size_t end = offset(4, row + 1, call[2].size() + 1);
    for (std::size_t k = offset(4, row, call[2].size() + 1); k < end; ++k)
      visit_entry(row, offset(3, k, columns[0]), call.get_elements(2)[k]);
  }
}

Value multiply_sparse_by_vector(const BuiltinCall& call) {
  call.check_equal_sizes(call.get_size(1), call[5].size());
  std::vector<Real> product(call.get_size(0));
  for_each_sparse_entry(call, [&](std::size_t i, std::size_t j, Real x) { product[i] += x * call.get_elements(5)[j]; });
  return product;
}

Value convert_sparse_to_dense(const BuiltinCall& call) {
  Matrix m(call.get_size(0), call.get_size(1));
  for_each_sparse_entry(call, [&](std::size_t i, std::size_t j, Real x) { m.at(i, j) = x; });
  return m;
}

Value convert_dense_to_sparse(const BuiltinCall& call) {
  const Matrix m = call.get_matrix(0);
  std::vector<Real> values;
  std::vector<Real> columns;
  std::vector<Real> starts{1};
  for (std::size_t i = 0; i < m.rows(); ++i) {
    for (std::size_t j = 0; j < m.cols(); ++j) {
      if (call.get_builder().concrete(m(i, j), "the pattern of a sparse matrix") == 0) continue;
      values.push_back(m(i, j));
      columns.emplace_back(j + 1);
    }
    starts.emplace_back(values.size() + 1);
  }
  return Value::tuple({values, columns, starts});
}

}  // namespace

FunctionGroup make_product_functions() {
  using C = const BuiltinCall&;
  return {
      "Products",
      {{"dot_product", "real(list, list)",
        [](C c) -> Value {
          c.check_equal_sizes(c[0].size(), c[1].size());
          return dot(c.get_elements(0), c.get_elements(1));
        }},
       {"dot_self", "real(list)", [](C c) -> Value { return dot(c.get_elements(0), c.get_elements(0)); }},
       {"rows_dot_product", "vector(M, M)",
        [](C c) { return compute_row_products(c, c.get_matrix(0), c.get_matrix(1)); }},
       {"rows_dot_self", "vector(M)", [](C c) { return compute_row_products(c, c.get_matrix(0), c.get_matrix(0)); }},
       {"columns_dot_product", "row_vector(M, M)",
        [](C c) { return compute_row_products(c, c.get_matrix(0).transpose(), c.get_matrix(1).transpose()); }},
       {"columns_dot_self", "row_vector(M)",
        [](C c) { return compute_row_products(c, c.get_matrix(0).transpose(), c.get_matrix(0).transpose()); }},
       {"tcrossprod", "matrix(matrix)", [](C c) -> Value { return multiply_by_own_transpose(c.get_matrix(0)); }},
       {"crossprod", "matrix(matrix)",
        [](C c) -> Value { return multiply_by_own_transpose(c.get_matrix(0).transpose()); }},
       {"multiply_lower_tri_self_transpose", "matrix(matrix)",
        [](C c) -> Value {
          const Matrix m = c.get_matrix(0);
          return multiply_by_own_transpose(
              Matrix::generate(m.rows(), m.cols(), [&](std::size_t i, std::size_t j) { return j <= i ? m(i, j) : 0; }));
        }},
       {"quad_form", "real(matrix, vector); matrix(matrix, matrix)",
        [](C c) -> Value { return compute_quadratic_form(c.get_square_matrix(0), c.get_matrix(1)); }},
       {"quad_form_sym", "real(matrix, vector); matrix(matrix, matrix)",
        [](C c) -> Value { return symmetrise(compute_quadratic_form(c.get_symmetric_matrix(0), c.get_matrix(1))); }},
       {"quad_form_diag", "matrix(matrix, V)",
        [](C c) { return scale_by_diagonals(c, &c[1], c.get_matrix(0), &c[1]); }},
       {"diag_pre_multiply", "matrix(V, matrix)",
        [](C c) { return scale_by_diagonals(c, &c[0], c.get_matrix(1), nullptr); }},
       {"diag_post_multiply", "matrix(matrix, V)",
        [](C c) { return scale_by_diagonals(c, nullptr, c.get_matrix(0), &c[1]); }},
       {"add_diag", "matrix(matrix, real); matrix(matrix, V)", add_to_diagonal},
       {"trace", "real(matrix)", [](C c) -> Value { return compute_trace(c.get_matrix(0)); }},
       {"trace_dot", "real(matrix, matrix)",
        [](C c) -> Value { return compute_trace_of_product(c, c.get_matrix(0), c.get_matrix(1)); }},
       {"trace_quad_form", "real(matrix, vector); real(matrix, matrix)",
        [](C c) -> Value {
          return compute_trace_of_product(c, c.get_matrix(1).transpose(), c.get_square_matrix(0) * c.get_matrix(1));
        }},
       {"trace_gen_quad_form", "real(matrix, matrix, matrix)",
        [](C c) -> Value {
          return compute_trace_of_product(c, c.get_square_matrix(0),
                                          compute_quadratic_form(c.get_square_matrix(1), c.get_matrix(2)));
        }},
       {"matrix_power", "matrix(matrix, int)", compute_matrix_power},
       {"csr_matrix_times_vector", "vector(int, int, vector, int[], int[], vector)", multiply_sparse_by_vector},
       {"csr_to_dense_matrix", "matrix(int, int, vector, int[], int[])", convert_sparse_to_dense},
       {"csr_extract", "(vector, int[], int[])(matrix)", convert_dense_to_sparse},
       {"csr_extract_w", "vector(matrix)", [](C c) -> Value { return convert_dense_to_sparse(c).members()[0]; }},
       {"csr_extract_v", "int[](matrix)", [](C c) -> Value { return convert_dense_to_sparse(c).members()[1]; }},
       {"csr_extract_u", "int[](matrix)", [](C c) -> Value { return convert_dense_to_sparse(c).members()[2]; }}}};
}

}  // namespace lockstep::stan
