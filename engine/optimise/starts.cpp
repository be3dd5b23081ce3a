// Draws starting points until their densities are finite.
#include "optimise/starts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <lockstep/error.hpp>
#include <lockstep/spelling.hpp>
#include <string>
#include <string_view>

#include "core/cancellation.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/math.hpp"
#include "simd/random.hpp"

namespace lockstep::optimise {
namespace {

using Point = std::vector<double>;

/// Each coordinate is uniform within `radius` of a centre that all coordinates share, and that is itself uniform within
/// `centre_radius` of 0. Related parameters are often large or small together, which independent draws in many
/// dimensions never are.
struct StartDistribution {
  double radius = 2;
  double centre_radius = 0;
  /// Whether the coordinates that have a proper prior are drawn from it instead.
  bool uses_prior = false;
};

constexpr StartDistribution kStanDefault{2, 0};
constexpr StartDistribution kPrior{2, 0, true};
/// One for each lane.
constexpr std::array<StartDistribution, simd::kLanes> kStartDistributions = {{kStanDefault,
                                                                              kPrior,
                                                                              {1, 3},
                                                                              {6, 0},
                                                                              {0.01, 0},
                                                                              kPrior,
                                                                              {3, 15},
                                                                              {20, 0},  //
                                                                              kStanDefault,
                                                                              kPrior,
                                                                              {1, 3},
                                                                              {6, 0},
                                                                              {2, 6},
                                                                              kPrior,
                                                                              {10, 100},
                                                                              {100, 0}}};

/// What happens after a candidate with no finite density.
struct RetryOptions {
  /// The first attempts shrink towards 0 by this factor each, because most such failures are overflows. Further
  /// attempts are made only while no lane of the block has succeeded.
  std::size_t shrinking_attempt_count = 12;
  double shrink_factor = 0.6;
  /// A draw from the prior costs far more than a density, so only this many attempts use it. Blocks after the first
  /// make no more attempts than this, since they can reuse the points of the first.
  std::size_t standard_attempt_count = 40;
  /// Every second attempt after the shrinking ones draws magnitudes that are log-uniform over this many decades, and
  /// over `wide_decade_count` from attempt `first_wide_attempt` on.
  double decade_count = 6;
  double wide_decade_count = 14;
  std::size_t first_wide_attempt = 200;
  /// The fraction of those decades that is below 1.
  double fraction_below_one = 0.35;
  /// The scatter of magnitudes that are meant to be equal, as a fraction of the decades.
  double common_magnitude_jitter = 0.02;
  /// The first block gives up after this much counted work, about one second, or after `max_attempt_count` attempts.
  double max_work = 2e10;
  double max_attempt_count = 1e5;
  /// The counted work of drawing one coordinate.
  double coordinate_work = 300;
};

constexpr RetryOptions kRetry;

/// The coordinate of the point at which the target explains a failure. It avoids the special values 0 and 1.
constexpr double kExplainedCoordinate = 0.1;

/// Turns the uniform variates in `points` into log-uniform magnitudes. The attempts cycle through positive values,
/// positive values with a common magnitude, and twice values of either sign.
void spread_over_magnitudes(simd::LaneVector& points, const simd::Lanes& common_uniform, std::size_t attempt,
                            simd::Random& random) {
  constexpr double kLogOfDecade = 2.3;
  const std::size_t phase = attempt / 2 % 4;
  const double decade_count = attempt < kRetry.first_wide_attempt ? kRetry.decade_count : kRetry.wide_decade_count;
  for (simd::Lanes& x : points) {
    simd::Lanes sign_uniform;
    random.draw_uniform(&sign_uniform, 1);
    const simd::Lanes quantile = phase == 1 ? common_uniform + kRetry.common_magnitude_jitter * x : x;
    x = simd::exp(kLogOfDecade * decade_count * (quantile - kRetry.fraction_below_one));
    if (phase >= 2)
      x = simd::map([](double magnitude, double u) { return u < 0.5 ? -magnitude : magnitude; }, x, sign_uniform);
  }
}

simd::LaneVector draw_candidates(const target::Target& target, simd::Random& random, simd::Mask lanes,
                                 std::size_t attempt) {
  simd::LaneVector points(target.get_dimension());
  random.draw_uniform(points.data(), points.size());
  simd::Lanes common_uniform;
  random.draw_uniform(&common_uniform, 1);
  const bool is_shrinking = attempt < kRetry.shrinking_attempt_count;
  if (!is_shrinking && attempt % 2 == 1) {
    spread_over_magnitudes(points, common_uniform, attempt, random);
    return points;
  }
  const double scale = is_shrinking ? std::pow(kRetry.shrink_factor, attempt) : 1;
  simd::for_each_lane(lanes, [&](std::size_t lane) {
    const StartDistribution& distribution = kStartDistributions[lane];
    const double centre = scale * distribution.centre_radius * (2 * common_uniform[lane] - 1);
    Point point = simd::get_lane(points, lane);
    for (double& x : point) x = centre + scale * distribution.radius * (2 * x - 1);
    if (distribution.uses_prior && attempt < kRetry.standard_attempt_count)
      target.draw_from_prior(random.draw_bits(lane), point);
    simd::set_lane(points, lane, point);
  });
  return points;
}

[[noreturn]] void throw_no_start(const target::Target& target, const Point& point, std::string_view failure,
                                 std::string_view advice) {
  const std::string cause = target.explain_non_finite_density(point);
  throw Error(fmt::format("{}{}{}\n{}", failure, cause.empty() ? "" : ": ", cause, advice));
}

/// Fills up to 16 `starts`, the first of which has index `first_index` among all. A start that is not found stays
/// empty.
void find_block_of_starts(const target::Target& target, target::Evaluator& evaluator, const StartOptions& options,
                          std::size_t first_index, std::size_t max_attempt_count, std::span<Point> starts) {
  simd::Random random(options.seed, first_index / simd::kLanes, simd::StreamPurpose::kSearch);
  const simd::Mask all_lanes = simd::get_first_lanes_mask(starts.size());
  simd::Mask pending_lanes = all_lanes;
  for (std::size_t attempt = 0; pending_lanes != 0; ++attempt) {
    if (attempt >= (pending_lanes == all_lanes ? max_attempt_count : kRetry.shrinking_attempt_count)) return;
    core::check_cancellation();
    simd::LaneVector points = draw_candidates(target, random, pending_lanes, attempt);
    for (std::size_t lane = 0; lane < starts.size() && first_index + lane < options.given_starts.size(); ++lane) {
      const Point& given = options.given_starts[first_index + lane];
      for (std::size_t i = 0; i < given.size(); ++i) {
        if (!std::isnan(given[i])) points[i][lane] = given[i];
      }
    }
    simd::Lanes log_density{};
    evaluator.evaluate(points.data(), &log_density, nullptr, pending_lanes);
    const simd::Mask found_lanes = pending_lanes & simd::get_finite_mask(log_density);
    simd::for_each_lane(found_lanes, [&](std::size_t lane) { starts[lane] = simd::get_lane(points, lane); });
    pending_lanes &= ~found_lanes;
  }
}

}  // namespace

std::vector<Point> find_starts(const target::Target& target, target::Evaluator& evaluator,
                               const StartOptions& options) {
  const double attempt_work =
      simd::kLanes * (target.get_traits().density_cost + kRetry.coordinate_work * (1 + target.get_dimension()));
  const auto max_attempt_count = static_cast<std::size_t>(
      std::clamp<double>(kRetry.max_work / attempt_work, kRetry.standard_attempt_count, kRetry.max_attempt_count));
  std::vector<Point> starts(options.start_count);
  for (std::size_t first = 0; first < options.start_count; first += simd::kLanes) {
    find_block_of_starts(target, evaluator, options, first,
                         first == 0 ? max_attempt_count : kRetry.standard_attempt_count,
                         std::span(starts).subspan(first, std::min(simd::kLanes, options.start_count - first)));
  }

  const auto is_found = [](const Point& point) { return !point.empty(); };
  const std::size_t given_count = std::min(options.given_starts.size(), options.start_count);
  if (given_count > 0 && std::ranges::none_of(std::span(starts).first(given_count), is_found)) {
    Point point = options.given_starts.front();
    for (double& x : point) x = std::isnan(x) ? 0 : x;
    throw_no_start(target, point, "the density is not finite at the initial point", "Choose a point where it is.");
  }
  std::vector<Point> found_starts;
  std::ranges::copy_if(starts, std::back_inserter(found_starts), is_found);
  if (found_starts.empty()) {
    throw_no_start(target, Point(target.get_dimension(), kExplainedCoordinate),
                   "no starting point has a finite density",
                   fmt::format("Declare each parameter's bounds, or give a point with {}.", spell_option("init")));
  }
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (!is_found(starts[i])) starts[i] = found_starts[i % found_starts.size()];
  }
  return starts;
}

}  // namespace lockstep::optimise
