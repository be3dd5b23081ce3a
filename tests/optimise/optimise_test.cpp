// The optimisers on problems with known solutions, and the algebra of metrics.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <lockstep/error.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "core/cancellation.hpp"
#include "optimise/global.hpp"
#include "optimise/laplace.hpp"
#include "optimise/local.hpp"
#include "simd/random.hpp"
#include "support/function_target.hpp"

namespace lockstep::optimise {
namespace {

using Point = std::vector<double>;

struct Problem {
  std::string name;
  Point solution;
  std::function<double(const Point&)> log_density;
};

/// Least squares for a curve through 40 exact points up to `max_time`, each with a relative error of 0.001.
Problem make_curve_fit(std::string name, const Point& solution, double max_time,
                       const std::function<double(const Point&, double)>& curve) {
  Point observed;
  for (int k = 1; k <= 40; ++k) observed.push_back(curve(solution, k * max_time / 40));
  return {std::move(name), solution, [=](const Point& p) {
            double sum = 0;
            for (int k = 1; k <= 40; ++k) sum += std::pow(1e3 * (curve(p, k * max_time / 40) / observed[k - 1] - 1), 2);
            return -sum / 2;
          }};
}

Problem make_rastrigin(std::size_t dimension) {
  return {"Rastrigin" + std::to_string(dimension), Point(dimension, 1.3), [](const Point& p) {
            double sum = 0;
            for (const double x : p) sum += std::pow(x - 1.3, 2) + 10 - 10 * std::cos(2 * std::numbers::pi * (x - 1.3));
            return -sum;
          }};
}

std::vector<Problem> make_hard_problems() {
  return {
      make_curve_fit("TwoExponentials", {3, 0.4, 7, 1.1}, 6,
                     [](const Point& p, double t) {
                       return p[1] > p[3] ? NAN : p[0] * std::exp(-p[1] * t) + p[2] * std::exp(-p[3] * t);
                     }),
      make_curve_fit("Rational", {0.19, 0.2, 0.12, 0.14}, 4,
                     [](const Point& p, double t) { return p[0] * (t * t + p[1] * t) / (t * t + p[2] * t + p[3]); }),
      make_curve_fit("Saturation", {240, 5.5e-4}, 800,
                     [](const Point& p, double t) { return -p[0] * std::expm1(-p[1] * t); }),
      make_curve_fit("EightOrdersApart", {2e4, 3e-4, 5}, 1e4,
                     [](const Point& p, double t) { return p[0] * std::exp(-p[1] * t) + p[2]; }),
      make_curve_fit("Logistic", {72, 2.6, 0.067}, 80,
                     [](const Point& p, double t) { return p[0] / (1 + std::exp(p[1] - p[2] * t)); }),
      make_curve_fit("Frequency", {2, 4.7}, 10,
                     [](const Point& p, double t) {
                       return p[0] < 0 || p[1] > 12 || p[1] < 0 ? NAN : 5 + p[0] * std::sin(p[1] * t);
                     }),
      make_rastrigin(5),
      make_rastrigin(20),
      {"Rosenbrock", Point(10, 1),
       [](const Point& p) {
         double sum = 0;
         for (std::size_t i = 1; i < p.size(); ++i)
           sum += 100 * std::pow(p[i] - p[i - 1] * p[i - 1], 2) + std::pow(1 - p[i - 1], 2);
         return -sum;
       }},
      {"Brown",
       {1e6, 2e-6},
       [](const Point& p) {
         return -std::pow(p[0] - 1e6, 2) - std::pow(p[1] - 2e-6, 2) - std::pow(p[0] * p[1] - 2, 2);
       }},
      {"Ackley", Point(6, -2.4),
       [](const Point& p) {
         double squares = 0;
         double ripples = 0;
         for (const double x : p) {
           squares += std::pow(x + 2.4, 2) / 6;
           ripples += std::cos(2 * std::numbers::pi * (x + 2.4)) / 6;
         }
         return 20 * std::exp(-0.2 * std::sqrt(squares)) + std::exp(ripples);
       }},
      {"OnABoundary", {3, 1}, [](const Point& p) { return p[0] < 3 ? -INFINITY : -p[0] - std::pow(p[1] - 1, 2); }},
  };
}

class HardProblem : public testing::TestWithParam<Problem> {};
INSTANTIATE_TEST_SUITE_P(SlowGlobal, HardProblem, testing::ValuesIn(make_hard_problems()),
                         [](const auto& info) { return info.param.name; });

TEST_P(HardProblem, IsSolvedWithoutAStartOrAGradient) {
  const Problem& problem = GetParam();
  const auto target = support::make_point_target(problem.solution.size(), false,
                                                 [&](const Point& p, Point&) { return problem.log_density(p); });
  const Maximum maximum = find_maximum(target, {.seed = 1});
  EXPECT_TRUE(maximum.has_converged);
  for (std::size_t i = 0; i < problem.solution.size(); ++i)
    EXPECT_NEAR(maximum.position[i] / problem.solution[i], 1, 1e-3) << i;
}

TEST(Global, NamesTheCoordinateOfAnUnboundedDensity) {
  const auto funnel = support::make_point_target(2, true, [](const Point& p, Point& gradient) {
    const double z = p[0] * std::exp(-p[1]);
    gradient = {-z * std::exp(-p[1]), z * z - 1};
    return -z * z / 2 - p[1];
  });
  const Maximum maximum = find_maximum(funnel);
  EXPECT_FALSE(maximum.has_converged);
  EXPECT_EQ(maximum.unbounded_coordinate, 1);
}

TEST(Global, RefusesADensityThatIsNowhereFinite) {
  const support::BlockTarget target(2, {.density_cost = 1e7},
                                    [](auto*, simd::Lanes* log_density, auto*) { log_density->fill(NAN); });
  EXPECT_THROW(find_maximum(target), Error);
}

TEST(Cancellation, StopsEveryPhaseWithinOneFiniteDifference) {
  // The target requests cancellation at one evaluation, which in turn falls into each phase of the search.
  const auto count_evaluations = [](std::size_t cancelled_at) {
    std::size_t evaluation_count = 0;
    const support::BlockTarget target(2, {.has_gradient = false, .density_cost = 2e6},
                                      [&](const simd::Lanes* x, simd::Lanes* log_density, auto*) {
                                        ++evaluation_count;
                                        *log_density = -0.5 * simd::sum_of_squares(x, 2);
                                      });
    core::CancellationPoller poller([&] { return evaluation_count >= cancelled_at; }, {});
    const core::CancellationScope scope(&poller);
    try {
      find_maximum(target);
    } catch (const core::Cancelled&) {  // NOLINT(bugprone-empty-catch): the count shows it
    }
    return evaluation_count;
  };
  const std::size_t total_count = count_evaluations(SIZE_MAX);
  ASSERT_GT(total_count, 100);
  for (std::size_t cancelled_at = 0; cancelled_at < total_count; ++cancelled_at) {
    ASSERT_LE(count_evaluations(cancelled_at), cancelled_at + 1);
  }
}

TEST(Local, SolvesADifferentProblemAtADifferentScaleInEachActiveLane) {
  const auto get_scale = [](std::size_t lane) { return std::pow(10, static_cast<double>(lane) - 8); };
  const support::BlockTarget target(2, {}, [&](const simd::Lanes* x, simd::Lanes* log_density, simd::Lanes* gradient) {
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      const double a = x[0][lane] / get_scale(lane) - 3;
      const double b = x[1][lane] - x[0][lane] / get_scale(lane);
      (*log_density)[lane] = -a * a - 50 * b * b;
      gradient[0][lane] = (100 * b - 2 * a) / get_scale(lane);
      gradient[1][lane] = -100 * b;
    }
  });
  simd::LaneVector position(2, simd::broadcast(1));
  const LocalResult result = maximise(*target.make_evaluator(), position, 0xfffe);
  EXPECT_EQ(result.converged_lanes, 0xfffe);
  EXPECT_LT(result.evaluation_count, 150);
  EXPECT_EQ(position[0][0], 1);
  for (std::size_t lane = 1; lane < simd::kLanes; ++lane)
    EXPECT_NEAR(position[0][lane] / get_scale(lane), 3, 1e-4) << lane;
}

TEST(Laplace, RecoversTheCovarianceOfANormalWithOrWithoutGradients) {
  // Standard deviations 1e-6 and 1e3, and correlation 0.999.
  const auto target = support::make_point_target(2, true, [](const Point& p, Point& gradient) {
    const double a = p[0] * 1e6;
    const double b = p[1] * 1e-3;
    const double precision = 1 / (1 - 0.999 * 0.999);
    gradient = {-precision * (a - 0.999 * b) * 1e6, -precision * (b - 0.999 * a) * 1e-3};
    return -precision * (a * a - 2 * 0.999 * a * b + b * b) / 2;
  });
  for (const bool has_gradient : {true, false}) {
    const NormalApproximation normal = fit_dense_laplace(*target.make_evaluator(), {{0, 0}, {1, 1}, 0}, has_gradient);
    EXPECT_TRUE(normal.is_local_maximum);
    const Point covariance = normal.metric.compute_covariance_matrix();
    EXPECT_NEAR(covariance[0] * 1e12, 1, 1e-6);
    EXPECT_NEAR(covariance[1] * 1e3, 0.999, 1e-6);
    EXPECT_NEAR(covariance[3] * 1e-6, 1, 1e-6);
  }
}

TEST(Metric, LowRankAndDenseFormsAgreeAndInvertThemselves) {
  const Metric low_rank =
      Metric::make_low_rank(Point{0.1, 2, 30}, Point{0.6, 0, 0.8, 0, 1, 0}, Point{50, 0.01}).make_scaled(3);
  const Metric dense = Metric::make_dense(3, low_rank.compute_covariance_matrix());
  EXPECT_NEAR(dense.log_det_factor, std::log(27 * 0.1 * 2 * 30 * std::sqrt(0.5)), 1e-12);
  EXPECT_NEAR(low_rank.log_det_factor, dense.log_det_factor, 1e-12);
  simd::LaneVector z(3);
  simd::Random(1, 0, simd::StreamPurpose::kAnalysis).draw_normal(z.data(), 3);
  for (const Metric& metric : {low_rank, dense}) {
    simd::LaneVector x(3);
    simd::LaneVector whitened(3);
    metric.covariance_factor.apply(z.data(), x.data());
    metric.inverse_factor.apply(x.data(), whitened.data());
    for (std::size_t i = 0; i < 3; ++i) EXPECT_LT(simd::sum(simd::abs(whitened[i] - z[i])), 1e-11);
    // |A⁻¹ Σ z|² = zᵀ Σ z
    metric.covariance.apply(z.data(), x.data());
    metric.inverse_factor.apply(x.data(), whitened.data());
    EXPECT_NEAR(
        simd::sum(simd::sum_of_squares(whitened.data(), 3)) / simd::sum(z[0] * x[0] + z[1] * x[1] + z[2] * x[2]), 1,
        1e-12);
    EXPECT_NEAR(metric.standard_deviations[2], 90 * std::sqrt(1 + 49 * 0.64), 1e-9);
  }
}

}  // namespace
}  // namespace lockstep::optimise
