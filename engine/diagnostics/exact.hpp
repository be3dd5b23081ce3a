// Rank-normalised split R-hat and ESS of one scalar (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "diagnostics/diagnosis.hpp"
#include "diagnostics/ranks.hpp"
#include "diagnostics/split_chains.hpp"

namespace lockstep::diagnostics {

/// Diagnoses one element after another, and reuses its buffers.
class ExactDiagnoser {
 public:
  /// The size of its buffers, for each draw of each chain.
  static constexpr std::size_t kBytesPerDraw = 56;

  /// `scores` must be the table for `count_split_draws(request)` values.
  ExactDiagnoser(const DiagnosisRequest& request, const NormalScores& scores);

  /// The number of draws in all half chains. The middle draw of a chain of odd length is in neither half.
  static std::size_t count_split_draws(const DiagnosisRequest& request) {
    return request.chain_count * (request.draw_count / 2 * 2);
  }

  /// `values` is indexed [chain][draw].
  Diagnosis diagnose(std::span<const double> values);

 private:
  void add_rank_diagnostics(std::span<const double> values, Diagnosis& diagnosis);
  template <class Transform>
  const HalfChainMoments& assign_series(std::span<const double> values, Transform transform);

  DiagnosisRequest request_;
  const NormalScores& scores_;
  Ranks ranks_;
  SplitChains series_;
  std::vector<double> split_values_;
};

/// The moments, quantiles, R-hat, and bulk and tail ESS of `values`, indexed [chain][draw].
ElementSummary summarise_values(std::span<const double> values, std::size_t chain_count);

/// The ESS of the mean of `values`, indexed [chain][draw], from split chains. It needs no sort.
double compute_ess_of_mean(std::span<const double> values, std::size_t chain_count);

}  // namespace lockstep::diagnostics
