// Measures the scales of a density around a point. A width is the distance over which the log density drops by 1/2,
// which for a normal is the standard deviation.
#include "optimise/laplace.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <utility>

#include "core/cancellation.hpp"
#include "linalg/eigensystem.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/random.hpp"

namespace lockstep::optimise {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The search for the width along one direction.
struct WidthSearchOptions {
  /// With the limits on the rescaling below, this many rounds reach widths from 1e-48 to 1e23 times the first guess.
  int max_round_count = 16;
  /// A round rescales the width as a parabola suggests, within these factors. A drop below `min_drop` is noise.
  double min_rescaling = 1e-3;
  double max_rescaling = 30;
  double min_drop = 1e-6;
  /// A drop in this range is near enough to 1/2 for one last rescaling.
  double min_accepted_drop = 0.2;
  double max_accepted_drop = 1.2;
  /// Where the density is not parabolic, bisection stops at this ratio of the bracket's ends.
  double max_bracket_ratio = 2;
};

/// All lengths are in widths.
struct HessianOptions {
  /// A gradient is precise, so its differences can use a short step.
  double gradient_step = 1e-2;
  /// Second differences of the density need a long step, to tolerate noise.
  double density_step = 0.3;
  /// A diagonal element of a smooth density is near 1. Outside this range the density has a kink or a boundary.
  double min_diagonal = 0.05;
  double max_diagonal = 20;
  /// These keep the covariance representable along a flat direction.
  double min_eigenvalue = 1e-12;
  double max_principal_width = 1e7;
  /// A point is a local maximum if moving one width along each axis gains less than this in total.
  double max_gain_at_maximum = 0.5;
};

/// Ruiz's equilibration of the Hessian.
struct EquilibrationOptions {
  /// For a diagonal Hessian one round is exact. The others correct a first guess that is outside the limits below.
  int round_count = 3;
  /// A width may shrink fast, since a step that is too long gives no information, but grows only tenfold.
  double min_rescaling = 1e-6;
  double max_rescaling = 10;
  double rescaling_if_not_finite = 1e-3;
  /// Along a straight slope, the width is the distance over which the log density changes by this much.
  double change_per_width_on_slope = 4;
  /// The rank, among 16 draws, of the log density that is compared with a normal's. The upper quartile is not affected
  /// by a boundary nearby.
  std::size_t compared_rank = 12;
  /// Replaces the excess of the drop if those draws are outside the support. It narrows each width a hundredfold.
  double excess_outside_support = 1e4;
};

constexpr WidthSearchOptions kWidthSearch;
constexpr HessianOptions kHessian;
constexpr EquilibrationOptions kEquilibration;

/// Adds `factor` times the direction `direction_index` to one lane of `points`.
using Displace = std::function<void(Index direction_index, double factor, simd::LaneVector& points, std::size_t lane)>;

/// Returns the log densities at `centre` plus `factors[k]` times direction k, and writes the gradients as columns if
/// `gradients` is not null. A factor of 0 is not evaluated.
VectorXd evaluate_displacements(target::Evaluator& evaluator, const Iterate& centre, const Displace& displace,
                                const VectorXd& factors, MatrixXd* gradients = nullptr) {
  VectorXd values = VectorXd::Constant(factors.size(), centre.log_density);
  simd::LaneVector gradient(gradients != nullptr ? centre.position.size() : 0);
  for (Index next = 0; next < factors.size();) {
    core::check_cancellation();
    simd::LaneVector points = simd::broadcast(centre.position);
    std::vector<Index> directions;
    for (; next < factors.size() && directions.size() < simd::kLanes; ++next) {
      if (factors[next] == 0) continue;
      displace(next, factors[next], points, directions.size());
      directions.push_back(next);
    }
    if (directions.empty()) break;
    simd::Lanes log_density{};
    evaluator.evaluate(points.data(), &log_density, gradients != nullptr ? gradient.data() : nullptr,
                       simd::get_first_lanes_mask(directions.size()));
    for (std::size_t lane = 0; lane < directions.size(); ++lane) {
      values[directions[lane]] = log_density[lane];
      for (std::size_t i = 0; i < gradient.size(); ++i) {
        (*gradients)(static_cast<Index>(i), directions[lane]) = gradient[i][lane];
      }
    }
  }
  return values;
}

void displace_along_axis(Index axis, double factor, simd::LaneVector& points, std::size_t lane) {
  points[axis][lane] += factor;
}

struct MeasuredWidths {
  VectorXd widths;
  /// The larger increase of the log density at one width on either side, summed over the directions.
  double total_gain = 0;

  bool is_local_maximum() const { return total_gain < kHessian.max_gain_at_maximum; }
};

/// The mean drop of the log density, given its changes on both sides. Beside a boundary, the finite side decides.
double compute_drop(double change_above, double change_below) {
  const double mean_drop = -0.5 * (change_above + change_below);
  if (std::isfinite(mean_drop)) return mean_drop;
  if (std::isfinite(change_above)) return std::abs(change_above);
  return std::isfinite(change_below) ? std::abs(change_below) : std::numeric_limits<double>::infinity();
}

/// `widths` holds the first guess for each direction.
MeasuredWidths measure_widths(target::Evaluator& evaluator, const Iterate& centre, const Displace& displace,
                              VectorXd widths) {
  const Index direction_count = widths.size();
  VectorXd lower_bounds = VectorXd::Zero(direction_count);
  VectorXd upper_bounds = VectorXd::Constant(direction_count, std::numeric_limits<double>::infinity());
  VectorXd gains = VectorXd::Zero(direction_count);
  VectorXd is_pending = VectorXd::Ones(direction_count);
  for (int round = 0; round < kWidthSearch.max_round_count && is_pending.sum() > 0; ++round) {
    const VectorXd above = evaluate_displacements(evaluator, centre, displace, widths.cwiseProduct(is_pending));
    const VectorXd below = evaluate_displacements(evaluator, centre, displace, -widths.cwiseProduct(is_pending));
    for (Index k = 0; k < direction_count; ++k) {
      if (is_pending[k] == 0) continue;
      const double change_above = above[k] - centre.log_density;
      const double change_below = below[k] - centre.log_density;
      const double drop = compute_drop(change_above, change_below);
      gains[k] = std::fmax(0, std::fmax(change_above, change_below));
      (drop > 0.5 ? upper_bounds : lower_bounds)[k] = widths[k];
      const bool is_accepted = drop > kWidthSearch.min_accepted_drop && drop < kWidthSearch.max_accepted_drop;
      if (!is_accepted && lower_bounds[k] > 0 && std::isfinite(upper_bounds[k])) {
        widths[k] = std::sqrt(lower_bounds[k] * upper_bounds[k]);
        if (upper_bounds[k] < kWidthSearch.max_bracket_ratio * lower_bounds[k]) is_pending[k] = 0;
      } else {
        widths[k] *= std::clamp(std::sqrt(0.5 / std::max(drop, kWidthSearch.min_drop)), kWidthSearch.min_rescaling,
                                kWidthSearch.max_rescaling);
        if (is_accepted) is_pending[k] = 0;
      }
    }
  }
  return {widths, gains.sum()};
}

MeasuredWidths measure_axis_widths(target::Evaluator& evaluator, const Iterate& point) {
  return measure_widths(evaluator, point, displace_along_axis,
                        Eigen::Map<const VectorXd>(point.standard_deviations.data(),
                                                   static_cast<Index>(point.standard_deviations.size())));
}

/// The negative Hessian in units of `widths`, by central differences of the gradient.
MatrixXd compute_curvature_from_gradients(target::Evaluator& evaluator, const Iterate& centre, const VectorXd& widths) {
  constexpr double kStep = kHessian.gradient_step;
  MatrixXd above(widths.size(), widths.size());
  MatrixXd below(widths.size(), widths.size());
  evaluate_displacements(evaluator, centre, displace_along_axis, kStep * widths, &above);
  evaluate_displacements(evaluator, centre, displace_along_axis, -kStep * widths, &below);
  const MatrixXd change = widths.asDiagonal() * (below - above);
  return (change + change.transpose()) / (4 * kStep);
}

/// The negative Hessian in units of `widths`, by second differences of the log density.
MatrixXd compute_curvature_from_densities(target::Evaluator& evaluator, const Iterate& centre, const VectorXd& widths) {
  constexpr double kStep = kHessian.density_step;
  const Index d = widths.size();
  // Direction i d + j is the sum of axes i and j, or axis i alone if they are equal.
  const Displace displace_along_pair = [&](Index pair, double factor, simd::LaneVector& points, std::size_t lane) {
    displace_along_axis(pair / d, factor * widths[pair / d], points, lane);
    if (pair / d != pair % d) displace_along_axis(pair % d, factor * widths[pair % d], points, lane);
  };
  VectorXd factors(d * d);
  for (Index k = 0; k < d * d; ++k) factors[k] = k % d <= k / d ? kStep : 0;
  const VectorXd sums = evaluate_displacements(evaluator, centre, displace_along_pair, factors) +
                        evaluate_displacements(evaluator, centre, displace_along_pair, -factors);
  const auto get_difference = [&](Index i, Index j) {
    return (2 * centre.log_density - sums[i * d + j]) / (kStep * kStep);
  };
  MatrixXd curvature(d, d);
  for (Index i = 0; i < d; ++i) {
    curvature(i, i) = get_difference(i, i);
    for (Index j = 0; j < i; ++j) {
      curvature(i, j) = curvature(j, i) = 0.5 * (get_difference(i, j) - get_difference(i, i) - get_difference(j, j));
    }
  }
  return curvature;
}

/// Deep in a funnel the widths are below the resolution of doubles. Such a point has a huge density but negligible
/// mass, so this returns a penalty on its log mass that outweighs any density.
double compute_resolution_penalty(const Iterate& point, const double* widths) {
  constexpr double kMinRelativeWidth = 1e-14;
  constexpr double kMinAbsoluteWidth = 1e-150;  // its square is still normal
  constexpr double kPenalty = 1e100;
  for (std::size_t i = 0; i < point.position.size(); ++i) {
    if (!(widths[i] > kMinRelativeWidth * std::abs(point.position[i]) + kMinAbsoluteWidth)) return kPenalty;
  }
  return 0;
}

/// Rescales `widths` until the rows of the Hessian in their units have norm 1, each norm being estimated from products
/// with random vectors. Returns the squared norm of the gradient in those units.
double equilibrate_widths(target::Evaluator& evaluator, const std::vector<double>& position, simd::Random& random,
                          std::vector<double>& widths) {
  constexpr double kStep = kHessian.gradient_step;
  constexpr double kSlopeChange = kEquilibration.change_per_width_on_slope;
  const std::size_t dimension = position.size();
  simd::LaneVector points(dimension);
  simd::LaneVector gradient(dimension);
  double squared_gradient_norm = 0;
  for (int round = 0; round < kEquilibration.round_count; ++round) {
    core::check_cancellation();
    random.draw_normal(points.data(), dimension);
    for (std::size_t i = 0; i < dimension; ++i) {
      points[i] = kStep * widths[i] * points[i] + position[i];
      points[i][0] = position[i];
    }
    evaluator.evaluate(points.data(), nullptr, gradient.data(), simd::kAllLanes);
    squared_gradient_norm = 0;
    for (std::size_t i = 0; i < dimension; ++i) {
      const simd::Lanes change = widths[i] / kStep * (gradient[i] - gradient[i][0]);
      const double slope = widths[i] * gradient[i][0];
      const double norm =
          std::sqrt(simd::sum(change * change) / (simd::kLanes - 1)) + slope * slope / (kSlopeChange * kSlopeChange);
      if (!std::isfinite(norm)) {
        widths[i] *= kEquilibration.rescaling_if_not_finite;
      } else if (norm != 0) {
        widths[i] *= std::clamp(1 / std::sqrt(norm), kEquilibration.min_rescaling, kEquilibration.max_rescaling);
      }
      squared_gradient_norm += std::pow(widths[i] * gradient[i][0], 2);
    }
  }
  return squared_gradient_norm;
}

/// The log mass that would be lost by narrowing all `widths` until the log density at draws from the approximation
/// drops no more than a normal's.
double compute_narrowing_penalty(target::Evaluator& evaluator, const Iterate& point, std::span<const double> widths,
                                 simd::Random& random) {
  // The floor replaces NaN and -inf, so that the values can be sorted. An excess near it means the same.
  constexpr double kLogDensityFloor = -1e300;
  constexpr double kMaxFiniteExcess = 1e290;
  const auto dimension = static_cast<double>(widths.size());
  simd::LaneVector points(widths.size());
  random.draw_normal(points.data(), points.size());
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = widths[i] * points[i] + point.position[i];
  simd::Lanes log_density{};
  evaluator.evaluate(points.data(), &log_density, nullptr, simd::kAllLanes);
  log_density = simd::max(log_density, kLogDensityFloor);
  std::ranges::sort(log_density);
  const double excess = 2 * (point.log_density - log_density[kEquilibration.compared_rank]) / dimension;
  if (!(excess > 1)) return 0;
  return 0.5 * dimension * std::log(excess < kMaxFiniteExcess ? excess : kEquilibration.excess_outside_support);
}

}  // namespace

NormalApproximation fit_dense_laplace(target::Evaluator& evaluator, const Iterate& point, bool has_gradient) {
  const VectorXd widths = measure_axis_widths(evaluator, point).widths;
  const Index d = widths.size();
  MatrixXd curvature = has_gradient ? compute_curvature_from_gradients(evaluator, point, widths)
                                    : compute_curvature_from_densities(evaluator, point, widths);
  for (Index i = 0; i < d; ++i) {
    // Where the measured width and the derivative disagree, the width is kept.
    if (curvature(i, i) > kHessian.min_diagonal && curvature(i, i) < kHessian.max_diagonal) continue;
    curvature.row(i).setZero();
    curvature.col(i).setZero();
    curvature(i, i) = 1;
  }
  curvature = curvature.unaryExpr([](double x) { return std::isfinite(x) ? x : 0; });

  const linalg::Eigensystem eigensystem = linalg::decompose_symmetric(curvature);
  MatrixXd axes = widths.asDiagonal() * eigensystem.vectors;
  const Displace displace_along_principal_axis = [&](Index axis, double factor, simd::LaneVector& points,
                                                     std::size_t lane) {
    for (Index i = 0; i < d; ++i) points[i][lane] += factor * axes(i, axis);
  };
  const MeasuredWidths principal =
      measure_widths(evaluator, point, displace_along_principal_axis,
                     eigensystem.values.cwiseAbs().cwiseMax(kHessian.min_eigenvalue).cwiseSqrt().cwiseInverse());
  axes = axes * principal.widths.cwiseMin(kHessian.max_principal_width).asDiagonal();
  const MatrixXd covariance = axes * axes.transpose();
  return {.centre = point.position,
          .log_density = point.log_density,
          .metric = Metric::make_dense(d, {covariance.data(), static_cast<std::size_t>(d * d)}),
          .is_local_maximum = principal.is_local_maximum(),
          .log_mass_penalty = compute_resolution_penalty(point, widths.data())};
}

NormalApproximation fit_diagonal_laplace(target::Evaluator& evaluator, const Iterate& point, bool has_gradient) {
  NormalApproximation result{.centre = point.position, .log_density = point.log_density};
  if (!has_gradient) {
    const MeasuredWidths measured = measure_axis_widths(evaluator, point);
    result.metric = Metric::make_diagonal({measured.widths.begin(), measured.widths.end()});
    result.is_local_maximum = measured.is_local_maximum();
    result.log_mass_penalty = compute_resolution_penalty(point, measured.widths.data());
    return result;
  }
  simd::Random random(0, 0, simd::StreamPurpose::kSearch);
  std::vector<double> widths = point.standard_deviations;
  // A Newton step gains half of the squared norm.
  result.is_local_maximum =
      0.5 * equilibrate_widths(evaluator, point.position, random, widths) < kHessian.max_gain_at_maximum;
  result.log_mass_penalty = compute_resolution_penalty(point, widths.data()) +
                            compute_resolution_penalty(point, point.standard_deviations.data());
  result.log_mass_penalty += compute_narrowing_penalty(evaluator, point, widths, random);
  result.metric = Metric::make_diagonal(std::move(widths));
  return result;
}

}  // namespace lockstep::optimise
