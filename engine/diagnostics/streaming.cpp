// Diagnostics in bounded memory. A pilot sample defines bins that approximate ranks, and each series is reduced to
// batch means, whose ESS gives the variance of its mean.
#include "diagnostics/streaming.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/cancellation.hpp"
#include "diagnostics/marginal.hpp"
#include "diagnostics/ranks.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::diagnostics {
namespace {

// These sizes give the accuracy that docs/diagnostics.md states.
constexpr std::size_t kPilotDrawCount = 1 << 18;
constexpr std::size_t kPilotWindowCount = 32;
constexpr std::size_t kBinCount = 2048;
constexpr std::size_t kBatchCount = 1 << 16;
constexpr std::size_t kMinBatchesPerHalf = 16;
constexpr std::size_t kQuantileCount = 1 << 16;
/// The memory for the pilot sample, the batch means and a block of draws.
constexpr std::size_t kBytesPerElement = 10 << 20;

/// The series that are accumulated. The first five depend only on the bin of a draw.
enum Series : std::uint8_t { kScore, kFolded, kBelow05, kBelow50, kBelow95, kDeviation, kSquare, kSeriesCount };
using SeriesValues = std::array<double, kSeriesCount>;

/// Bin j holds the values in (edges[j - 1], edges[j]]. The edges are evenly spaced in normal score.
class Bins {
 public:
  explicit Bins(std::span<const double> pilot) {
    // The number of pilot draws beyond each outermost edge.
    constexpr double kTailDrawCount = 4;
    const double max_score =
        -compute_normal_quantile(kTailDrawCount / (static_cast<double>(pilot.size()) + 2 * kTailDrawCount));
    for (std::size_t j = 0; j + 1 < kBinCount; ++j) {
      const double z = max_score * (2 * static_cast<double>(j) / (kBinCount - 2) - 1);
      const double position = std::erfc(-z / std::numbers::sqrt2) / 2 * static_cast<double>(pilot.size());
      edges_.push_back(pilot[static_cast<std::size_t>(position)]);
    }
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    bins_.resize(edges_.size() + 1);
    edges_.resize(kBinCount, std::numeric_limits<double>::infinity());
    score_bins(pilot);
  }

  std::size_t size() const { return bins_.size(); }
  const SeriesValues& get_values(std::size_t bin) const { return bins_[bin].values; }

  /// Interleaves the binary searches of `count` values, so that their loads overlap.
  void find_bins(const double* values, std::size_t count, std::uint16_t* bins) const {
    std::fill_n(bins, count, 0);
    for (std::size_t step = kBinCount / 2; step > 0; step /= 2) {
      for (std::size_t i = 0; i < count; ++i)
        bins[i] += step * static_cast<std::size_t>(edges_[bins[i] + step - 1] < values[i]);
    }
  }

  /// Evenly spaced quantiles, assuming a uniform density within each bin.
  std::vector<double> compute_quantiles(const std::vector<double>& counts, double minimum, double maximum) const {
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    std::vector<double> sorted;
    double preceding_count = 0;
    for (std::size_t j = 0; j < size(); preceding_count += counts[j++]) {
      const double high = std::min(edges_[j], maximum);
      const double low = bins_[j].is_atom ? high : j == 0 ? minimum : edges_[j - 1];
      while (sorted.size() < kQuantileCount && counts[j] > 0) {
        const double fraction =
            (total * static_cast<double>(sorted.size()) / (kQuantileCount - 1) - preceding_count) / counts[j];
        if (fraction > 1) break;
        sorted.push_back(std::lerp(low, high, fraction));
      }
    }
    return sorted;
  }

 private:
  struct Bin {
    SeriesValues values{};
    /// Whether every pilot draw in the bin equals its upper edge.
    bool is_atom = false;
  };

  void score_bins(std::span<const double> pilot) {
    const auto count_at_most = [&](double x) {
      return std::upper_bound(pilot.begin(), pilot.end(), x) - pilot.begin();
    };
    const auto count_below = [&](double x) { return std::lower_bound(pilot.begin(), pilot.end(), x) - pilot.begin(); };
    const auto compute_score = [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
      return compute_normal_quantile((static_cast<double>(begin + end) / 2 + 0.5) /
                                     (static_cast<double>(pilot.size()) + 1));
    };
    const double median = compute_quantile(pilot, 0.5);
    for (std::size_t j = 0; j < size(); ++j) {
      const std::ptrdiff_t begin = j == 0 ? 0 : count_at_most(edges_[j - 1]);
      const std::ptrdiff_t end = count_at_most(edges_[j]);
      const double representative = pilot[std::min<std::size_t>((begin + end) / 2, pilot.size() - 1)];
      const double distance = std::abs(representative - median);
      const auto nearer_count =
          std::max<std::ptrdiff_t>(0, count_below(median + distance) - count_at_most(median - distance));
      const auto at_most_as_far_count = count_at_most(median + distance) - count_below(median - distance);
      const auto get_indicator = [&](double p) { return representative <= compute_quantile(pilot, p) ? 1.0 : 0.0; };
      bins_[j].values = {compute_score(begin, end), compute_score(nearer_count, at_most_as_far_count),
                         get_indicator(kLowerTailProbability), get_indicator(0.5),
                         get_indicator(kUpperTailProbability)};
      bins_[j].is_atom = count_below(edges_[j]) == begin && end > begin;
    }
  }

  std::vector<double> edges_;
  std::vector<Bin> bins_;
};

/// Each half chain is `count` batches of `length` draws, and a remainder that counts for the moments only.
struct Batching {
  std::size_t half_length;
  std::size_t length;
  std::size_t count;

  explicit Batching(const DiagnosisRequest& request)
      : half_length(request.draw_count / 2),
        length(std::max<std::size_t>(
            1, half_length / std::max(kMinBatchesPerHalf, kBatchCount / (2 * request.chain_count)))),
        count(half_length / length) {}
};

class StreamedElement {
 public:
  StreamedElement(std::span<const double> pilot, const DiagnosisRequest& request)
      : request_(request),
        batching_(request),
        bins_(pilot),
        origin_(std::accumulate(pilot.begin(), pilot.end(), 0.0) / static_cast<double>(pilot.size())),
        scale_(pilot.back() > pilot.front() ? pilot.back() - pilot.front() : 1),
        counts_(bins_.size()),
        batch_sums_(2 * request.chain_count * (batching_.count + 1)),
        sums_of_squares_(2 * request.chain_count),
        minima_(request.chain_count, std::numeric_limits<double>::infinity()),
        maxima_(request.chain_count, -std::numeric_limits<double>::infinity()) {}

  /// Accumulates consecutive draws of half chain `half`, starting at its draw `t`.
  void add_draws(std::size_t half, std::size_t t, std::span<const double> values) {
    constexpr std::size_t kDrawsPerSearch = 128;
    std::array<std::uint16_t, kDrawsPerSearch> bin_indexes{};
    double minimum = minima_[half / 2];
    double maximum = maxima_[half / 2];
    SeriesValues squares = sums_of_squares_[half];
    for (std::size_t processed_count = 0; processed_count < values.size();) {
      const std::size_t batch = std::min((t + processed_count) / batching_.length, batching_.count);
      const std::size_t remaining_in_batch = batching_.length - (t + processed_count) % batching_.length;
      const std::size_t count = std::min({bin_indexes.size(), values.size() - processed_count, remaining_in_batch});
      bins_.find_bins(&values[processed_count], count, bin_indexes.data());
      SeriesValues sums = batch_sums_[half * (batching_.count + 1) + batch];
      for (std::size_t i = 0; i < count; ++i) {
        const double x = values[processed_count + i];
        non_finite_count_ += std::isfinite(x) ? 0 : 1;
        minimum = std::min(minimum, x);
        maximum = std::max(maximum, x);
        counts_[bin_indexes[i]] += 1;
        const SeriesValues& binned = bins_.get_values(bin_indexes[i]);
        const double deviation = (x - origin_) / scale_;
#pragma GCC unroll 8
        for (std::size_t s = 0; s < kSeriesCount; ++s) {
          const double value = s == kDeviation ? deviation : s == kSquare ? deviation * deviation : binned[s];
          sums[s] += value;
          squares[s] += value * value;
        }
      }
      batch_sums_[half * (batching_.count + 1) + batch] = sums;
      processed_count += count;
    }
    sums_of_squares_[half] = squares;
    minima_[half / 2] = minimum;
    maxima_[half / 2] = maximum;
  }

  Diagnosis finish() const {
    Diagnosis diagnosis;
    ElementSummary& summary = diagnosis.summary;
    summary.non_finite_count = non_finite_count_;
    if (non_finite_count_ > 0) return diagnosis;
    diagnosis.minimum = std::ranges::min(minima_);
    diagnosis.maximum = std::ranges::max(maxima_);
    diagnosis.has_few_values = bins_.size() <= kMaxDiscreteValueCount;
    diagnosis.constant_chain = find_constant_chain();
    const std::vector<double> sorted = bins_.compute_quantiles(counts_, diagnosis.minimum, diagnosis.maximum);
    summary.median = compute_quantile(sorted, 0.5);
    summary.q05 = compute_quantile(sorted, kLowerTailProbability);
    summary.q95 = compute_quantile(sorted, kUpperTailProbability);
    const HalfChainMoments deviations = compute_moments(kDeviation);
    const auto half_count = static_cast<double>(deviations.means.size());
    summary.mean =
        origin_ + scale_ * std::accumulate(deviations.means.begin(), deviations.means.end(), 0.0) / half_count;
    summary.is_constant = is_within_rounding(diagnosis.minimum, diagnosis.maximum);
    summary.sd = summary.is_constant ? 0
                                     : scale_ * std::sqrt(deviations.compute_pooled_variance() -
                                                          deviations.compute_between_variance() / half_count);

    const QuantileEss quantile_ess{compute_ess(kBelow05), compute_ess(kBelow50), compute_ess(kBelow95)};
    if (request_.level) add_intervals(sorted, quantile_ess, *request_.level, summary);
    if (summary.is_constant) return diagnosis;
    const HalfChainMoments scores = compute_moments(kScore);
    const HalfChainMoments folded = compute_moments(kFolded);
    summary.r_hat = std::fmax(scores.compute_r_hat(), folded.compute_r_hat());
    summary.ess_bulk = compute_ess(kScore);
    summary.ess_tail = std::min(quantile_ess.lower, quantile_ess.upper);
    summary.mcse_mean = summary.sd / std::sqrt(compute_ess(kDeviation));
    if (request_.level)
      summary.mcse_sd =
          scale_ * compute_sd_error(summary.sd / scale_, compute_moments(kSquare).compute_pooled_variance(),
                                    compute_ess(kSquare));
    diagnosis.outlier_chain =
        find_outlier_chain(scores, folded, summary.ess_bulk, diagnosis.has_few_values, request_.tested_element_count);
    return diagnosis;
  }

 private:
  std::optional<std::size_t> find_constant_chain() const {
    for (std::size_t chain = 0; chain < minima_.size(); ++chain) {
      if (is_within_rounding(minima_[chain], maxima_[chain])) return chain;
    }
    return std::nullopt;
  }

  HalfChainMoments compute_moments(Series series) const {
    HalfChainMoments moments{batching_.half_length};
    for (std::size_t half = 0; half < sums_of_squares_.size(); ++half) {
      double sum = 0;
      for (std::size_t b = 0; b <= batching_.count; ++b) sum += batch_sums_[half * (batching_.count + 1) + b][series];
      moments.means.push_back(sum / static_cast<double>(moments.length));
      moments.sums_of_squares.push_back(std::max(0.0, sums_of_squares_[half][series] - sum * moments.means.back()));
    }
    return moments;
  }

  /// The ratio of the variance of a draw to the variance of the mean.
  double compute_ess(Series series) const {
    SplitChains means(request_.chain_count, batching_.count);
    const double batch_variance =
        means
            .assign([&](std::size_t half, std::size_t b) {
              return batch_sums_[half * (batching_.count + 1) + b][series] / static_cast<double>(batching_.length);
            })
            .compute_pooled_variance();
    const auto draws = static_cast<double>(2 * request_.chain_count * batching_.half_length);
    if (batch_variance == 0) return draws;
    const double remainder_factor =
        static_cast<double>(batching_.half_length) / static_cast<double>(batching_.count * batching_.length);
    return std::min(
        compute_moments(series).compute_pooled_variance() / batch_variance * means.compute_ess() * remainder_factor,
        draws * std::log10(draws));
  }

  DiagnosisRequest request_;
  Batching batching_;
  Bins bins_;
  double origin_;
  double scale_;
  std::size_t non_finite_count_ = 0;
  std::vector<double> counts_;
  /// Indexed [half][batch].
  std::vector<SeriesValues> batch_sums_;
  /// Indexed [half].
  std::vector<SeriesValues> sums_of_squares_;
  /// Indexed [chain].
  std::vector<double> minima_;
  std::vector<double> maxima_;
};

/// For each element, the finite values of windows spread evenly over the run.
std::vector<std::vector<double>> read_pilots(const Draws& draws, DrawRange range, const DiagnosisRequest& request) {
  const std::size_t window_count = std::min(kPilotWindowCount, request.draw_count);
  range.draws = std::clamp<std::size_t>(kPilotDrawCount / window_count / request.chain_count, 1,
                                        request.draw_count / window_count);
  const std::size_t size = request.chain_count * range.draws;
  std::vector<double> window(range.elements * size);
  std::vector<std::vector<double>> pilots(range.elements);
  for (std::size_t w = 0; w < window_count; ++w) {
    core::check_cancellation();
    range.first_draw = w * (request.draw_count / window_count);
    draws.read(range, window.data());
    for (std::size_t e = 0; e < range.elements; ++e) {
      std::copy_if(&window[e * size], &window[e * size] + size, std::back_inserter(pilots[e]),
                   [](double x) { return std::isfinite(x); });
    }
  }
  return pilots;
}

void diagnose_group(const Draws& draws, DrawRange range, const DiagnosisRequest& request, Diagnosis* diagnoses) {
  std::vector<std::optional<StreamedElement>> elements(range.elements);
  auto pilots = read_pilots(draws, range, request);
  parallel::for_each_index(range.elements, [&](std::size_t e) {
    std::vector<double> pilot = std::move(pilots[e]);
    if (pilot.empty()) pilot.push_back(0);
    sort_values(pilot);
    elements[e].emplace(pilot, request);
  });

  const std::size_t half_length = request.draw_count / 2;
  const std::size_t block_length = std::bit_floor(std::max<std::size_t>(1, kPilotDrawCount / request.chain_count));
  std::vector<double> block(range.elements * request.chain_count * block_length);
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t t = 0; t < half_length; t += block_length) {
      core::check_cancellation();
      range.first_draw = side * (request.draw_count - half_length) + t;
      range.draws = std::min(block_length, half_length - t);
      draws.read(range, block.data());
      parallel::for_each_index(range.elements, [&](std::size_t e) {
        for (std::size_t chain = 0; chain < request.chain_count; ++chain) {
          elements[e]->add_draws(2 * chain + side, t,
                                 {&block[(e * request.chain_count + chain) * range.draws], range.draws});
        }
      });
    }
  }
  parallel::for_each_index(range.elements, [&](std::size_t e) { diagnoses[e] = elements[e]->finish(); });
}

}  // namespace

std::vector<Diagnosis> diagnose_streaming(const Draws& draws, std::size_t first_element, std::size_t element_count,
                                          const DiagnosisRequest& request, std::size_t memory_bytes) {
  std::vector<Diagnosis> diagnoses(element_count);
  const std::size_t group_size = std::max<std::size_t>(1, memory_bytes / 2 / kBytesPerElement);
  for (std::size_t processed_count = 0; processed_count < element_count; processed_count += group_size) {
    diagnose_group(draws, {first_element + processed_count, std::min(group_size, element_count - processed_count)},
                   request, &diagnoses[processed_count]);
  }
  return diagnoses;
}

}  // namespace lockstep::diagnostics
