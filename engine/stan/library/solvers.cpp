// Division by matrices, inverses, determinants, the Cholesky factor and the matrix exponential.
#include "math/linear_algebra.hpp"
#include "stan/library/algebra.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

Matrix compute_checked_factor(const BuiltinCall& call, std::size_t argument) {
  Matrix lower = compute_cholesky_factor(call.get_symmetric_matrix(argument));
  call.require(math::has_positive_diagonal(lower.elements(), lower.rows()), "the matrix is not positive definite");
  return lower;
}

Matrix get_lower_triangular_argument(const BuiltinCall& call) {
  Matrix lower = call.get_square_matrix(0);
  for (std::size_t row = 0; row < lower.rows(); ++row) {
    for (const Real element : lower.row(row).subspan(row + 1)) {
      call.require(abs(element) <= 0, "the matrix is not lower triangular");
    }
  }
  return lower;
}

Matrix invert_by_factor(const Matrix& lower) {
  return multiply_by_own_transpose(solve_lower(lower, Matrix::identity(lower.rows())).transpose());
}

/// B L^-1 is the transpose of L'^-1 B'.
Value divide_right_by_lower(const BuiltinCall& call) {
  const Matrix b = call.get_matrix(0).transpose();
  const Matrix lower = call.get_square_matrix(1);
  call.check_equal_sizes(b.rows(), lower.rows());
  if (b.elements().empty()) return call[0];
  return Matrix(b.rows(), b.cols(), math::solve_lower_transposed(lower.elements(), b.rows(), b.elements())).transpose();
}

/// V S^+ U', where singular values at the level of rounding count as zero.
Value compute_pseudoinverse(const BuiltinCall& call) {
  const Matrix a = call.get_matrix(0);
  const std::vector<Matrix> svd = dense::compute_thin_svd(a);
  const Matrix& s = svd[1];
  const double rank_tolerance =
      std::numeric_limits<double>::epsilon() * static_cast<double>(std::max(a.rows(), a.cols()));
  return Matrix::generate(a.cols(), s.rows(),
                          [&](std::size_t i, std::size_t k) {
                            return select(s(k, 0) > rank_tolerance * s(0, 0), svd[2](i, k) / s(k, 0), 0);
                          }) *
         svd[0].transpose();
}

}  // namespace

FunctionGroup make_solver_functions() {
  using C = const BuiltinCall&;
  const std::string left_division_signatures = "vector(matrix, vector); matrix(matrix, matrix)";
  const std::string right_division_signatures = "row_vector(row_vector, matrix); matrix(matrix, matrix)";
  return {
      "Solvers",
      {{"mdivide_left", left_division_signatures,
        [](C c) -> Value { return solve(c.get_square_matrix(0), c.get_matrix(1)); }},
       {"mdivide_right", right_division_signatures,
        [](C c) -> Value {
          return solve(c.get_square_matrix(1).transpose(), c.get_matrix(0).transpose()).transpose();
        }},
       {"mdivide_left_tri_low", left_division_signatures,
        [](C c) -> Value { return solve_lower(c.get_square_matrix(0), c.get_matrix(1)); }},
       {"mdivide_right_tri_low", right_division_signatures, divide_right_by_lower},
       {"mdivide_left_spd", left_division_signatures,
        [](C c) -> Value { return solve_by_factor(compute_checked_factor(c, 0), c.get_matrix(1)); }},
       {"mdivide_right_spd", right_division_signatures,
        [](C c) -> Value {
          return solve_by_factor(compute_checked_factor(c, 1), c.get_matrix(0).transpose()).transpose();
        }},
       {"inverse", "matrix(matrix)",
        [](C c) -> Value { return solve(c.get_square_matrix(0), Matrix::identity(c[0].dims()[0])); }},
       {"inverse_spd", "matrix(matrix)", [](C c) -> Value { return invert_by_factor(compute_checked_factor(c, 0)); }},
       {"chol2inv", "matrix(matrix)", [](C c) -> Value { return invert_by_factor(get_lower_triangular_argument(c)); }},
       {"generalized_inverse", "matrix(matrix)", compute_pseudoinverse},
       {"determinant", "real(matrix)",
        [](C c) -> Value {
          const Determinant d = determinant(c.get_square_matrix(0));
          return d.sign * exp(d.log_abs);
        }},
       {"log_determinant", "real(matrix)", [](C c) -> Value { return determinant(c.get_square_matrix(0)).log_abs; }},
       {"log_determinant_spd", "real(matrix)",
        [](C c) -> Value {
          return math::log_determinant_of_factor(compute_checked_factor(c, 0).elements(), c[0].dims()[0]);
        }},
       {"cholesky_decompose", "matrix(matrix)", [](C c) -> Value { return compute_checked_factor(c, 0); }},
       {"matrix_exp", "matrix(matrix)", [](C c) -> Value { return dense::exponential(c.get_square_matrix(0)); }},
       {"matrix_exp_multiply", "matrix(matrix, matrix)",
        [](C c) -> Value { return dense::exponential(c.get_square_matrix(0)) * c.get_matrix(1); }},
       {"scale_matrix_exp_multiply", "matrix(real, matrix, matrix)",
        [](C c) -> Value { return dense::exponential(c.get_real(0) * c.get_square_matrix(1)) * c.get_matrix(2); }}}};
}

}  // namespace lockstep::stan
