// The diagnostics of one element, which the exact method and the streaming method both produce.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "diagnostics/outlier_chains.hpp"
#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

/// Split R-hat and ESS need two draws in each half of a chain.
inline constexpr std::size_t kMinDrawsToSplit = 4;
/// The fewest draws per chain that can give a good verdict. Shorter halves estimate no autocorrelation.
inline constexpr std::size_t kMinDrawsPerChain = 16;
/// An element with at most this many distinct values is treated as discrete.
inline constexpr std::size_t kMaxDiscreteValueCount = 64;
/// The probabilities of the quantiles that define the tail ESS.
inline constexpr double kLowerTailProbability = 0.05;
inline constexpr double kUpperTailProbability = 0.95;

struct DiagnosisRequest {
  std::size_t chain_count = 0;
  /// The number of draws in each chain.
  std::size_t draw_count = 0;
  /// The number of elements that share the false-alarm probability of the outlier tests.
  std::size_t tested_element_count = 1;
  /// The probability of the intervals, if they are required.
  std::optional<double> level;
};

struct Diagnosis {
  ElementSummary summary;
  double minimum = kUndefined;
  double maximum = kUndefined;
  /// Whether the draws have at most kMaxDiscreteValueCount distinct values.
  bool has_few_values = false;
  /// The first chain whose draws are all equal within rounding.
  std::optional<std::size_t> constant_chain;
  std::optional<OutlierChain> outlier_chain;
};

/// Whether `low` and `high` differ by no more than the rounding of a short sum, such as a correlation matrix's
/// diagonal.
inline bool is_within_rounding(double low, double high) {
  constexpr double kRelativeTolerance = 8 * std::numeric_limits<double>::epsilon();
  return high - low <= kRelativeTolerance * std::abs(high);
}

/// The Monte Carlo error of `sd` by the delta method, from the variance and the ESS of the squared deviations.
inline double compute_sd_error(double sd, double variance_of_squares, double ess_of_squares) {
  return std::sqrt(variance_of_squares / ess_of_squares) / (2 * sd);
}

/// The smaller of the bulk ESS and the tail ESS.
inline double get_min_ess(const ElementSummary& element) { return std::fmin(element.ess_bulk, element.ess_tail); }

/// Diagnoses the elements `element_indexes` (ascending) in parallel, in about `memory_bytes`. The results have their
/// elements' names and roles, and do not depend on the number of threads.
std::vector<Diagnosis> diagnose_elements(const Draws& draws, std::span<const std::size_t> element_indexes,
                                         const DiagnosisRequest& request, std::size_t memory_bytes);

}  // namespace lockstep::diagnostics
