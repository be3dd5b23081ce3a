// Rank normalisation of a sample, and of its distances from the median, from one sort.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "diagnostics/normal_scores.hpp"

namespace lockstep::diagnostics {

void sort_values(std::span<double> values);
/// Interpolates linearly between order statistics (Hyndman and Fan's type 7).
double compute_quantile(std::span<const double> sorted, double probability);

/// Reuses its buffers from one sample to the next. Equal values form a tie, and share their average rank.
class Ranks {
 public:
  /// `values` must be finite, and fewer than 2³².
  void assign(std::span<const double> values);

  std::vector<double>& get_sorted_values() { return sorted_; }
  std::size_t get_distinct_count() const { return tie_count_; }

  /// Makes `get_score` return the normal scores of the values.
  void score_values(const NormalScores& table);
  /// Makes `get_score` return the normal scores of the values' distances from the median.
  void score_distances(const NormalScores& table);
  double get_score(std::size_t index) const { return tie_scores_[tie_of_index_[index]]; }

 private:
  void sort_keys(std::span<const double> values);
  /// Stores the ties in `keys_`, by increasing distance from `median`.
  void order_by_distance(double median);

  std::vector<std::uint64_t> keys_;
  std::uint64_t index_mask_ = 0;
  std::vector<double> sorted_;
  /// Ties count from 1. Tie k has the value `tie_values_[k]` and the sorted positions [tie_ends_[k - 1], tie_ends_[k]).
  std::size_t tie_count_ = 0;
  std::vector<std::uint32_t> tie_of_index_;
  std::vector<std::uint32_t> tie_ends_;
  std::vector<double> tie_values_;
  std::vector<double> tie_scores_;
};

}  // namespace lockstep::diagnostics
