// Figures of the mixing of the chains: traces, ranks, autocorrelation, and warm-up.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/diagnosis.hpp"
#include "diagnostics/lags.hpp"
#include "diagnostics/normal_scores.hpp"
#include "format/report/figures.hpp"

namespace lockstep::report {
namespace {

constexpr Frame kSmallFrame{.width = 158, .height = 150};

/// A chain's empirical distribution function minus that of all chains, at evenly spaced ranks.
Curve compute_ecdf_difference(std::span<const double> chain, std::span<const double> sorted) {
  constexpr std::size_t kStepCount = 20;
  Curve difference{{0}, {0}};
  for (std::size_t k = 1; k <= kStepCount; ++k) {
    const double limit = sorted[std::max<std::size_t>(1, k * sorted.size() / kStepCount) - 1];
    const auto total_count = std::upper_bound(sorted.begin(), sorted.end(), limit) - sorted.begin();
    const auto chain_draw_count = std::count_if(chain.begin(), chain.end(), [=](double x) { return x <= limit; });
    const double rank = static_cast<double>(total_count) / static_cast<double>(sorted.size());
    difference.add(rank, static_cast<double>(chain_draw_count) / static_cast<double>(chain.size()) - rank);
  }
  return difference;
}

double get_max_magnitude(const Curve& curve) {
  const auto [low, high] = std::minmax_element(curve.y.begin(), curve.y.end());
  return std::max(-*low, *high);
}

}  // namespace

std::string plot_traces(const PlottedElement& element, const Run& run) {
  constexpr std::size_t kMaxChainCount = 4;
  constexpr std::size_t kMaxPointCount = 160;
  const std::size_t length = element.draws.size() / run.chains();
  const std::size_t point_count = std::min(kMaxPointCount, length);
  Plot plot(kSmallFrame, {"draw", 0, static_cast<double>(run.draws())}, element.axis);
  for (std::size_t chain = 0; chain < std::min(kMaxChainCount, run.chains()); ++chain) {
    Curve trace;
    for (std::size_t i = 0; i < point_count; ++i) {
      const std::size_t t = i * length / point_count;
      trace.add(static_cast<double>(t * run.draws()) / static_cast<double>(length), element.draws[chain * length + t]);
    }
    plot.draw_line(trace, {get_colour(chain), 0.6, 0.8});
  }
  return plot.to_svg("Traces of " + element.summary->name);
}

std::string plot_ranks(const PlottedElement& element, const Run& run) {
  constexpr std::size_t kMaxChainCount = 32;
  const std::size_t length = element.draws.size() / run.chains();
  std::vector<Curve> curves;
  for (std::size_t chain = 0; chain < run.chains(); ++chain) {
    curves.push_back(compute_ecdf_difference(std::span(element.draws).subspan(chain * length, length), element.sorted));
  }
  std::sort(curves.begin(), curves.end(),
            [](const Curve& a, const Curve& b) { return get_max_magnitude(a) > get_max_magnitude(b); });
  curves.resize(std::min(curves.size(), kMaxChainCount));

  // A simultaneous 95% band for converged chains, by a Bonferroni correction for ten independent ranks in each chain.
  const auto chain_count = static_cast<double>(run.chains());
  const double ess = std::fmin(diagnostics::get_min_ess(*element.summary) / chain_count, static_cast<double>(length));
  const double z_threshold = -diagnostics::compute_normal_quantile(0.025 / (10 * chain_count));
  Curve upper;
  Curve lower;
  for (int k = 0; k <= 40; ++k) {
    const double p = k / 40.0;
    upper.add(p, z_threshold * std::sqrt(p * (1 - p) / ess));
    lower.add(p, -upper.y.back());
  }
  const double y_limit = std::min(1.0, 1.1 * std::max(get_max_magnitude(curves[0]), get_max_magnitude(upper)));
  Plot plot(kSmallFrame, {"fractional rank"}, {"ECDF difference", -y_limit, y_limit});
  plot.fill_band(lower, upper, kGrey, 0.18);
  for (const Curve& curve : curves) plot.draw_line(curve, {get_colour(0), 0.7, 0.55});
  return plot.to_svg("Ranks of " + element.summary->name);
}

std::string plot_autocorrelation(const PlottedElement& element, const Run& run) {
  constexpr std::size_t kMaxDrawCount = 1 << 16;
  const std::size_t length = std::min(run.draws(), std::max<std::size_t>(256, kMaxDrawCount / run.chains()));
  std::vector<double> values(run.chains() * length);
  run.read({element.index, 1, 0, length}, values.data());
  diagnostics::PaddedSeries series{run.chains(), length, length + diagnostics::PaddedSeries::kPadding};
  series.values.resize(series.count * series.stride);
  for (std::size_t i = 0; i < values.size(); ++i)
    series[i / length][i % length] = (values[i] - element.summary->mean) / element.summary->sd;

  const double autocorrelation_time = static_cast<double>(run.chains() * run.draws()) / element.summary->ess_bulk;
  const std::size_t lag_count =
      std::min(length - 1, static_cast<std::size_t>(std::fmin(std::fmax(3 * autocorrelation_time, 10), 250)));
  std::vector<double> sums(lag_count + diagnostics::kLagsPerPass);
  for (std::size_t lag = 0; lag <= lag_count; lag += diagnostics::kLagsPerPass)
    diagnostics::sum_lags(series, lag, &sums[lag]);
  Curve curve;
  for (std::size_t lag = 0; lag <= lag_count; ++lag) {
    curve.add(static_cast<double>(lag),
              sums[lag] / sums[0] * static_cast<double>(length) / static_cast<double>(length - lag));
  }
  const double lowest = std::min(0.0, *std::min_element(curve.y.begin(), curve.y.end()));
  Plot plot(kSmallFrame, Axis::make_enclosing("lag", curve.x, 0.04), {"autocorrelation", lowest - 0.08, 1.05});
  plot.draw_line({{-1e3, 1e3}, {0, 0}}, {kGrey, 0.8});
  plot.draw_line(curve, {get_colour(0)});
  if (lag_count <= 25) plot.draw_points(curve, {get_colour(0), 4.5});
  return plot.to_svg("Autocorrelation of " + element.summary->name);
}

std::string plot_warmup(const SamplerReport& tuning) {
  constexpr std::size_t kMaxPointCount = 400;
  Curve beta;
  Curve acceptance;
  for (std::size_t i = 0; i < tuning.history.size(); i += tuning.history.size() / kMaxPointCount + 1) {
    const WarmupRound& round = tuning.history[i];
    beta.add(static_cast<double>(round.step_count), round.beta);
    acceptance.add(static_cast<double>(round.step_count), round.acceptance);
  }
  const Axis steps{"warm-up step", 0, 1.02 * static_cast<double>(tuning.history.back().step_count + 1)};
  Axis range = Axis::make_enclosing("β", beta.y, 0);
  if (range.low > 0 && range.high > 30 * range.low) {
    for (double& y : beta.y) y = std::log10(y);
    range = {"β", std::floor(std::log10(range.low)) - 0.05, std::ceil(std::log10(range.high)) + 0.05, true};
  } else {
    range = {"β", 0, 1.1 * range.high};
  }
  const auto plot_history = [&](const Curve& curve, const Axis& axis) {
    Plot plot({.width = 440, .height = 150}, steps, axis);
    plot.draw_line(curve, {get_colour(0)});
    if (curve.x.size() <= 60) plot.draw_points(curve, {get_colour(0), 4});
    return plot.to_svg(axis.label + " through warm-up");
  };
  return plot_history(beta, range) + plot_history(acceptance, {"acceptance", -0.03, 1.03});
}

}  // namespace lockstep::report
