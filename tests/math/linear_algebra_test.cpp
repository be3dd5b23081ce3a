// Factors and solutions, unrolled and as routines, against their defining equations.
#include "math/linear_algebra.hpp"

#include "math/family_call.hpp"
#include "math/traced.hpp"

namespace lockstep::test {
namespace {

std::vector<Real> make_kernel_matrix(std::size_t n, Real length, Real noise) {
  std::vector<Real> matrix;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      const double distance = std::sqrt(i) - std::sqrt(j);
      matrix.push_back(exp(-square(distance / length)) + (i == j ? noise : 0));
    }
  }
  return matrix;
}

std::vector<Real> make_right_side(std::size_t size, Real shift) {
  std::vector<Real> b;
  for (std::size_t i = 0; i < size; ++i) b.push_back(std::sin(i) + shift);
  return b;
}

/// A^-1 B
std::vector<Real> solve(const std::vector<Real>& a, std::size_t n, const std::vector<Real>& b) {
  const std::vector<Real> lower = math::cholesky(a, n);
  return math::solve_lower_transposed(lower, n, math::solve_lower(lower, n, b));
}

class LinearAlgebra : public ::testing::TestWithParam<std::size_t> {};
constexpr std::size_t kColumnCount = 9;

TEST_P(LinearAlgebra, FactorsAndSolutionsSatisfyTheirEquations) {
  const std::size_t n = GetParam();
  const std::vector<Real> a = make_kernel_matrix(n, 1.5, 0.3);
  const std::vector<Real> product = math::multiply_by_own_transpose(math::cholesky(a, n), n);
  for (std::size_t i = 0; i < a.size(); ++i) EXPECT_NEAR(product[i].value(), a[i].value(), 1e-13);
  const std::vector<Real> b = make_right_side(n * kColumnCount, 0.2);
  const std::vector<Real> x = solve(a, n, b);
  for (std::size_t i = 0; i < b.size(); ++i) {
    double total = 0;
    for (std::size_t k = 0; k < n; ++k)
      total += a[i / kColumnCount * n + k].value() * x[k * kColumnCount + i % kColumnCount].value();
    EXPECT_NEAR(total, b[i].value(), 1e-12);
  }
}

TEST_P(LinearAlgebra, GradientsMatchDifferences) {
  const std::size_t n = GetParam();
  const ScalarModel f = [n](Builder&, const std::vector<Real>& x) {
    const std::vector<Real> a = make_kernel_matrix(n, x[0], x[1]);
    return math::sum_of_squares(solve(a, n, make_right_side(n * kColumnCount, x[2]))) +
           math::log_determinant_of_factor(math::cholesky(a, n), n);
  };
  const std::vector point{1.5, 0.3, 0.2};
  const ValueAndGradient result = evaluate_compiled(f, point);
  EXPECT_TRUE(is_close(result.value, evaluate_plain(f, point), 1e-12));
  for (std::size_t i = 0; i < point.size(); ++i) {
    std::vector<double> direction(point.size());
    direction[i] = 1;
    EXPECT_TRUE(is_close(result.gradient[i], differentiate_numerically(f, point, direction, 1e-4), 1e-7, 1e-9)) << i;
  }
}

TEST_P(LinearAlgebra, AnIndefiniteMatrixGivesNaN) {
  EXPECT_TRUE(std::isnan(math::cholesky(make_kernel_matrix(GetParam(), 1.5, -1.1), GetParam()).back().value()));
}

INSTANTIATE_TEST_SUITE_P(UnrolledAndRoutine, LinearAlgebra, ::testing::Values(1, 5, 40));

}  // namespace
}  // namespace lockstep::test
