// Each factorisation against a matrix whose factors are known exactly.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "core/median.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/eigensystem.hpp"
#include "linalg/incremental_qr.hpp"

namespace lockstep::linalg {
namespace {

using Eigen::MatrixXd;

void expect_near(const MatrixXd& actual, const MatrixXd& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (Eigen::Index i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual(i), expected(i), 1e-14) << "element " << i;
}

TEST(Cholesky, FactorsAndSolvesFromTheLowerTriangle) {
  const Cholesky cholesky(MatrixXd{{4, 99}, {2, 10}});
  ASSERT_TRUE(cholesky.is_positive_definite());
  expect_near(cholesky.get_factor(), MatrixXd{{2, 0}, {1, 3}});
  EXPECT_DOUBLE_EQ(cholesky.compute_log_det_factor(), std::log(6));
  expect_near(cholesky.solve_lower(MatrixXd{{2}, {7}}), MatrixXd{{1}, {2}});
  expect_near(cholesky.solve_lower_transposed(MatrixXd{{4}, {6}}), MatrixXd{{1}, {2}});
  expect_near(cholesky.solve(Eigen::VectorXd{{8.0, 22.0}}), MatrixXd{{1}, {2}});
}

TEST(Cholesky, ReportsAnIndefiniteMatrix) { EXPECT_FALSE(Cholesky(MatrixXd{{1, 2}, {2, 1}}).is_positive_definite()); }

TEST(Eigensystem, SortsTheEigenvalues) {
  const Eigensystem system = decompose_symmetric(MatrixXd{{2, 1}, {1, 2}});
  expect_near(system.values, MatrixXd{{1}, {3}});
  EXPECT_NEAR(system.vectors(0, 0) * system.vectors(1, 0), -0.5, 1e-15);
  EXPECT_NEAR(system.vectors(0, 1) * system.vectors(1, 1), 0.5, 1e-15);
}

TEST(IncrementalQr, ReproducesTheGramMatrixOverSeveralBlocks) {
  constexpr int kRowCount = 1000;
  IncrementalQr qr(2, kRowCount);
  for (int i = 1; i <= kRowCount; ++i) qr.add_row(std::array<double, 2>{1, static_cast<double>(i)});
  const std::vector<double> r = qr.compute_factor();
  EXPECT_EQ(r[2], 0);
  EXPECT_NEAR(r[0] * r[0], 1000, 1e-10);
  EXPECT_NEAR(r[0] * r[1], 500'500, 1e-7);
  EXPECT_NEAR(r[1] * r[1] + r[3] * r[3], 333'833'500, 1e-4);
}

TEST(Median, IsTheUpperMiddleElement) {
  EXPECT_EQ(core::compute_median({5, 1, 3}), 3);
  EXPECT_EQ(core::compute_median({4, 1, 3, 2}), 3);
}

}  // namespace
}  // namespace lockstep::linalg
