// The correlation matrix of a run's elements.
#pragma once

#include <cstddef>
#include <span>

#include "lockstep/summary.hpp"

namespace lockstep::diagnostics {

/// Sets `summary.correlation` for the first 100 non-constant elements of `summary.variables`, reading a block of draws
/// at a time. `element_indexes` has the index in `draws` of each of `summary.variables`.
void add_correlation(const Draws& draws, std::span<const std::size_t> element_indexes, Summary& summary);

}  // namespace lockstep::diagnostics
