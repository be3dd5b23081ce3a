// Tests whether the start of the chains still biases the estimates.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "diagnostics/diagnosis.hpp"
#include "diagnostics/issue.hpp"

namespace lockstep::diagnostics {

/// Finds an element whose mean or standard deviation changes beyond its Monte Carlo error when the first half of each
/// chain is discarded. Rank-based diagnostics miss a short transient, however far from the posterior it starts.
/// `summaries` are those of the elements `element_indexes` over all draws.
std::optional<DriftIssue> find_drift(const Draws& draws, std::span<const std::size_t> element_indexes,
                                     std::span<const ElementSummary* const> summaries, std::size_t memory_bytes);

}  // namespace lockstep::diagnostics
