// The exact diagnostics of one element.
#include "diagnostics/exact.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/cancellation.hpp"
#include "diagnostics/large_vector.hpp"
#include "diagnostics/marginal.hpp"

namespace lockstep::diagnostics {
namespace {

/// Σ term(x), in several partial sums so that the additions overlap.
template <class Term>
double sum_terms(std::span<const double> values, Term term) {
  std::array<double, 8> partial_sums{};
  std::size_t i = 0;
  for (; i + partial_sums.size() <= values.size(); i += partial_sums.size()) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < partial_sums.size(); ++k) partial_sums[k] += term(values[i + k]);
  }
  double sum = 0;
  for (; i < values.size(); ++i) sum += term(values[i]);
  for (const double partial_sum : partial_sums) sum += partial_sum;
  return sum;
}

/// The index of the first draw of half chain `half` in an array indexed [chain][draw].
std::size_t get_half_offset(std::size_t half, std::size_t draw_count) {
  return half / 2 * draw_count + half % 2 * (draw_count - draw_count / 2);
}

std::optional<std::size_t> find_constant_chain(std::span<const double> values, std::size_t draw_count) {
  for (std::size_t chain = 0; chain * draw_count < values.size(); ++chain) {
    const auto draws = values.subspan(chain * draw_count, draw_count);
    const auto equals_first = [first = draws[0]](double x) {
      return is_within_rounding(std::min(x, first), std::max(x, first));
    };
    if (std::ranges::all_of(draws, equals_first)) return chain;
  }
  return std::nullopt;
}

}  // namespace

ExactDiagnoser::ExactDiagnoser(const DiagnosisRequest& request, const NormalScores& scores)
    : request_(request), scores_(scores), series_(request.chain_count, request.draw_count / 2) {}

template <class Transform>
const HalfChainMoments& ExactDiagnoser::assign_series(std::span<const double> values, Transform transform) {
  return series_.assign([=, draw_count = request_.draw_count](std::size_t half, std::size_t t) {
    return transform(values[get_half_offset(half, draw_count) + t]);
  });
}

/// Computes R-hat and the bulk ESS, looks for an outlier chain, and leaves all of `values` sorted in `ranks_`.
void ExactDiagnoser::add_rank_diagnostics(std::span<const double> values, Diagnosis& diagnosis) {
  const std::size_t draw_count = request_.draw_count;
  const std::size_t half_length = draw_count / 2;
  const bool has_middle_draw = draw_count % 2 == 1;
  if (has_middle_draw) {
    resize_large(split_values_, count_split_draws(request_));
    for (std::size_t half = 0; half < 2 * request_.chain_count; ++half) {
      std::copy_n(&values[get_half_offset(half, draw_count)], half_length, &split_values_[half * half_length]);
    }
  }
  ranks_.assign(has_middle_draw ? split_values_ : values);
  core::check_cancellation();
  const auto get_score = [&](std::size_t half, std::size_t t) { return ranks_.get_score(half * half_length + t); };

  ranks_.score_values(scores_);
  const HalfChainMoments bulk = series_.assign(get_score);
  diagnosis.summary.ess_bulk = series_.compute_ess();
  ranks_.score_distances(scores_);
  const HalfChainMoments& folded = series_.assign(get_score);
  diagnosis.summary.r_hat = std::fmax(bulk.compute_r_hat(), folded.compute_r_hat());
  diagnosis.has_few_values = ranks_.get_distinct_count() <= kMaxDiscreteValueCount;
  diagnosis.constant_chain = find_constant_chain(values, draw_count);
  diagnosis.outlier_chain = find_outlier_chain(bulk, folded, diagnosis.summary.ess_bulk, diagnosis.has_few_values,
                                               request_.tested_element_count);

  if (has_middle_draw) {
    std::vector<double>& sorted = ranks_.get_sorted_values();
    for (std::size_t chain = 0; chain < request_.chain_count; ++chain) {
      sorted.push_back(values[chain * draw_count + half_length]);
    }
    const auto middle_draws = sorted.end() - static_cast<std::ptrdiff_t>(request_.chain_count);
    std::sort(middle_draws, sorted.end());
    std::inplace_merge(sorted.begin(), middle_draws, sorted.end());
  }
}

Diagnosis ExactDiagnoser::diagnose(std::span<const double> values) {
  core::check_cancellation();
  Diagnosis diagnosis;
  ElementSummary& summary = diagnosis.summary;
  if (values.empty()) return diagnosis;
  const auto size = static_cast<double>(values.size());
  const double mean = values[0] + sum_terms(values, [origin = values[0]](double x) { return x - origin; }) / size;
  if (!std::isfinite(mean)) {
    // Finite values whose sum overflows count as one non-finite draw.
    summary.non_finite_count =
        std::max<std::ptrdiff_t>(1, std::ranges::count_if(values, [](double x) { return !std::isfinite(x); }));
    return diagnosis;
  }

  const bool can_split = request_.draw_count >= kMinDrawsToSplit;
  std::vector<double>& sorted = ranks_.get_sorted_values();
  if (can_split) {
    add_rank_diagnostics(values, diagnosis);
  } else {
    sorted.assign(values.begin(), values.end());
    sort_values(sorted);
  }
  diagnosis.minimum = sorted.front();
  diagnosis.maximum = sorted.back();
  summary.mean = mean;
  summary.median = compute_quantile(sorted, 0.5);
  summary.q05 = compute_quantile(sorted, kLowerTailProbability);
  summary.q95 = compute_quantile(sorted, kUpperTailProbability);
  if (is_within_rounding(sorted.front(), sorted.back())) {
    summary.is_constant = true;
    summary.sd = 0;
    summary.r_hat = summary.ess_bulk = kUndefined;
    diagnosis.outlier_chain.reset();
    if (request_.level) add_intervals(sorted, {size, size, size}, *request_.level, summary);
    return diagnosis;
  }

  // Deviations are in units of the range, so that none of their powers overflows or underflows.
  const double range = std::max(sorted.back() - sorted.front(), std::numeric_limits<double>::min());
  const auto deviation = [mean, scale = 1 / range](double x) { return (x - mean) * scale; };
  const auto squared_deviation = [=](double x) { return deviation(x) * deviation(x); };
  const double scaled_sd = std::sqrt(sum_terms(values, squared_deviation) / (size - 1));
  summary.sd = range * scaled_sd;
  if (!can_split) return diagnosis;

  const auto compute_quantile_ess = [&](double quantile) {
    assign_series(values, [=](double x) { return x <= quantile ? 1.0 : 0.0; });
    return series_.compute_ess();
  };
  QuantileEss ess{.lower = compute_quantile_ess(summary.q05), .upper = compute_quantile_ess(summary.q95)};
  summary.ess_tail = std::min(ess.lower, ess.upper);
  assign_series(values, deviation);
  summary.mcse_mean = summary.sd / std::sqrt(series_.compute_ess());

  if (request_.level) {
    const double variance_of_squares = assign_series(values, squared_deviation).compute_pooled_variance();
    summary.mcse_sd = range * compute_sd_error(scaled_sd, variance_of_squares, series_.compute_ess());
    ess.median = compute_quantile_ess(summary.median);
    add_intervals(sorted, ess, *request_.level, summary);
  }
  return diagnosis;
}

ElementSummary summarise_values(std::span<const double> values, std::size_t chain_count) {
  const DiagnosisRequest request{chain_count, values.size() / chain_count};
  const NormalScores scores(ExactDiagnoser::count_split_draws(request));
  return ExactDiagnoser(request, scores).diagnose(values).summary;
}

double compute_ess_of_mean(std::span<const double> values, std::size_t chain_count) {
  const std::size_t draw_count = values.size() / chain_count;
  if (draw_count < kMinDrawsToSplit) return kUndefined;
  SplitChains series(chain_count, draw_count / 2);
  series.assign(
      [&](std::size_t half, std::size_t t) { return values[get_half_offset(half, draw_count) + t] - values[0]; });
  return series.compute_ess();
}

}  // namespace lockstep::diagnostics
