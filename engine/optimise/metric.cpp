// Building and applying metrics.
#include "optimise/metric.hpp"

#include <array>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "simd/arrays.hpp"

namespace lockstep::optimise {
namespace {

/// The counted work of one element of a matrix. A register-blocked product is faster than a vector addition, and a
/// triangular one skips half of the elements.
constexpr double kElementWork = 0.7;
/// About the rounding error of a correlation.
constexpr double kInitialRidge = 1e-15;

LinearMap make_dense_map(const Eigen::MatrixXd& matrix, bool lower_triangular) {
  const Eigen::MatrixXd transposed = matrix.transpose();
  return {.dimension = static_cast<std::size_t>(matrix.rows()),
          .dense = {transposed.data(), transposed.data() + transposed.size()},
          .is_lower_triangular = lower_triangular};
}

void scale_map(LinearMap& map, double factor) {
  for (std::vector<double>* part : {&map.dense, &map.diagonal, &map.left}) {
    for (double& element : *part) element *= factor;
  }
}

}  // namespace

void LinearMap::apply(const simd::Lanes* in, simd::Lanes* out) const {
  using simd::ProductKind;
  if (!dense.empty()) {
    simd::multiply(dense.data(), dimension, dimension,
                   is_lower_triangular ? ProductKind::kLowerTriangular : ProductKind::kFull, in, out);
    return;
  }
  simd::multiply_diagonal(diagonal, in, out);
  if (left.empty()) return;
  std::array<simd::Lanes, kMaxRank> inner;
  simd::multiply(right.data(), get_rank(), dimension, ProductKind::kFull, in, inner.data());
  simd::multiply(left.data(), dimension, get_rank(), ProductKind::kAccumulate, inner.data(), out);
}

double LinearMap::estimate_work() const {
  const auto element_count = static_cast<double>(dense.size() + left.size() + right.size());
  return 2 * static_cast<double>(dimension) + (is_lower_triangular ? 0.5 : 1) * kElementWork * element_count;
}

Metric Metric::make_diagonal(std::vector<double> widths) { return make_low_rank(widths, {}, {}); }

Metric Metric::make_dense(std::size_t dimension, std::span<const double> covariance) {
  const auto d = static_cast<Eigen::Index>(dimension);
  const Eigen::Map<const Eigen::MatrixXd> input(covariance.data(), d, d);
  // Factor the correlations, so that the ridge is relative to each coordinate's own scale.
  const Eigen::VectorXd scales = input.diagonal().cwiseSqrt();
  const Eigen::VectorXd inverse_scales = scales.cwiseInverse();
  Eigen::MatrixXd correlation = inverse_scales.asDiagonal() * input * inverse_scales.asDiagonal();
  if (!correlation.allFinite()) correlation.setIdentity();
  linalg::Cholesky cholesky(correlation);
  for (double ridge = kInitialRidge; !cholesky.is_positive_definite(); ridge *= 10) {
    correlation.diagonal().array() += ridge;
    cholesky = linalg::Cholesky(correlation);
  }
  const Eigen::MatrixXd factor = scales.asDiagonal() * cholesky.get_factor();
  const Eigen::MatrixXd inverse = cholesky.solve_lower(Eigen::MatrixXd(inverse_scales.asDiagonal()));
  return {.covariance_factor = make_dense_map(factor, true),
          .inverse_factor = make_dense_map(inverse, true),
          .covariance = make_dense_map(scales.asDiagonal() * correlation * scales.asDiagonal(), false),
          .standard_deviations = {scales.begin(), scales.end()},
          .log_det_factor = factor.diagonal().array().log().sum()};
}

Metric Metric::make_low_rank(std::span<const double> scales, std::span<const double> directions,
                             std::span<const double> variances) {
  const std::size_t d = scales.size();
  const std::size_t rank = variances.size();
  // S^left_power (I + Uᵀ diag(variances^power − 1) U) S^right_power
  const auto make_map = [&](int left_power, double power, int right_power) {
    LinearMap result{.dimension = d, .left = std::vector<double>(d * rank), .right = std::vector<double>(d * rank)};
    std::vector<double> gains(rank);
    for (std::size_t k = 0; k < rank; ++k) gains[k] = std::pow(variances[k], power) - 1;
    for (std::size_t i = 0; i < d; ++i) {
      const double outer = std::pow(scales[i], left_power);
      const double inner = std::pow(scales[i], right_power);
      result.diagonal.push_back(outer * inner);
      for (std::size_t k = 0; k < rank; ++k) {
        result.left[i * rank + k] = outer * directions[k * d + i] * gains[k];
        result.right[k * d + i] = directions[k * d + i] * inner;
      }
    }
    return result;
  };
  Metric metric{.covariance_factor = make_map(1, 0.5, 0),
                .inverse_factor = make_map(0, -0.5, -1),
                .covariance = make_map(1, 1, 1)};
  for (std::size_t i = 0; i < d; ++i) {
    double variance = 1;
    for (std::size_t k = 0; k < rank; ++k)
      variance += (variances[k] - 1) * directions[k * d + i] * directions[k * d + i];
    metric.standard_deviations.push_back(scales[i] * std::sqrt(variance));
    metric.log_det_factor += std::log(scales[i]);
  }
  for (const double variance : variances) metric.log_det_factor += 0.5 * std::log(variance);
  return metric;
}

Metric Metric::make_scaled(double factor) const {
  Metric result = *this;
  scale_map(result.covariance_factor, factor);
  scale_map(result.inverse_factor, 1 / factor);
  scale_map(result.covariance, factor * factor);
  for (double& width : result.standard_deviations) width *= factor;
  result.log_det_factor += static_cast<double>(get_dimension()) * std::log(factor);
  return result;
}

std::vector<double> Metric::compute_covariance_matrix() const {
  if (!covariance.dense.empty()) return covariance.dense;
  const std::size_t d = get_dimension();
  const std::size_t rank = covariance.get_rank();
  std::vector<double> result(d * d);
  for (std::size_t i = 0; i < d; ++i) {
    result[i * d + i] = covariance.diagonal[i];
    for (std::size_t k = 0; k < rank; ++k) {
      for (std::size_t j = 0; j < d; ++j)
        result[i * d + j] += covariance.left[i * rank + k] * covariance.right[k * d + j];
    }
  }
  return result;
}

}  // namespace lockstep::optimise
