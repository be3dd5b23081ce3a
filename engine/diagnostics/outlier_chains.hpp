// Tests for one chain that differs from the others, which R-hat misses when there are many chains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "diagnostics/split_chains.hpp"
#include "lockstep/draws.hpp"

namespace lockstep::diagnostics {

struct OutlierChain {
  enum class Symptom : std::uint8_t {
    kConstant,      ///< its draws are all equal within rounding
    kLowVariance,   ///< one of its halves has a small fraction of the median variance
    kLocation,      ///< its mean normal score differs from the others'
    kScale,         ///< its mean folded normal score differs from the others'
    kRejectionRun,  ///< `measured` consecutive rejections in `reference` steps
    kAcceptance,    ///< its acceptance rate is `measured`, and the chains' median is `reference`
  };
  /// Counted from 0.
  std::size_t chain = 0;
  Symptom symptom = Symptom::kConstant;
  double measured = 0;
  double reference = 0;
};

/// The threshold, in standard errors, of one two-sided test among `test_count` tests of the same kind.
double compute_z_threshold(std::size_t test_count);

/// Tests the normal `scores` of an element, and the `folded_scores` of its distances from the median. The element is
/// one of `element_count` that share the false-alarm probability. A converged chain may have a low variance if
/// `is_discrete`.
std::optional<OutlierChain> find_outlier_chain(const HalfChainMoments& scores, const HalfChainMoments& folded_scores,
                                               double ess, bool is_discrete, std::size_t element_count);

/// Tests the chains' acceptance rates and their longest runs of rejections.
std::optional<OutlierChain> find_outlier_chain(std::span<const ChainStatistics> activity);

}  // namespace lockstep::diagnostics
