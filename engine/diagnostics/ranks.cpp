// Rank normalisation of a sample, and of its distances from the median, from one sort.
#include "diagnostics/ranks.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "diagnostics/large_vector.hpp"

namespace lockstep::diagnostics {
namespace {

/// Maps doubles to unsigned integers of the same order.
std::uint64_t to_ordered_bits(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
  return bits ^ ((bits >> 63) | std::numeric_limits<std::int64_t>::min());
}

}  // namespace

void sort_values(std::span<double> values) {
  if (hwy::Sorter::HaveFloat64()) return hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
  std::sort(values.begin(), values.end());
}

double compute_quantile(std::span<const double> sorted, double probability) {
  const double position = std::clamp(probability, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const double low = sorted[below];
  return low + (position - static_cast<double>(below)) * (sorted[std::min(below + 1, sorted.size() - 1)] - low);
}

// A key is a value whose lowest bits are replaced by its index, so that a sort of integers also permutes the indexes.
// One value of the sample is subtracted first: with a large offset, too few bits would distinguish the values.
void Ranks::sort_keys(std::span<const double> values) {
  const std::size_t size = values.size();
  const std::uint64_t mask = index_mask_ = std::bit_ceil(size) - 1;
  const double origin = values[size / 2];
  std::uint64_t* keys = keys_.data();
  for (std::size_t i = 0; i < size; ++i) keys[i] = (to_ordered_bits(values[i] - origin) & ~mask) | i;
  hwy::Sorter()(keys, size, hwy::SortAscending());

  double* sorted = sorted_.data();
  for (std::size_t i = 0; i < size; ++i) sorted[i] = values[keys[i] & mask];
  for (std::size_t i = 1; i < size; ++i) {
    if (sorted[i] >= sorted[i - 1]) continue;
    // These values differ only in the bits that were dropped.
    std::size_t begin = i;
    std::size_t end = i;
    while (begin > 0 && (keys[begin - 1] ^ keys[i]) <= mask) --begin;
    while (end < size && (keys[end] ^ keys[i]) <= mask) ++end;
    std::sort(keys + begin, keys + end, [&](auto a, auto b) { return values[a & mask] < values[b & mask]; });
    std::sort(sorted + begin, sorted + end);
  }
}

void Ranks::assign(std::span<const double> values) {
  const std::size_t size = values.size();
  resize_large(keys_, size);
  resize_large(sorted_, size);
  resize_large(tie_of_index_, size);
  resize_large(tie_ends_, size + 1);
  resize_large(tie_values_, size + 2);
  resize_large(tie_scores_, size + 1);
  sort_keys(values);

  // The loop has no branch, because the ties of rejected Metropolis steps defeat branch prediction.
  double previous = tie_values_[0] = -std::numeric_limits<double>::infinity();
  std::uint32_t tie = 0;
  for (std::size_t i = 0; i < size; ++i) {
    tie += static_cast<std::uint32_t>(sorted_[i] > previous);
    previous = tie_values_[tie] = sorted_[i];
    tie_ends_[tie] = static_cast<std::uint32_t>(i + 1);
    tie_of_index_[keys_[i] & index_mask_] = tie;
  }
  tie_count_ = tie;
  tie_values_[tie_count_ + 1] = std::numeric_limits<double>::infinity();
}

void Ranks::score_values(const NormalScores& table) {
  for (std::size_t tie = 1; tie <= tie_count_; ++tie)
    tie_scores_[tie] = table.get_tie_score(tie_ends_[tie - 1], tie_ends_[tie]);
}

// The distances grow outwards on either side of the median, so merging the two sides sorts them. Each step of a merge
// depends on the previous one, so the merge is split into independent parts whose steps are interleaved.
void Ranks::order_by_distance(double median) {
  constexpr std::size_t kPartCount = 4;
  const double* tie_values = tie_values_.data();
  std::uint64_t* order = keys_.data();
  const std::size_t tie_count = tie_count_;
  const std::size_t middle = std::lower_bound(tie_values + 1, tie_values + tie_count, median) - tie_values;
  // After k steps the ties in (left, left + k] have been merged.
  const auto is_left_nearer = [=](std::size_t left, std::size_t k) {
    return median - tie_values[left] < tie_values[left + k + 1] - median;
  };
  const auto merge_step = [=](std::size_t& left, std::size_t k) {
    const auto take_left = static_cast<std::size_t>(is_left_nearer(left, k));
    order[k] = left + (1 - take_left) * (k + 1);
    left -= take_left;
  };

  const std::size_t part_length = tie_count / kPartCount;
  std::array<std::size_t, kPartCount> lefts{};
  for (std::size_t part = 0; part < kPartCount; ++part) {
    const std::size_t k = part * part_length;
    std::size_t low = middle - 1 - std::min(k, middle - 1);
    for (std::size_t high = std::min(middle - 1, tie_count - k); low < high;) {
      const std::size_t left = (low + high + 1) / 2;
      is_left_nearer(left, k - 1) ? high = left - 1 : low = left;
    }
    lefts[part] = low;
  }
  for (std::size_t k = 0; k < part_length; ++k) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kPartCount; ++part) merge_step(lefts[part], part * part_length + k);
  }
  for (std::size_t k = kPartCount * part_length; k < tie_count; ++k) merge_step(lefts.back(), k);
}

void Ranks::score_distances(const NormalScores& table) {
  const std::size_t size = sorted_.size();
  const double median = (sorted_[(size - 1) / 2] + sorted_[size / 2]) / 2;
  order_by_distance(median);
  const double* tie_values = tie_values_.data();
  const std::uint64_t* order = keys_.data();
  const auto get_distance = [&](std::size_t k) { return std::abs(tie_values[order[k]] - median); };
  const auto get_tie_size = [&](std::size_t k) { return tie_ends_[order[k]] - tie_ends_[order[k] - 1]; };
  for (std::size_t k = 0, begin = 0, tie_count = tie_count_; k < tie_count; ++k) {
    const std::size_t first = k;
    std::size_t end = begin + get_tie_size(k);
    while (k + 1 < tie_count && get_distance(k + 1) == get_distance(k)) [[unlikely]] end += get_tie_size(++k);
    const double score = tie_scores_[order[k]] = table.get_tie_score(begin, end);
    for (std::size_t equidistant = first; equidistant < k; ++equidistant)
      [[unlikely]] tie_scores_[order[equidistant]] = score;
    begin = end;
  }
}

}  // namespace lockstep::diagnostics
