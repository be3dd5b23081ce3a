// Adaptive Clenshaw-Curtis quadrature in log space, outwards from the peak. Each panel is one call of the density.
#include "analysis/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace lockstep::analysis {
namespace {

using simd::kLanes;
using simd::Lanes;
using Outcome = UnivariateIntegral::Outcome;

constexpr double kLogZero = -std::numeric_limits<double>::infinity();

double log_sum_exp(double a, double b) {
  return std::min(a, b) == kLogZero ? std::max(a, b) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// The rule on [0, 1]. Its nodes include both ends, so it detects a bound of the support anywhere in a panel.
struct ClenshawCurtisRule {
  Lanes nodes{};
  Lanes weights{};

  ClenshawCurtisRule() {
    constexpr int kOrder = kLanes - 1;
    for (int i = 0; i <= kOrder; ++i) {
      const double angle = std::numbers::pi * i / kOrder;
      double sum = 1;
      for (int k = 1; 2 * k < kOrder; ++k) sum -= 2 * std::cos(2 * k * angle) / (4 * k * k - 1);
      nodes[i] = (1 - std::cos(angle)) / 2;
      weights[i] = sum / (i == 0 || i == kOrder ? 2 * kOrder : kOrder);
    }
  }
};

class Integrator {
 public:
  Integrator(const UnivariateDensity& density, IntegrationRange range) : density_(density), range_(range) {}

  UnivariateIntegral integrate(double start, bool search_tails) {
    if (const Outcome outcome = find_peak(start); outcome != Outcome::kFinite) return {outcome};
    for (const double end : {range_.low, range_.high}) {
      if (!integrate_towards(end, search_tails ? kTailSearchPanelCount : 1)) return {Outcome::kDiverges};
    }
    return {evaluation_count_ < kMaxEvaluationCount ? Outcome::kFinite : Outcome::kUnresolved, log_total_};
  }

 private:
  /// A smooth density needs under a hundred.
  static constexpr int kMaxEvaluationCount = 5000;
  /// The error of a panel, relative to the integral so far.
  static constexpr double kTolerance = 1e-8;
  /// A search of the tails extends 2¹⁶ times further than the last mass that it found.
  static constexpr int kTailSearchPanelCount = 16;
  /// Log densities, or abscissas relative to their magnitude, that differ by less than this are treated as equal.
  static constexpr double kResolution = 1e-9;

  struct Panel {
    double from;
    double to;
    double log_value;
    /// Whether the nodes bracket a maximum that is narrower than their spacing.
    bool has_unresolved_peak;
  };

  Lanes evaluate(const Lanes& abscissas) {
    ++evaluation_count_;
    Lanes values = density_(abscissas);
    for (double& value : values) value = std::isfinite(value) ? value : kLogZero;
    return values;
  }

  /// Refines a grid around its highest point until an adjacent point is nearly as high, and sets `centre_` and
  /// `scale_`.
  Outcome find_peak(double start) {
    // A normal log density falls by this much in one standard deviation.
    constexpr double kScaleDrop = 0.5;
    constexpr int kMaxRefinementCount = 100;
    Lanes abscissas{{-1e8, -1e5, -1e3, -30, -1, -0.03, -1e-3, 0, 1e-3, 0.03, 1, 6, 30, 1e3, 1e5, 1e8}};
    for (double& abscissa : abscissas) abscissa = std::clamp(start + abscissa, range_.low, range_.high);
    while (true) {
      const Lanes values = evaluate(abscissas);
      std::size_t best = kLanes / 2 - 1;
      for (std::size_t i = 0; i < kLanes; ++i) best = values[i] > values[best] + kResolution ? i : best;
      if (values[best] == kLogZero) return Outcome::kNoSupport;
      centre_ = abscissas[best];
      const double low = abscissas[std::max<std::size_t>(best, 1) - 1];
      const double high = abscissas[std::min(best + 1, kLanes - 1)];
      for (std::size_t i = std::max<std::size_t>(best, 1) - 1; i <= std::min(best + 1, kLanes - 1); ++i) {
        scale_ = std::abs(abscissas[i] - centre_);
        const bool is_at_grid_end = best == 0 || best + 1 == kLanes;
        if (scale_ > 0 && (values[i] > values[best] - kScaleDrop || (evaluation_count_ == 1 && is_at_grid_end)))
          return Outcome::kFinite;
      }
      if (high - low <= kResolution * std::abs(centre_) || evaluation_count_ > kMaxRefinementCount) {
        // At an end of the range, the clamped abscissas coincide.
        scale_ = 1;
        return centre_ == range_.low || centre_ == range_.high ? Outcome::kFinite : Outcome::kUnresolved;
      }
      const double middle = kLanes / 2.0 - 1;
      for (std::size_t i = 0; i < kLanes; ++i) {
        const double offset = static_cast<double>(i) - middle;
        abscissas[i] = centre_ + (offset < 0 ? (centre_ - low) / middle : (high - centre_) / (middle + 1)) * offset;
      }
    }
  }

  Panel integrate_panel(double from, double to) {
    // A node that is this far above an adjacent one, in log density, does not resolve its maximum.
    constexpr double kMaxResolvedDrop = 2;
    static const ClenshawCurtisRule rule;
    Lanes abscissas{};
    for (std::size_t i = 0; i < kLanes; ++i) abscissas[i] = std::lerp(from, to, rule.nodes[i]);
    const Lanes values = evaluate(abscissas);
    const double max_value = *std::max_element(values.begin(), values.end());
    if (max_value == kLogZero) return {from, to, kLogZero, false};
    double sum = 0;
    bool has_unresolved_peak = false;
    for (std::size_t i = 0; i < kLanes; ++i) {
      sum += rule.weights[i] * std::exp(values[i] - max_value);
      if (i == 0 || i + 1 == kLanes) continue;
      const auto [lower, higher] = std::minmax(values[i - 1], values[i + 1]);
      has_unresolved_peak = has_unresolved_peak || (values[i] > higher && values[i] > lower + kMaxResolvedDrop);
    }
    return {from, to, max_value + std::log(sum * std::abs(to - from)), has_unresolved_peak};
  }

  /// Bisects `whole` until the sum of its halves agrees with it, and adds the result to `log_total_`.
  double refine(const Panel& whole, int depth) {
    const double middle = (whole.from + whole.to) / 2;
    const Panel first = integrate_panel(whole.from, middle);
    const Panel second = integrate_panel(middle, whole.to);
    const double log_sum = log_sum_exp(first.log_value, second.log_value);
    const double reference = log_sum_exp(log_total_, log_sum);
    const bool is_accurate =
        !(std::abs(std::exp(log_sum - reference) - std::exp(whole.log_value - reference)) > kTolerance);
    if ((is_accurate && !first.has_unresolved_peak && !second.has_unresolved_peak && !whole.has_unresolved_peak) ||
        depth == 0 || evaluation_count_ >= kMaxEvaluationCount) {
      log_total_ = reference;
      return log_sum;
    }
    const double first_log_value = refine(first, depth - 1);
    return log_sum_exp(first_log_value, refine(second, depth - 1));
  }

  /// Adds panels of doubling width until `max_negligible_count` consecutive ones are negligible. Returns false if the
  /// integral diverges.
  bool integrate_towards(double end, int max_negligible_count) {
    // This many bisections locate a discontinuity within the tolerance.
    constexpr int kMaxRefinementDepth = 30;
    // A log density that decays more slowly than this at the end of the range is treated as flat.
    constexpr double kMinDecayRate = 1e-5;
    const double direction = end == range_.low ? -1 : 1;
    double from = centre_;
    for (int doubling = 0, negligible_count = 0; from != end; ++doubling) {
      const double to = std::clamp(from + direction * std::ldexp(scale_, doubling), range_.low, range_.high);
      const double log_added = refine(integrate_panel(from, to), kMaxRefinementDepth);
      negligible_count = log_added >= log_total_ + std::log(kTolerance) ? 0 : negligible_count + 1;
      if (negligible_count == max_negligible_count ||
          (negligible_count > 0 && std::abs(to) == IntegrationRange::kUnbounded))
        return true;
      from = to;
    }
    Lanes abscissas = simd::broadcast(end);
    abscissas[1] = end - direction;
    const Lanes values = evaluate(abscissas);
    if (values[0] == kLogZero) return true;
    const double decay = values[1] - values[0];
    if (decay < kMinDecayRate) return false;
    log_total_ = log_sum_exp(log_total_, values[0] - std::log(decay));
    return true;
  }

  const UnivariateDensity& density_;
  IntegrationRange range_;
  double centre_ = 0;
  double scale_ = 1;
  double log_total_ = kLogZero;
  int evaluation_count_ = 0;
};

}  // namespace

UnivariateIntegral integrate(const UnivariateDensity& density, double start, IntegrationRange range,
                             bool search_tails) {
  // The range always includes the neighbourhood of `start`, where the density is known to be computable.
  constexpr double kMargin = 5;
  range.low = std::min(range.low, start - kMargin);
  range.high = std::max(range.high, start + kMargin);
  return Integrator(density, range).integrate(start, search_tails);
}

}  // namespace lockstep::analysis
